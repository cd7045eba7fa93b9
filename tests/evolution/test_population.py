import numpy as np
import pytest
from reference import (
    CLASSIC,
    OPERATORS,
    STRATEGIES,
    build,
    check_invariants,
    enabled,
    hidden,
    only,
    slow_outputs,
)

from neatgym import Config, Genome, InputError, Population, RunError
from neatgym.evolution.regions import modularity
from neatgym.evolution.selection import ranking

WILD = {"mutation": dict.fromkeys(OPERATORS, 0.3) | {"add_node": 0.6, "add_connection": 0.8}}
REGIONS = [
    {"name": "left", "nodes": 2, "inputs": [0], "outputs": [0], "activation": "relu"},
    {"name": "loose", "nodes": 1},
]


def evolve(population, generations, fitness):
    for _ in range(generations):
        population.tell(fitness(population))
    return population


def score(population):
    return -np.abs(population.ask().activate([[0.5, -1.0]])[:, 0, 0] - 3).round(2)


@pytest.mark.parametrize("unmatched", ["fitter", "random"])
@pytest.mark.parametrize("regions", [[], REGIONS])
def test_invariants_and_outputs_hold_through_thousands_of_children(unmatched, regions):
    settings = {
        "population": {"size": 60},
        "crossover": {"unmatched": unmatched, "blend": 0.3, "by_region": 0.3},
    }
    population = Population(3, 2, WILD | settings | {"regions": regions}, seed=5)
    rng = np.random.default_rng(0)
    for _ in range(40):
        x = rng.normal(size=(1, 3)).astype(np.float32)
        numbers = set()
        for genome, outputs in zip(population.genomes, population.ask().activate(x)):
            check_invariants(genome)
            np.testing.assert_allclose(outputs[0], slow_outputs(genome, x[0]), rtol=1e-3, atol=1e-4)
            numbers |= {(c.source, c.target, c.innovation) for c in genome.connections}
            assert all((node.region is not None) == bool(regions) for node in hidden(genome))
        assert len(numbers) == len({n[:2] for n in numbers}) == len({n[2] for n in numbers})
        population.tell(rng.random(60).round(1))
    assert max(len(hidden(genome)) for genome in population.genomes) > 5


def test_innovations_are_numbered_in_order_of_first_appearance():
    population = evolve(Population(3, 2, WILD), 1, lambda p: np.zeros(len(p)))
    seen = dict.fromkeys(c.innovation for g in population.genomes for c in g.connections)
    assert sorted(seen) == list(range(len(seen)))
    newest = np.maximum.accumulate([g.connections[-1].innovation for g in population.genomes])
    assert np.diff(newest).max() < 10


def test_only_extinct_innovations_are_forgotten():
    population = Population(2, 1, {"mutation": {"add_node": 0.3, "remove_node": 0.3}})
    evolve(population, 320, lambda p: -p.ask().sizes()[0])
    document = population.to_document()
    living = {c.innovation for genome in population.genomes for c in genome.connections}
    assert set(document["arrays"]["innovations"][:, 1].tolist()) == living
    assert document["population"]["next_innovation"] > 2 * len(living)


@pytest.mark.parametrize("size", [2, 3, 7, 150])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_size_is_exact(strategy, size):
    rng = np.random.default_rng(0)
    population = Population(2, 1, {"search": {"strategy": strategy}, "population": {"size": size}})
    for _ in range(60):
        population.tell(-rng.exponential(size=size))
        assert len(population.genomes) == len(population.ask()) == len(population.species) == size


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_adding_a_constant_changes_nothing(strategy):
    def run(constant):
        population = Population(2, 1, {"search": {"strategy": strategy}})
        return evolve(population, 60, lambda p: score(p) + constant)

    runs = [run(constant) for constant in (0.0, -1000.0, 64.0)]
    assert list(runs[0].genomes) == list(runs[1].genomes) == list(runs[2].genomes)


@pytest.mark.parametrize("noise", [0, 1])
def test_flat_or_noisy_fitness_leaves_the_population_varied(noise):
    rng = np.random.default_rng(0)
    population = Population(2, 3, CLASSIC)
    counts = []
    for _ in range(200):
        population.tell(noise * rng.normal(size=150))
        counts.append(len(set(population.species)))
    assert min(counts[5:]) >= 2 and max(counts) <= 16
    assert abs(np.median(counts) - Config().species.target) <= 2
    assert len(set(population.genomes)) > 100
    assert population.ask().activate([[1, 1]]).std(axis=0).min() > 0.3


def test_the_best_survives_unchanged_and_best_is_a_copy():
    population = Population(2, 1, CLASSIC)
    records = []
    for _ in range(40):
        fitness = score(population) + population.ask().activate([[1, 1]])[:, 0, 0] * 1e-3
        leader = population.genomes[int(fitness.argmax())]
        population.tell(fitness)
        records.append(fitness.max())
        assert leader in population.genomes
    assert records == sorted(records) and population.best_fitness == records[-1]
    best = population.best.to_dict()
    evolve(population, 3, lambda p: np.full(len(p), -99.0))
    assert population.best.to_dict() == best


def test_a_stagnant_species_goes_but_never_the_best():
    def survivors(stagnation):
        settings = {
            "species": {"threshold": 0.3, "stagnation": stagnation},
            "selection": {"pressure": 0},
        }
        population = Population(2, 1, only().updated(settings).updated({"crossover": {"rate": 0}}))
        return set(evolve(population, 30, lambda p: -p.species).species.tolist())

    assert survivors(3) == {0}
    assert len(survivors(100)) > 2


def test_species_get_offspring_by_shared_fitness_not_by_size():
    settings = {
        "species": {"threshold": 0.25},
        "selection": {"pressure": 1},
        "crossover": {"rate": 0},
    }
    population = Population(1, 1, only().updated(settings).updated({"population": {"size": 1000}}))
    before = population.species
    fitness = np.random.default_rng(0).random(1000)
    weights = population.genes.connections["weight"].tolist()
    fitness[before == 1] += 1
    population.tell(fitness)
    parent_species = [
        before[weights.index(weight)] for weight in population.genes.connections["weight"]
    ]
    shares = np.bincount(before, fitness.argsort().argsort() + 0.5) / np.bincount(before)
    np.testing.assert_allclose(np.bincount(parent_species), 1000 * shares / shares.sum(), atol=2)


def test_species_follow_the_distance_formula():
    def distance(a, b):
        x, y = ({c.innovation: c.weight for c in g.connections} for g in (a, b))
        both = x.keys() & y.keys()
        lone = x.keys() ^ y.keys()
        excess = sum(number > min(max(x), max(y)) for number in lone)
        apart = np.mean([abs(x[n] - y[n]) for n in both])
        return (2 * excess + 0.7 * (len(lone) - excess)) / max(len(x), len(y)) + 0.4 * apart

    species = {"threshold": 0.7, "excess": 2, "disjoint": 0.7, "weight": 0.4, "small_genome": 0}
    start = build(3, 2, {(s, t): 0.5 for s in range(3) for t in (3, 4)})
    population = Population(3, 2, WILD | {"species": species}, start_from=start)
    representatives = []
    for genome, found in zip(population.genomes, population.species):
        near = [n for n, other in enumerate(representatives) if distance(genome, other) < 0.7]
        if near:
            assert found == near[0]
        else:
            assert found == len(representatives)
            representatives.append(genome)
    assert len(representatives) > 3


def test_ranking_puts_stage_first_broken_fitness_last_and_ties_alike():
    fitness = np.array([np.inf, 5, 1, 5, np.nan, -np.inf])
    stage = np.array([1, 0, 1, 0, 0, 0])
    orders = [ranking(fitness, stage, np.random.default_rng(seed)) for seed in range(20)]
    assert {tuple(order[:3]) for order, _ in orders} == {(2, 1, 3), (2, 3, 1)}
    rank = orders[0][1]
    assert rank[2] > rank[1] == rank[3] > rank[0] == rank[4] == rank[5]


def test_only_finite_fitness_breeds_and_none_is_an_error():
    population = Population(2, 1, only())
    only_finite = population.genomes[7]
    with pytest.raises(RunError, match="finite"):
        population.tell(np.full(150, np.nan))
    population.tell(np.where(np.arange(150) == 7, -5, np.inf))
    assert set(population.genomes) == {only_finite}


def test_wrong_shapes_are_named():
    population = Population(2, 1)
    with pytest.raises(InputError, match=rf"\(3,\) for {len(population)} genomes"):
        population.tell([1, 2, 3])
    with pytest.raises(InputError, match=r"\(4, 3\); it takes \(batch, 2\)"):
        population.ask().activate(np.zeros((4, 3)))


def test_saving_and_loading_changes_nothing():
    straight = evolve(Population(2, 1, WILD | {"regions": REGIONS}), 40, score)
    evolve(Population(2, 1, WILD | {"regions": REGIONS}), 17, score).save("population")
    resumed = evolve(Population.load("population"), 23, score)
    assert list(resumed.genomes) == list(straight.genomes)
    assert resumed.best == straight.best


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_first_wiring_of_regions(strategy):
    regions = [*REGIONS, {"name": "right", "inputs": [1], "outputs": [1]}]
    population = Population(3, 3, {"search": {"strategy": strategy}, "regions": regions})
    genome = population.genomes[0]
    assert [node.region for node in genome.nodes] == [
        *["left", "right", None] * 2,
        "left",
        "left",
        "loose",
    ]
    assert [node.activation for node in hidden(genome)] == ["relu", "relu", "tanh"]
    reads = {t: {s for s, target in enabled(genome) if target == t} for t in range(3, 9)}
    assert reads == {
        3: {0, 2, 6, 7, 8},
        4: {1, 2, 8},
        5: {0, 1, 2, 8},
        6: {0, 2},
        7: {0, 2},
        8: {0, 1, 2},
    }
    sizes, crossing = modularity(population.genes, 3)
    assert (sizes.tolist(), crossing) == ([2, 1, 0], 4 / 19)
    assert Genome.from_dict(genome.to_dict()) == genome


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_outside_genome_is_numbered_again(strategy):
    outsider = build(2, 1, {(0, 900): 0.5, (900, 2): 2.0}, [900]).to_dict()
    for connection in outsider["connections"]:
        connection["innovation"] = 7
    settings = {"search": {"strategy": strategy}}
    first = Population(2, 1, settings, start_from=Genome.from_dict(outsider)).genomes[0]
    assert sorted(c.innovation for c in first.connections) == [0, 1]
    assert first.activate([[3, 0]]).tolist() == [[3.0]]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_defaults_solve_xor(strategy, seed):
    x = [[0, 0], [0, 1], [1, 0], [1, 1]]
    wanted = np.array([0, 1, 1, 0])
    population = Population(2, 1, {"search": {"strategy": strategy}}, seed)
    for _ in range(2000):
        outputs = population.ask().activate(x)[..., 0]
        if ((outputs > 0.5) == wanted).all(axis=1).any():
            return
        population.tell((4 - np.abs(outputs - wanted).sum(axis=1)).clip(0) ** 2)
    pytest.fail("not solved in 2,000 generations")


AFTER_WARM_UP = """
import numpy as np
from neatgym import Config, Population
from neatgym.evolution.population import warm_up
from numba.core import event

regions = [{"name": "a", "nodes": 2, "inputs": [2]}]
config = Config.from_dict(SETTINGS | {"regions": regions})
warm_up(config)
with event.install_recorder("numba:compiler_lock") as compiled_or_loaded:
    population = Population(3, 2, config)
    while population.generation < 40 or len(set(population.species)) < 2:
        population.ask()
        population.tell(np.arange(len(population)))
    population.save("population")
    Population(3, 2, config, start_from=Population.load("population").best)
print(len(compiled_or_loaded.buffer))
"""


@pytest.mark.parametrize("settings", [{}, {"crossover": {"pooled": 0.5}}], ids=STRATEGIES)
def test_after_warm_up_no_kernel_is_compiled_or_loaded(python, settings):
    code = AFTER_WARM_UP.replace("SETTINGS", repr(settings))
    assert int(python("-c", code).stdout) == 0
    assert int(python("-c", code.replace("warm_up(config)", "")).stdout) > 0
