"""Networks of one structure share a forward pass, and get the returns that each gets alone."""

import contextlib

import numpy as np
import pytest

from neatgym import Population
from neatgym.environment.environment import Environment
from neatgym.network.activations import RELU
from neatgym.network.genes import Genes
from neatgym.network.networks import Networks
from neatgym.rollout.compiled.alike import NONE_ALIKE, last_alike
from neatgym.rollout.engine import Agents, RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.training.start import require_trainable


def with_challenger(n_inputs, n_outputs, recurrent=False):
    """Its first genome has another structure than the rest."""
    settings = {"population": {"size": 150}, "network": {"recurrent": recurrent}}
    population = Population(n_inputs, n_outputs, settings | {"search": {"novelty": False}})
    while len(set(population.species)) < 2:
        population.tell(np.zeros(len(population)), noisy=True)
    return population


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("env_id", ["CartPole-v1", "FrozenLake-v1"])
def test_returns_are_those_of_each_network_alone(env_id, recurrent):
    environment = Environment.open(env_id, {})
    preprocessor = require_trainable(environment)
    networks = with_challenger(preprocessor.n_inputs, preprocessor.n_outputs, recurrent).ask()
    assert last_alike(networks, 3).start == networks.start[1]
    seeds = np.arange(3)
    with contextlib.closing(open_engines(environment, engine="compiled")) as engines:

        def play(chosen):
            return engines.search.rollout(Agents(preprocessor, chosen), seeds, RolloutOptions(100))

        together = play(networks)
        alone = [play(networks.take([index])) for index in range(len(networks))]
    assert len(np.unique(together.lengths)) > 5
    assert np.array_equal(together.lengths, np.vstack([one.lengths for one in alone]))
    assert np.array_equal(together.returns, np.vstack([one.returns for one in alone]))


def test_another_activation_is_another_structure():
    samples = with_challenger(3, 2).genes
    odd = samples.one(5)
    odd.nodes["activation"][-1] = RELU
    networks = Networks.from_genes(Genes.joined([samples, odd, samples.take(np.arange(1, 4))]))
    assert last_alike(networks, 1).start == networks.start[-4]
    assert last_alike(networks, 8) is NONE_ALIKE
