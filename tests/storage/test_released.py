"""What earlier releases stored still opens whole. Never write these files again."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from neatgym import Config, NeatPolicy, Population, Trainer, evaluate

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
