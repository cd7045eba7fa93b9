"""neat-python, tuned for LunarLander, as the peer of the benchmarks."""

import itertools
import multiprocessing
import random
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import neat
import numpy as np

EPISODES = 5


def _gene(name, **values):
    return {f"{name}_{key}": value for key, value in values.items()}


def _number(name, deviation, power, rate, replace, mean=0.0):
    start = {"init_mean": mean, "init_stdev": deviation, "init_type": "gaussian"}
    change = {"mutate_power": power, "mutate_rate": rate, "replace_rate": replace}
    return _gene(name, min_value=-30, max_value=30, **start, **change)


def make_config(size=150, inputs=8, outputs=4):
    """Close to neatgym's defaults. With its own lander example's settings it does not solve it."""
    sections = {
        "NEAT": {
            "pop_size": size,
            **_gene("fitness", criterion="max", threshold=200),
            "no_fitness_termination": False,
            "reset_on_extinction": False,
        },
        "DefaultGenome": {
            **_gene("num", inputs=inputs, outputs=outputs, hidden=0),
            **_gene("activation", default="identity", options="identity", mutate_rate=0),
            **_gene("aggregation", default="sum", options="sum", mutate_rate=0),
            **_number("weight", 0.8, 0.15, 0.8, 0.08),
            **_number("bias", 0.05, 0.05, 0.1, 0.02),
            **_number("response", 0.0, 0.01, 0.1, 0.0, mean=1.0),
            **_gene("compatibility", disjoint_coefficient=1, weight_coefficient=1),
            **_gene("conn", add_prob=0.05, delete_prob=0.03),
            **_gene("node", add_prob=0.03, delete_prob=0.01),
            **_gene(
                "enabled", default=True, mutate_rate=0.01, rate_to_false_add=0, rate_to_true_add=0
            ),
            "feed_forward": True,
            "initial_connection": "full_direct",
            "single_structural_mutation": False,
            "structural_mutation_surer": "default",
        },
        "DefaultSpeciesSet": {"compatibility_threshold": 1.1},
        "DefaultStagnation": {
            "max_stagnation": 15,
            "species_elitism": 4,
            "species_fitness_func": "mean",
        },
        "DefaultReproduction": {"elitism": 2, "min_species_size": 2, "survival_threshold": 0.2},
    }
    text = "".join(
        f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in values.items())
        for name, values in sections.items()
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "neat.ini").write_text(text)
        parts = (
            neat.DefaultGenome,
            neat.DefaultReproduction,
            neat.DefaultSpeciesSet,
            neat.DefaultStagnation,
        )
        return neat.Config(*parts, str(Path(folder, "neat.ini")))


def _start_worker():
    global _env, _config
    _env, _config = gym.make("LunarLander-v3"), make_config()


def _play(genome, seeds):
    network, total, steps = neat.nn.FeedForwardNetwork.create(genome, _config), 0.0, 0
    for seed in seeds:
        observation, done = _env.reset(seed=seed)[0], False
        while not done:
            outputs = network.activate(observation.tolist())
            observation, reward, ended, cut, _ = _env.step(outputs.index(max(outputs)))
            total, steps, done = total + reward, steps + 1, ended or cut
    return total / len(seeds), steps


def solve_lander(seed, workers, limit=300):
    """Seconds and steps until a leader averages 200 on 100 fresh episodes (off the clock)."""
    random.seed(seed)
    config = make_config()
    config.no_fitness_termination = True
    seeds, steps, seconds, solved = itertools.count(10**6 * (seed + 1)), 0, 0.0, False
    with multiprocessing.get_context("spawn").Pool(workers, _start_worker) as pool:

        def score(genomes, _):
            nonlocal steps, seconds, solved
            shared = list(itertools.islice(seeds, EPISODES))
            results = pool.starmap(_play, [(genome, shared) for _, genome in genomes], chunksize=2)
            for (_, genome), (mean, count) in zip(genomes, results):
                genome.fitness, steps = mean, steps + count
            checking, best = (
                time.perf_counter(),
                max((g for _, g in genomes), key=lambda g: g.fitness),
            )
            if best.fitness >= 170:
                fresh = [(best, list(itertools.islice(seeds, 10))) for _ in range(10)]
                solved = np.mean([mean for mean, _ in pool.starmap(_play, fresh, 1)]) >= 200
            seconds -= time.perf_counter() - checking

        population = neat.Population(config)
        pool.starmap(_play, [(genome, [0]) for genome in population.population.values()])  # warm up
        while not solved and seconds < limit:
            started = time.perf_counter()
            population.run(score, 1)
            seconds += time.perf_counter() - started
    return (seconds, steps) if solved else (np.inf, np.inf)


def seconds_for_each_genome(size, generations=5):
    """Speciation, reproduction and building the networks, under random fitness."""
    random.seed(0)
    config = make_config(size)
    config.no_fitness_termination = True
    population = neat.Population(config)

    def score(genomes, _):
        for _, genome in genomes:
            neat.nn.FeedForwardNetwork.create(genome, config)
            genome.fitness = random.random()

    started = time.perf_counter()
    population.run(score, generations)
    return (time.perf_counter() - started) / generations / size


def same_network(genome):
    """A neatgym genome as neat-python's network."""
    functions = neat.activations.ActivationFunctionSet()
    names = {"linear": "identity", "gaussian": "gauss", "leaky_relu": "lelu", "step": "relu"}
    nodes = [
        (
            unit.node,
            functions.get(names.get(unit.activation, unit.activation)),
            sum,
            unit.bias,
            1.0,
            list(zip(unit.sources, unit.weights)),
        )
        for unit in genome.network.units(0)
    ]
    ends = list(range(genome.n_inputs + genome.n_outputs))
    return neat.nn.FeedForwardNetwork(ends[: genome.n_inputs], ends[genome.n_inputs :], nodes)
