"""What earlier releases stored still opens whole. Never write these files again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from neatgym import Config, InputError, NeatPolicy, Population, Trainer, evaluate
from neatgym.baselines import compare

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_run_folder(release):
    champion = NeatPolicy.load(release / "run")
    assert np.array_equal(
        evaluate(champion, seed=champion.test.seed).returns, champion.test.returns
    )
    assert Config.load(release / "run" / "config.toml").regions[0].name == "pole"
    trainer = Trainer.resume(shutil.copytree(release / "run", "run"))
    assert trainer.champion.genome == champion.genome
    assert [stats.generation for stats in trainer.train(generations=8).history] == list(range(1, 9))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_population(release):
    population = Population.load(release / "population.zip")
    assert population.best.activate([1, 1]) == pytest.approx(population.best_fitness)
    population.tell(np.zeros(5))
    assert population.generation == 5


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_comparison_goes_on_under_the_settings_that_it_began_with(release):
    folder = shutil.copytree(release / "comparison", "comparison")
    stored = json.loads(Path(folder, "neat-gymnasium-seed0.json").read_text())["run"]
    terms = {"algos": "neat", "steps": 500, "out": folder, "workers": 1, "episodes": 5}
    for _ in range(2):
        old, new = compare("FrozenLake-v1", seeds=2, **terms).runs["neat-gymnasium"]
        assert old.seconds == stored["seconds"]
        assert new.settings["species"] == stored["settings"]["species"]
    with pytest.raises(InputError, match="other settings"):
        compare("FrozenLake-v1", overrides={"neat": {"population": {"size": 9}}}, **terms)
