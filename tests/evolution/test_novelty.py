"""The archive of behaviours, and the search for novelty through ask and tell."""

import numpy as np
import pytest
from reference import STRATEGIES

from neatgym import InputError, Population
from neatgym.evolution.novelty import MOST_ENTRIES, Archive
from neatgym.evolution.strategies.adaptive import NOVELTY_SPECIES

PROBES = np.eye(2)


def positions(population):
    return np.tanh(population.ask().activate(PROBES)[:, :, 0] / 6)


def deceptive(places):
    """It rises towards the origin, but is highest in a small far corner."""
    return np.where((places > [0.8, -1]).all(axis=1) & (places < [1, -0.8]).all(axis=1), 1, 0) + (
        -0.1 * np.linalg.norm(places, axis=1)
    )


def run(population, generations, with_behaviours=True):
    for _ in range(generations):
        places = positions(population)
        population.tell(deceptive(places), places if with_behaviours else None)
    return population


def archive_of(behaviours, fitness):
    genes = Population(1, 1, {"population": {"size": len(fitness)}}).genes
    return Archive.empty(genes).with_generation(genes, np.array(fitness), np.array(behaviours))


def test_the_archive_keeps_the_fittest_of_each_behaviour_and_counts_the_others():
    archive = archive_of([[0.0], [5], [0], [0], [np.nan], [9]], [1, 0, 3, 2, 7, np.inf])
    assert archive.behaviours.tolist() == [[0], [5]]
    assert archive.fitness.tolist() == [3, 0]
    assert archive.visits.tolist() == [3, 1]
    assert np.mean(archive.parents(1000, np.random.default_rng(0))) > 0.8


def test_a_full_archive_keeps_those_furthest_from_any_better_one():
    rng = np.random.default_rng(0)
    behaviours = np.vstack(([[0, 0], [1, 1000]], rng.random((398, 2)) * [1, 1000]))
    fitness = rng.random(400)
    points = behaviours / [1, 1000]
    gaps = [
        min((np.linalg.norm(point - other) for other in points[fitness > own]), default=np.inf)
        for point, own in zip(points, fitness)
    ]
    archive = archive_of(behaviours, fitness)
    assert set(archive.fitness) == set(fitness[np.argsort(gaps)[-MOST_ENTRIES:]])
    assert archive.visits.sum() == 400


@pytest.mark.parametrize("seed", range(3))
def test_behaviours_lead_out_of_a_trap(seed):
    settings = {"search": {"restarts": False}}
    assert run(Population(2, 1, settings, seed), 150).best_fitness > 0.5
    assert run(Population(2, 1, settings, seed), 150, with_behaviours=False).best_fitness < 0.5


def test_the_classic_strategy_spreads_out_when_fitness_ties():
    def spread(with_behaviours):
        population = Population(2, 1, {"search": {"strategy": "classic"}})
        for _ in range(30):
            places = positions(population)
            population.tell(np.zeros(len(places)), places if with_behaviours else None)
        return positions(population).std(axis=0).mean()

    assert spread(True) > 1.3 * spread(False)


def test_nothing_is_spent_on_novelty_while_fitness_rises_or_if_it_is_off():
    rising = Population(2, 1)
    off = Population(2, 1, {"search": {"novelty": False}})
    for generation in range(60):
        rising.tell(generation + np.arange(len(rising)) / 100, positions(rising))
        run(off, 1)
        assert NOVELTY_SPECIES not in [*rising.species, *off.species]
    assert not len(rising.archive) and not len(off.archive)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("recurrent", [False, True])
def test_a_saved_population_goes_on_exactly(strategy, recurrent, tmp_path):
    def generation(population):
        networks = population.ask()
        places = networks.step(PROBES, networks.step(PROBES)[1])[0][:, :, 0]
        sequences = [[[1, 0], [0, 1]], [[1, 1], [np.nan, np.nan]]] if recurrent else PROBES
        population.tell(np.zeros(len(places)), np.tanh(places), inputs=sequences)

    settings = {
        "search": {"strategy": strategy},
        "network": {"recurrent": recurrent},
        "population": {"size": 12},
    }
    straight = Population(2, 1, settings)
    resumed = Population(2, 1, settings)
    for _ in range(25):
        generation(straight)
        generation(resumed)
        resumed.save(tmp_path / "population.zip")
        resumed = Population.load(tmp_path / "population.zip")
    assert list(resumed.genomes) == list(straight.genomes)
    assert len(resumed.archive) > 12
    assert np.array_equal(resumed.archive.behaviours, straight.archive.behaviours)


def test_behaviours_of_a_wrong_shape_are_refused_and_change_nothing():
    population = run(Population(2, 1), 40)
    while not population.adaptive.uses_behaviours:
        run(population, 1)
    before = population.generation
    size = len(population)
    for wrong, message in ((np.zeros(size), "shape"), (np.zeros((size, 3)), "earlier ones had 2")):
        with pytest.raises(InputError, match=message):
            population.tell(np.zeros(size), wrong)
    assert population.generation == before


def test_a_genome_that_the_search_left_behind_is_taken_up_again():
    population = Population(2, 1, {"search": {"restarts": False, "novelty": False}})
    lucky = population.genomes[3]
    for level in (0, 4, 4, 4, 4):
        population.tell(np.full(len(population), level))
    population.remind(lucky, 100.0)
    assert len(set(population.species)) == 1  # the leader has not had its chance yet
    while not population.adaptive.active.stalls:
        population.tell(np.full(len(population), 4))
    population.remind(lucky, 4.5)
    assert len(set(population.species)) == 1
    population.remind(lucky, 100.0)
    assert population.genomes[1] == lucky
