"""Agents with and without memory, and a plain Python loop to hold compiled engines against."""

import contextlib

import numpy as np
from gymnasium import spaces
from reference import random_genome, with_memory

from neatgym.environment.environment import Environment
from neatgym.environment.preprocessor import Preprocessor
from neatgym.network.genes import Genes
from neatgym.network.networks import Networks
from neatgym.rollout.engine import Agents
from neatgym.rollout.engines import open_engines


@contextlib.contextmanager
def compiled_engines(env, count=6, workers=1, masked=False, **options):
    """The engines, some genomes of which the first has no memory, and those as agents."""
    environment = Environment.open(env)
    both_spaces = environment.observation_space, environment.action_space
    preprocessor = Preprocessor(*both_spaces, masked=masked)
    sizes = preprocessor.n_inputs, preprocessor.n_outputs
    genomes = [with_memory(random_genome(*sizes, n % 4, n), n, n) for n in range(count)]
    networks = Networks.from_genes(Genes.joined([genome.genes for genome in genomes]))
    opened = open_engines(environment, engine="compiled", workers=workers, **options)
    with contextlib.closing(opened) as engines:
        yield engines, genomes, Agents(preprocessor, networks)


def action_of(outputs, space, mask):
    if isinstance(space, spaces.Box):
        return np.clip(outputs, -1, 1) * space.high
    outputs = np.where(mask, outputs, -np.inf)
    if isinstance(space, spaces.Discrete):
        return outputs.argmax() + space.start
    return np.array([part.argmax() for part in np.split(outputs, np.cumsum(space.nvec)[:-1])])


def play(genome, env, seed, max_steps, mask_of=lambda env, info: True):
    """The return, the last observation and the last info."""
    observation, info = env.reset(seed=seed)
    total = 0.0
    state = None
    for _ in range(max_steps):
        outputs, state = genome.step(spaces.flatten(env.observation_space, observation), state)
        action = action_of(outputs, env.action_space, mask_of(env, info))
        observation, reward, terminated, truncated, info = env.step(action)
        total += float(reward)
        if terminated or truncated:
            break
    return total, observation, info
