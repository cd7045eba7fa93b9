"""Which strategy a set of settings selects."""

import tomllib
from pathlib import Path

import pytest

from neatgym import Config, InputError, Population

CLASSIC_KEYS = [
    ("mutation", "rewire", 0.5),
    ("mutation", "rewire", Config().mutation.rewire),
    ("crossover", "rate", 0.1),
    ("species", "target", 3),
    ("selection", "survival", 0.5),
    ("race", "max_steps", 10),
]
CLASSIC_SECTIONS = {section for section, _, _ in CLASSIC_KEYS}


def test_the_default_is_adaptive_and_general_settings_keep_it():
    assert (Config().search.strategy, Config().population.size) == ("adaptive", "auto")
    general = {"population": {"size": 9}, "budget": {"steps": 5}, "mutation": {}}
    assert Population(1, 1, general).adaptive is not None


def test_classic_has_150_genomes_by_default():
    assert len(Population(1, 1, {"search": {"strategy": "classic"}})) == 150


@pytest.mark.parametrize(("section", "key", "value"), CLASSIC_KEYS)
def test_a_classic_key_selects_classic(section, key, value):
    settings = {section: {key: value}}
    for config in (
        Config.from_dict(settings),
        Config().updated(settings),
        Config().updated(Config.from_dict(settings)),
        Config.from_dict(settings).updated({"population": {"size": 9}}),
    ):
        assert config.search.strategy == "classic"
        assert config.to_dict()[section][key] == value
        assert Population(1, 1, config).adaptive is None


@pytest.mark.parametrize(("section", "key", "value"), CLASSIC_KEYS)
@pytest.mark.parametrize("search", [{"strategy": "adaptive"}, {"max_hidden": 3}])
def test_settings_of_both_strategies_are_refused_in_any_order(section, key, value, search):
    classic = {section: {key: value}}
    adaptive = {"search": search}
    cause = rf"{section}\.{key} is a setting" if "strategy" in search else r"search\.max_hidden"
    with pytest.raises(InputError, match=cause):
        Config.from_dict(classic | adaptive)
    for first, second in ((classic, adaptive), (adaptive, classic)):
        with pytest.raises(InputError, match=cause):
            Config.from_dict(first).updated(Config.from_dict(second))


def test_an_adaptive_key_is_refused_for_classic():
    with pytest.raises(InputError, match=r"search\.restarts is a setting of the adaptive"):
        Config.from_dict({"search": {"strategy": "classic", "restarts": False}})


@pytest.mark.parametrize(
    ("settings", "strategy"),
    [
        ({}, "adaptive"),
        ({"search": {"max_hidden": 0, "restarts": False}, "population": {"size": 9}}, "adaptive"),
        ({"regions": [{"name": "a", "nodes": 1}]}, "adaptive"),
        ({"search": {"strategy": "classic"}}, "classic"),
        ({"mutation": {"rewire": 0.5}}, "classic"),
    ],
)
def test_toml_names_the_strategy_and_holds_only_its_settings(settings, strategy):
    config = Config.from_dict(settings)
    Path("config.toml").write_text(config.to_toml())
    written = tomllib.loads(config.to_toml())
    assert written["search"]["strategy"] == strategy
    assert written.keys() & CLASSIC_SECTIONS == (set() if config.is_adaptive else CLASSIC_SECTIONS)
    assert ("max_hidden" in written["search"]) == config.is_adaptive
    for section, values in settings.items():
        assert section == "regions" or values.items() <= written[section].items()
    loaded = Config.load("config.toml")
    assert loaded.to_dict() == loaded.updated(config).to_dict() == config.to_dict()


@pytest.mark.parametrize("size", ["big", 1, 2.5, True])
def test_a_size_is_auto_or_a_count(size):
    with pytest.raises(InputError, match=r"population\.size"):
        Config.from_dict({"population": {"size": size}})
