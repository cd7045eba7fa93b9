import numpy as np
import pytest
from reference import OPERATORS, build, check_invariants, enabled, only

from neatgym import Population
from neatgym.evolution.breeding import asexual_plan, breed
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.operators.params import MutationParams
from neatgym.evolution.operators.pooling import Pools
from neatgym.network.genes import Genes


def numbers(genes):
    """Two weights and the output's bias for each genome."""
    return np.column_stack((genes.connections["weight"].reshape(-1, 2), genes.nodes["bias"][2::3]))


def drawn(values, species, pool, spread=1.0, unmutated=False, disabled=()):
    """The numbers of 20,000 children of the first parent."""
    one = build(2, 1, {(0, 2): 0.0, (1, 2): 0.0}).genes
    parents = Genes.repeat(one.nodes, one.connections, 2, 1, len(values))
    parents.connections["weight"] = values[:, :2].ravel()
    parents.nodes["bias"][2::3] = values[:, 2]
    parents.connections["enabled"][list(disabled)] = False
    limits = {"weight_limit": 100, "bias_limit": 100}
    config = only().updated({"crossover": {"pool_spread": spread}, "mutation": limits})
    plan = asexual_plan(np.zeros(20_000, np.int64), np.random.default_rng(0))
    plan["pool"] = pool
    plan["unmutated"] = unmutated
    pools = Pools.from_parents(parents, np.asarray(species))
    params = MutationParams.from_config(config)
    return numbers(breed(parents, plan, params, InnovationTracker.from_genome(one), pools))


def cloud(size, seed=0):
    return np.random.default_rng(seed).normal(size=(size, 3)) @ [[1, 2, 0], [0, 0.1, 1], [0, 0, 1]]


@pytest.mark.parametrize(("size", "spread"), [(2, 1.0), (20, 1.0), (64, 1.5)])
def test_children_have_the_parents_mean_and_covariance(size, spread):
    values = cloud(size) + 3
    children = drawn(values, [0] * size, 0, spread)
    np.testing.assert_allclose(children.mean(axis=0), values.mean(axis=0), atol=0.08)
    expected = spread**2 * np.cov(values.T, bias=True)
    np.testing.assert_allclose(np.cov(children.T), expected, atol=0.03 * expected.max())


def test_a_large_pool_keeps_its_mean_and_about_its_spread():
    values = cloud(1000)
    children = drawn(values, [0] * 1000, 0)
    np.testing.assert_allclose(children.mean(axis=0), values.mean(axis=0), atol=0.05)
    np.testing.assert_allclose(children.std(axis=0), values.std(axis=0), rtol=0.25)


def test_only_the_own_species_and_enabled_genes_count():
    values = cloud(6)
    means = drawn(values, [0, 0, 0, 1, 1, 1], 1, unmutated=True, disabled=[10])
    expected = [values[3:5, 0].mean(), *values[3:, 1:].mean(axis=0)]
    np.testing.assert_allclose(means, np.tile(expected, (20_000, 1)))


def test_a_gene_that_no_parent_of_the_species_uses_is_kept():
    values = cloud(2)
    assert set(drawn(values, [0, 1], 1, disabled=[2])[:, 0]) == {values[0, 0]}


def test_each_generation_holds_the_mean_of_its_parents():
    settings = {"species": {"target": 1}, "selection": {"survival": 0.2}}
    population = Population(2, 1, only().updated(settings | {"crossover": {"pooled": 0.5}}))
    before = numbers(population.genes)
    population.tell(np.arange(150))
    assert np.isclose(numbers(population.genes), before[-30:].mean(axis=0)).all(axis=1).sum() == 1


def test_it_follows_a_narrow_valley_that_plain_steps_cannot():
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8)))[0] * np.logspace(0, 3, 8)

    def error_left(pooled):
        shifts = only(weight_shift=1, weight_shift_stddev=1e-3, weight_reset_rate=0)
        sections = {"species": {"target": 1}, "selection": {"survival": 0.3}}
        crossover = {"pooled": pooled, "pool_spread": 1.3}
        population = Population(8, 1, shifts.updated(sections | {"crossover": crossover}))
        for _ in range(100):
            offsets = population.genes.connections["weight"].reshape(-1, 8) - 0.5
            population.tell(-((offsets @ axes) ** 2).sum(axis=1))
        return -population.best_fitness

    assert error_left(1) < 0.1 * error_left(0)


def test_genomes_stay_valid_and_within_limits_while_structure_changes():
    crossover = {"pooled": 0.7, "pool_spread": 3, "interspecies": 0.3, "unmatched": "random"}
    mutation = dict.fromkeys(OPERATORS, 0.3) | {"remove_node": 0}
    population = Population(3, 2, {"crossover": crossover, "mutation": mutation})
    rng = np.random.default_rng(0)
    for _ in range(40):
        population.tell(rng.random(150))
    for genome in population.genomes:
        check_invariants(genome)
        assert max(map(abs, enabled(genome).values())) <= 2
