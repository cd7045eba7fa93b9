"""What earlier releases stored still opens whole. Never write these files again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import toys

from neatgym import (
    Config,
    Genome,
    InputError,
    NeatPolicy,
    Population,
    Trainer,
    evaluate,
    resume_seeds,
)
from neatgym.baselines import compare

RELEASED = Path(__file__).with_name("released")
RELEASES = sorted(RELEASED.iterdir())
RUNS = sorted(RELEASED.glob("*/run*"))
CHAMPIONS = sorted(RELEASED.glob("*/champions/*.json"))
BEFORE_ADAPTIVE = ("0.1.0", "0.2.0")


def name_of(path):
    return str(path.relative_to(RELEASED))


@pytest.mark.parametrize("folder", RUNS, ids=name_of)
def test_a_run_folder(folder):
    env = "toys:Follow-v0" if folder.name == "run-own-env" else None
    champion = NeatPolicy.load(folder)
    again = evaluate(champion, env, seed=champion.test.seed)
    assert again.returns == pytest.approx(champion.test.returns, rel=1e-4)
    trainer = Trainer.resume(shutil.copytree(folder, "run"), env, workers=1)
    assert trainer.champion.genome == champion.genome
    strategy = "classic" if folder.parent.name in BEFORE_ADAPTIVE else "adaptive"
    assert trainer.config.search.strategy == strategy
    assert (trainer.population.adaptive is None) == (strategy == "classic")
    assert trainer.config.to_dict() == Config.load(folder / "config.toml").to_dict()
    last = trainer.population.generation + 4
    history = trainer.train(generations=last).history
    assert [stats.generation for stats in history] == list(range(1, last + 1))
    resumed = Trainer.resume("run", env, workers=1)
    assert (resumed.population.generation, resumed.config.search.strategy) == (last, strategy)


def test_a_run_of_an_earlier_release_goes_on_as_if_it_had_never_stopped():
    folder = shutil.copytree(RELEASED / "0.2.0" / "run-recipe", "run")
    resumed = Trainer.resume(folder)
    whole = Trainer("Pendulum-v1", Config.load(folder + "/config.toml"), env_kwargs={"g": 9.0})
    assert resumed.train(generations=9).env_steps == whole.train(generations=9).env_steps
    assert list(resumed.population.genomes) == list(whole.population.genomes)


@pytest.mark.parametrize("path", CHAMPIONS, ids=name_of)
def test_a_champion(path):
    stored = json.loads(path.read_text())
    champion = NeatPolicy.load(path)
    champion.save("again.json")
    saved = json.loads(Path("again.json").read_text())
    for key in stored.keys() - {"version", "env"}:
        assert saved[key] == stored[key]
    spaces = champion.observation_space, champion.action_space
    env = None if champion.env.rebuildable else toys.Echo(*spaces)
    found = evaluate(champion, env, 5, champion.test.seed).returns
    # Another processor may round a sine differently, and one episode may then go another way.
    assert np.median(np.abs(found - champion.test.returns[:5])) < 0.01


@pytest.mark.parametrize("release", RELEASES, ids=name_of)
def test_a_population(release):
    population = Population.load(release / "population.zip")
    assert population.best.activate([1, 1]) == pytest.approx(population.best_fitness)
    population.tell(np.zeros(5))
    assert population.generation == 5


def test_a_genome():
    path = RELEASED / "0.3.0" / "genome.json"
    Genome.load(path).save("again.json")
    saved, stored = (json.loads(Path(file).read_text()) for file in ("again.json", path))
    assert (saved["genome"], saved["names"]) == (stored["genome"], stored["names"])


def test_a_study():
    folder = shutil.copytree(RELEASED / "0.3.0" / "study", "study")
    stored = [NeatPolicy.load(f"study/seed{seed}").test.mean for seed in range(2)]
    assert list(resume_seeds(folder, workers=1).scores) == stored


@pytest.mark.parametrize("release", RELEASES, ids=name_of)
def test_a_comparison_goes_on_under_the_settings_that_it_began_with(release):
    folder = shutil.copytree(release / "comparison", "comparison")
    stored = json.loads(Path(folder, "neat-gymnasium-seed0.json").read_text())["run"]
    terms = {"algos": "neat", "steps": 500, "out": folder, "workers": 1, "episodes": 5}
    for _ in range(2):
        old, new = compare("FrozenLake-v1", seeds=2, **terms).runs["neat-gymnasium"]
        assert old.seconds == stored["seconds"]
        assert new.settings["population"] == stored["settings"]["population"]
        assert new.settings.get("species") == stored["settings"].get("species")
    with pytest.raises(InputError, match="other settings"):
        compare("FrozenLake-v1", overrides={"neat": {"population": {"size": 9}}}, **terms)
