"""neat-python, with the tuned settings of the benchmarks.

Those make every node linear, with which no network can compute XOR. So here the outputs stay
linear, and new hidden nodes are tanh, as neatgym's are.
"""

import contextlib
import random

import neat
from benchmarks.peer.settings import make_config

from suite_parts.curves import Curve
from suite_parts.methods.record import Record
from suite_parts.methods.translation import as_networks
from suite_parts.methods.validation import Validation
from suite_parts.problems import Problem

HIDDEN_ACTIVATION = "tanh"


class _OutOfBudget(Exception):
    """Ends `neat.Population.run` from within a generation."""


def new_population(n_inputs: int, n_outputs: int, seed: int) -> neat.Population:
    config = make_config()
    settings = config.genome_config
    settings.num_inputs = n_inputs
    settings.num_outputs = n_outputs
    settings.input_keys = [-1 - index for index in range(n_inputs)]
    settings.output_keys = list(range(n_outputs))
    random.seed(seed)
    population = neat.Population(config)
    settings.activation_default = HIDDEN_ACTIVATION  # the outputs have been made by now
    return population


def search(problem: Problem, curve: Curve) -> None:
    record = Record()
    validation = Validation(problem, curve)
    reserve = validation.reserve if problem.is_noisy else 0

    def evaluate(items: list[tuple[int, neat.DefaultGenome]], config: neat.Config) -> None:
        genomes = [genome for _, genome in items]
        networks = as_networks(genomes, config)
        random_state = random.getstate()  # an environment may seed the same generator
        fitness = problem.fitness(networks, reserve=reserve)
        is_last = problem.spent + reserve >= problem.task.budget
        if not problem.is_noisy:
            curve.offer(record.best_after(networks, fitness), problem.spent)
        elif is_last:
            validation.last_round(networks, fitness)
        else:
            validation.challenge(networks, fitness)
        if is_last:
            raise _OutOfBudget
        random.setstate(random_state)
        for genome, value in zip(genomes, fitness.tolist()):
            genome.fitness = value

    population = new_population(problem.n_inputs, problem.n_outputs, problem.seed)
    with contextlib.suppress(_OutOfBudget):
        while True:
            population.run(evaluate, 1)
