"""The adaptive strategy through ask and tell. Flat fitness is the quickest way to a stall."""

import numpy as np
import pytest
from reference import build, check_invariants, enabled, hidden, random_genome, slow_outputs

from neatgym import Config, Genome, InputError, Population, RunError
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.strategies.adaptive_species import AdaptiveSpecies
from neatgym.evolution.strategies.feedback import Feedback
from neatgym.evolution.strategies.structure import Layout, with_new_nodes, without_idle_genes
from neatgym.network.genes import NO_REGION

X = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)
REGIONS = [
    {"name": "left", "nodes": 1, "inputs": [0], "outputs": [0], "activation": "relu"},
    {"name": "right", "inputs": [1], "outputs": [1], "activation": "sigmoid"},
]
NO_RESTARTS = {"search": {"restarts": False}}


def flat(population):
    return np.zeros(len(population))


def closeness(population):
    return -((population.ask().activate(X)[..., 0] - np.sin(2 * X[:, 0])) ** 2).sum(axis=1)


def generations_until(is_done, population, fitness, limit=5000):
    """Yields the population in each generation, the first and the last included."""
    for _ in range(limit):
        yield population
        if is_done(population):
            return
        population.tell(fitness(population))
    pytest.fail(f"not done in {limit} generations")


def evolve_until(is_done, population, fitness):
    for _ in generations_until(is_done, population, fitness):
        pass
    return population


def has_challenger(population):
    return len(set(population.species)) == 2


def leader_has_stalled(times):
    return lambda population: population.adaptive.species[0].stalls >= times


def test_a_layout_puts_each_value_back_in_its_gene():
    genome = random_genome(3, 2, n_hidden=6, seed=0)
    layout = Layout(genome.genes)
    values = layout.values()
    both = layout.genomes(np.array([values, 2 * values]))
    doubled = Genome(both.one(1), ())
    assert len(set(layout.keys)) == len(values) == len(genome.connections) + 8
    assert Genome(both.one(0), ()) == genome
    assert enabled(doubled) == {pair: 2 * weight for pair, weight in enabled(genome).items()}
    assert [node.bias for node in doubled.nodes] == [2 * node.bias for node in genome.nodes]


@pytest.mark.parametrize(("n_inputs", "n_outputs"), [(3, 2), (100, 70)])
def test_new_nodes_keep_the_networks_function(n_inputs, n_outputs):
    rng = np.random.default_rng(0)
    before = random_genome(n_inputs, n_outputs, n_hidden=4, seed=0)
    tracker = InnovationTracker.from_genome(before.genes)
    after = Genome(with_new_nodes(before.genes, [NO_REGION] * 3, Config(), tracker, rng), ())
    check_invariants(after)
    assert after.size[0] == 7
    assert len({c.innovation for c in after.connections}) == len(after.connections)
    for node in hidden(after)[4:]:
        assert any(c.weight for c in after.connections if c.target == node.id)
    x = rng.normal(size=n_inputs)
    assert slow_outputs(after, x) == pytest.approx(slow_outputs(before, x))


def test_weights_within_the_noise_go_and_so_do_nodes_that_then_feed_nothing():
    kept = {(0, 1): 0.01, (0, 4): 0.2, (4, 2): -0.5}
    idle = {(0, 3): 9.0, (3, 1): 0.05, (3, 2): -0.05, (4, 1): 0.01}
    genome = build(1, 2, kept | idle, [3, 4])
    noise = build(1, 2, dict.fromkeys(kept | idle, 0.1), [3, 4])
    after = Genome(without_idle_genes(genome.genes, noise.genes), ())
    assert enabled(after) == kept
    assert [node.id for node in hidden(after)] == [4]


def test_a_challenger_begins_one_module_afresh_and_keeps_the_other():
    regions = [{"name": f"m{n}", "inputs": [n], "outputs": [n]} for n in range(2)]
    population = Population(2, 2, {"regions": regions})
    x = np.linspace(-1, 1, 20).reshape(10, 2)
    while population.adaptive.n_means == 1:
        population.tell(-((population.ask().activate(x) - np.abs(x)) ** 2).sum(axis=(1, 2)))
    leader, challenger = population.ask().activate(x)[:2]
    (cleared,) = np.flatnonzero(~challenger.any(axis=0))
    assert leader[:, cleared].any()
    np.testing.assert_allclose(challenger[:, 1 - cleared], leader[:, 1 - cleared], atol=1e-6)


def test_growth_drops_idle_nodes_and_keeps_the_function_and_the_proportions_of_old_deviations():
    connections = {(0, 2): 1.0, (2, 1): 50.0, (0, 3): 1.0, (3, 1): 0.0}
    genome = build(1, 1, connections, [2, 3], activation="tanh")
    rng = np.random.default_rng(0)
    before = AdaptiveSpecies.around(0, genome.genes, 0.9)
    ties = Feedback(np.zeros(4), np.arange(4), np.zeros(4), None, None, None, 5, 1, False)
    before = before.after(before.distribution.draw(4, rng), ties)
    after = before.grown(Config(), InnovationTracker.from_genome(genome.genes), rng)
    grown = Genome(after.mean_genome, ())
    ids = {node.id for node in hidden(grown)}
    assert ids & {2, 3} == {2}
    assert len(ids) > 1
    assert slow_outputs(grown, [0.3]) == pytest.approx(slow_outputs(genome, [0.3]))
    old = dict(zip(before.layout.keys, before.distribution.deviations))
    new = dict(zip(after.layout.keys, after.distribution.deviations))
    shared = old.keys() & new.keys()
    assert len(shared) == 4
    ratios = [new[key] / old[key] for key in shared]
    assert ratios == pytest.approx([ratios[0]] * 4)
    assert 0.5 <= ratios[0] < 1


@pytest.mark.parametrize("regions", [[], REGIONS])
def test_genomes_are_valid_and_numbered_alike_through_growth_and_challengers(regions):
    population = Population(3, 2, {"population": {"size": 6}, "regions": regions})
    for _ in generations_until(leader_has_stalled(3), population, flat):
        numbers = set()
        for index in (0, -1):
            genome = population.genomes[index]
            check_invariants(genome)
            outputs = population.ask().activate(X)[index, 0]
            np.testing.assert_allclose(outputs, slow_outputs(genome, X[0]), rtol=1e-3, atol=1e-4)
            numbers |= {(c.source, c.target, c.innovation) for c in genome.connections}
        assert len(numbers) == len({n[:2] for n in numbers}) == len({n[2] for n in numbers})


def test_no_connection_crosses_between_regions():
    population = Population(3, 2, {"regions": REGIONS})
    kinds = set()
    for _ in generations_until(leader_has_stalled(2), population, flat):
        genome = population.genomes[-1]
        region = {node.id: node.region for node in genome.nodes}
        assert all(source == 2 or region[source] == region[t] for source, t in enabled(genome))
        kinds |= {(node.region, node.activation) for node in hidden(genome)}
    assert kinds == {("left", "relu"), ("right", "sigmoid")}


def test_new_nodes_have_the_activation_that_is_set():
    population = Population(3, 1, {"network": {"hidden_activation": "softplus"}})
    evolve_until(has_challenger, population, flat)
    assert {node.activation for g in population.genomes for node in hidden(g)} == {"softplus"}


@pytest.mark.parametrize(("regions", "most"), [([], 0), ([], 1), ([], 3), (REGIONS, 3)])
def test_max_hidden_is_reached_and_never_passed(regions, most):
    population = Population(3, 2, {"search": {"max_hidden": most}, "regions": regions})
    counts = set()
    for _ in generations_until(leader_has_stalled(3), population, closeness):
        for genome in (population.genomes[0], population.genomes[-1]):
            names = [node.region for node in hidden(genome)]
            counts.add(max(map(names.count, names), default=0))
    assert max(counts) == most


def test_without_restarts_there_is_only_ever_one_species():
    population = Population(3, 1, NO_RESTARTS)
    for _ in generations_until(leader_has_stalled(4), population, flat):
        assert set(population.species) == {0}
    assert hidden(population.genomes[0])


@pytest.mark.parametrize("seed", range(3))
def test_a_challenger_replaces_a_leader_that_is_trapped(seed):
    def two_peaks(population):
        y = population.ask().activate([[0.0]])[:, 0, 0]
        return np.maximum(-np.abs(y - 100), 20 - np.abs(y - 1))

    def best_output(settings, is_done):
        trapped = build(1, 1, {(0, 1): 0.0}, biases={1: 100.0})
        population = Population(1, 1, settings, seed, trapped)
        return evolve_until(is_done, population, two_peaks).best.activate([0.0])[0]

    def is_replaced(population):
        return population.species[0] != 0 and population.best_fitness > 19.9

    assert best_output(NO_RESTARTS, leader_has_stalled(2)) == pytest.approx(100, abs=1)
    assert best_output(None, is_replaced) == pytest.approx(1, abs=0.1)


def test_a_leader_rests_unchanged_and_outlasts_worse_challengers():
    population = evolve_until(has_challenger, Population(3, 1), flat)
    leader = population.genomes[0]
    for _ in generations_until(lambda p: not has_challenger(p), population, lambda p: -p.species):
        assert population.genomes[0] == leader
    assert set(population.species) == {0}


def test_a_challenger_that_runs_out_of_allowance_waits_and_goes_on_after_a_reload():
    population = evolve_until(has_challenger, Population(3, 1), flat)
    population.tell(-population.species, cost=10**4)
    assert not has_challenger(population)
    population.save("population")
    population = Population.load("population")
    while not has_challenger(population):
        population.tell(flat(population), cost=10**4)
    assert (population.species[-1], population.adaptive.active.age) == (1, 1)


def test_typical_inputs_speed_up_a_fit_to_inputs_that_move_together():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 1)) + 0.2 * rng.normal(size=(100, 12))
    y = (x - x.mean(axis=1, keepdims=True)) @ rng.normal(size=12)

    def error_left(seed, inputs):
        population = Population(12, 1, NO_RESTARTS | {"search": {"max_hidden": 0}}, seed)
        for _ in range(40):
            errors = population.ask().activate(x)[..., 0] - y
            population.tell(-(errors**2).mean(axis=1), inputs=inputs)
        return -population.best_fitness

    assert sum(error_left(seed, x) for seed in range(5)) < 0.2 * sum(
        error_left(seed, None) for seed in range(5)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, 1e-40, 1e5, 1e300, np.nan])
@pytest.mark.parametrize("n_rows", [0, 1, 1000])
def test_any_inputs_leave_a_population_that_runs_and_can_be_saved(value, n_rows):
    population = Population(3, 1)
    while not has_challenger(population):
        population.tell(flat(population), inputs=np.full((n_rows, 3), value))
    assert np.isfinite(population.ask().activate(X)).all()
    Population.from_document(population.to_document(), "file")


def test_inputs_of_another_width_are_refused():
    population = Population(3, 1)
    with pytest.raises(InputError, match=r"inputs of shape \(3,\)"):
        population.tell(flat(population), inputs=[1, 2, 3])


@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf, -1.7e308])
def test_fitness_that_is_not_finite_or_hugely_low_ranks_last(odd):
    def walled(population):
        y = population.ask().activate([[0.0]])[:, 0, 0].astype(float)
        return np.where(y > 4, odd, y)

    population = evolve_until(lambda p: p.best_fitness > 3.99, Population(1, 1), walled)
    assert 3.99 < population.best_fitness <= 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[np.nan, np.inf, -np.inf, 1], [1.7e308, -1.7e308], [5e-324, 0]])
def test_extreme_fitness_leaves_a_population_that_can_be_saved(values):
    rng = np.random.default_rng(0)

    def extreme(population):
        return np.append(rng.choice(values, len(population) - 1), 0)

    for population in generations_until(leader_has_stalled(2), Population(3, 1), extreme):
        assert np.isfinite(population.ask().activate(X)).all()
        Population.from_document(population.to_document(), "file")


def test_a_generation_without_finite_fitness_is_an_error_and_changes_nothing():
    population = Population(3, 1)
    before = list(population.genomes)
    with pytest.raises(RunError, match="finite"):
        population.tell(np.full(len(population), np.nan))
    assert (population.generation, list(population.genomes)) == (0, before)


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_the_smallest_sizes_are_exact_through_stalls(size):
    population = Population(3, 1, {"population": {"size": size}})
    for _ in generations_until(leader_has_stalled(2), population, closeness):
        assert len(population.genomes) == len(population.ask()) == len(population.species) == size
        assert np.isfinite(population.ask().activate(X)).all()


@pytest.mark.parametrize("size", [2, 3, 4])
def test_the_smallest_sizes_learn(size):
    def distance(population):
        return -np.abs(population.ask().activate([[1.0]])[:, 0, 0] - 5)

    population = Population(1, 1, {"population": {"size": size}})
    evolve_until(lambda p: distance(p)[0] > -0.5, population, distance)


@pytest.mark.parametrize("size", [4, 7, 200])
def test_resizing_keeps_the_means_and_lasts(size):
    population = evolve_until(has_challenger, Population(3, 1), flat)
    means = population.genomes[:2]
    generation = population.generation
    population.ask()
    population.resize(size)
    assert (population.genomes[:2], population.generation) == (means, generation)
    assert len(population.ask()) == len(population.species) == size
    population.tell(closeness(population))
    population.save("population")
    assert len(Population.load("population").genomes) == size


@pytest.mark.parametrize("size", [3, -1, 4.5, "9", 10**9])
def test_an_impossible_new_size_is_refused(size):
    with pytest.raises(InputError, match="size"):
        Population(3, 1).resize(size)


def test_a_classic_population_cannot_be_resized():
    with pytest.raises(InputError, match="adaptive"):
        Population(3, 1, {"search": {"strategy": "classic"}}).resize(10)


def test_the_ancestor_is_the_first_genome_and_the_others_vary_it():
    ancestor = random_genome(3, 2, n_hidden=8, seed=0)
    population = Population(3, 2, start_from=ancestor)
    first, *others = population.genomes
    assert (first.nodes, enabled(first)) == (ancestor.nodes, enabled(ancestor))
    assert all(enabled(other).keys() == enabled(ancestor).keys() for other in others)
    assert len({first, *others}) == len(population)


@pytest.mark.parametrize(
    "ancestor",
    [
        build(3, 1, {}, biases={3: 0.5}),
        build(3, 1, {(0, 3): 2.0, (1, 3): 5.0, (2, 9): 1.0}, [9], off=[(1, 3)]),
        random_genome(3, 1, n_hidden=20, seed=1),
    ],
    ids=["no connections", "unused genes", "deep"],
)
def test_any_ancestor_keeps_its_function_and_can_grow(ancestor):
    population = Population(3, 1, start_from=ancestor)
    assert np.array_equal(population.genomes[0].activate(X), ancestor.activate(X))
    evolve_until(leader_has_stalled(2), population, flat)
    check_invariants(population.genomes[0])


@pytest.mark.parametrize("regions", [[], REGIONS])
def test_saving_and_loading_in_every_generation_changes_nothing(regions):
    def phases(population):
        """Challengers lose until the leader has stalled twice, and then one wins."""
        bonus = 100 if leader_has_stalled(2)(population) else -100
        return np.tanh(closeness(population)).round(1) + bonus * population.species

    settings = {"population": {"size": 8}, "search": {"max_hidden": 3}, "regions": regions}
    straight = Population(3, 2, settings)
    resumed = Population(3, 2, settings)

    def is_done(population):
        return population.species[0] != 0 and leader_has_stalled(1)(population)

    for _ in generations_until(is_done, straight, phases):
        resumed.save("population")
        resumed = Population.load("population")
        assert np.array_equal(resumed.genes.nodes, straight.genes.nodes)
        assert np.array_equal(resumed.genes.connections, straight.genes.connections)
        assert np.array_equal(resumed.species, straight.species)
        resumed.tell(phases(resumed))
    straight.tell(phases(straight))
    assert resumed.to_document()["population"] == straight.to_document()["population"]
    assert resumed.best == straight.best


DAMAGE = {
    "no header": lambda header, arrays: header.clear(),
    "no species": lambda header, arrays: header["species"].clear(),
    "a species too few": lambda header, arrays: header["species"].pop(),
    "three species": lambda header, arrays: header["species"].append(header["species"][0]),
    "no room for samples": lambda header, arrays: header.update(size=2),
    "huge size": lambda header, arrays: header.update(size=10**12),
    "negative entropy": lambda header, arrays: header.update(entropy=-1),
    "nan allowance": lambda header, arrays: header.update(allowance=np.nan),
    "huge lead": lambda header, arrays: header.update(leads=[1e300]),
    "zero step": lambda header, arrays: header["species"][1].update(step=0.0),
    "huge step": lambda header, arrays: header["species"][1].update(step=1e308),
    "nan level": lambda header, arrays: header["species"][1].update(levels=[np.nan]),
    "no factor": lambda header, arrays: arrays.pop("factor_1"),
    "no path": lambda header, arrays: arrays.pop("path_0"),
    "flat path": lambda header, arrays: arrays.update(path_0=arrays["path_0"].ravel()),
    "flat factor": lambda header, arrays: arrays.update(factor_0=arrays["factor_0"][0]),
    "integer path": lambda header, arrays: arrays.update(path_0=arrays["path_0"].astype(int)),
    "too few values": lambda header, arrays: arrays.update(
        path_1=np.zeros((1, 1)), factor_1=np.ones((1, 1, 1))
    ),
    "nan factor": lambda header, arrays: arrays["factor_1"].fill(np.nan),
    "zero factor": lambda header, arrays: arrays["factor_0"].fill(0),
    "huge factor": lambda header, arrays: arrays["factor_1"].fill(1e300),
    "infinite path": lambda header, arrays: arrays["path_1"].fill(np.inf),
    "huge path": lambda header, arrays: arrays["path_1"].fill(1e300),
    "no whitening": lambda header, arrays: arrays.pop("whitening_1"),
    "nan whitening": lambda header, arrays: arrays["whitening_0"].fill(np.nan),
    "wide inputs": lambda header, arrays: arrays.update(inputs=np.zeros((2, 9), np.float32)),
    "nan inputs": lambda header, arrays: arrays.update(inputs=np.full((2, 3), np.nan, np.float32)),
    "nan weight": lambda header, arrays: arrays["connections"]["weight"].fill(np.nan),
    "unknown source": lambda header, arrays: arrays["connections"]["source"].fill(10**6),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_population_is_refused(damage):
    document = evolve_until(has_challenger, Population(3, 1), flat).to_document()
    Population.from_document(document, "some.zip")
    DAMAGE[damage](document["population"]["adaptive"], document["arrays"])
    with pytest.raises(InputError, match=r"some\.zip"):
        Population.from_document(document, "some.zip")


@pytest.mark.parametrize(("stored", "named"), [("adaptive", "classic"), ("classic", "adaptive")])
def test_a_file_whose_settings_name_the_other_strategy_is_refused(stored, named):
    document = Population(3, 1, {"search": {"strategy": stored}}).to_document()
    document["population"]["config"] = {"search": {"strategy": named}}
    with pytest.raises(InputError, match=r"some\.zip is damaged"):
        Population.from_document(document, "some.zip")
