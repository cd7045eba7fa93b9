"""Discrete observations, which the driver keeps as indices."""

import gymnasium as gym
import numpy as np
import pytest
from compiled_loop import compiled_engines
from gymnasium import spaces
from reference import random_genome, with_memory

from neatgym.network.genes import Genes
from neatgym.network.networks import Networks
from neatgym.rollout.engine import RolloutOptions, last_observation

N_STATES = 12


class Wander(gym.Env):
    """Its return shows every bit of every action."""

    observation_space = spaces.Discrete(N_STATES, start=3)
    action_space = spaces.Box(-np.inf, np.inf, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 3 + self.np_random.integers(N_STATES), {}

    def step(self, action):
        reward = float(action[0]) + 3 * float(action[1])
        ends = self.np_random.random() < 0.2
        return 3 + self.np_random.integers(N_STATES), reward, ends, False, {}


def play(genome, seed, max_steps):
    """The return, the one-hot observations that were acted on, and the last one."""
    env = Wander()
    seen = [spaces.flatten(env.observation_space, env.reset(seed=seed)[0])]
    total, state, ends = 0.0, None, False
    while not ends and len(seen) <= max_steps:
        action, state = genome.step(seen[-1], state)
        observation, reward, ends, _, _ = env.step(action)
        total += reward
        seen.append(spaces.flatten(env.observation_space, observation))
    return total, np.array(seen[:-1]), seen[-1]


@pytest.mark.parametrize("most_recurrent", [0, 200])
def test_looking_weights_up_gives_the_bits_of_the_forward_pass(most_recurrent):
    genomes = [
        with_memory(random_genome(N_STATES, 2, n % 5, n, 1 + n), most_recurrent * n // 19, n)
        for n in range(20)
    ]
    networks = Networks.from_genes(Genes.joined([genome.genes for genome in genomes]))
    options = RolloutOptions(7, behaviour=last_observation, visits=True)
    with compiled_engines(Wander, 1) as (engines, _, agents):
        agents = agents._replace(networks=networks)
        played = engines.search.rollout(agents, np.arange(11), options)
        assert engines.search.live_steps == played.steps
        sampled = engines.search.sample_observations(np.arange(20), RolloutOptions(7), agents)
        assert engines.search.compare(agents.take([19]), 3, 7) == played.lengths[19, 3]
    for row, seed in np.ndindex(20, 11):
        total, seen, last = play(genomes[row], seed, 7)
        assert played.returns[row, seed] == total
        assert np.array_equal(played.visits[row, seed], seen.any(axis=0))
        assert np.array_equal(played.behaviours[row, seed], last)
    assert np.array_equal(sampled, np.vstack([play(g, n, 7)[1] for n, g in enumerate(genomes)]))
