"""Reads the networks that neat-python exports."""

import contextlib
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from neatgym.environment.environment import Environment
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.preprocessor import Preprocessor
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.export.components import action_components
from neatgym.importing.agent import Reading, agent_genome, may_tie
from neatgym.importing.builder import bare_genome
from neatgym.importing.network_file import read_network
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.engines import open_engines

_TRIAL_EPISODES = 10
_TRIAL_STEPS = 1000  # of each


def from_neat_python(
    network: str | os.PathLike | Mapping[str, Any],
    env: EnvLike | None = None,
    env_kwargs: Arguments | None = None,
    *,
    threshold: float | None = None,
    output_range: tuple[float, float] | None = None,
    masked: bool = False,
) -> NeatPolicy | Genome:
    """Convert a feed-forward or recurrent network of neat-python.

    Args:
        network: The file or the text from `neat.export.export_network_json`, or its parsed data.
        env: An id, a function that makes an environment, or a ready one.
        env_kwargs: Passed to the environment.
        threshold: If one output chooses between two actions, the value above which it chooses
            the second. For an output from 0 to 1, the default is 0.5.
        output_range: The outputs that stand for the two bounds of a Box of actions. By default
            the outputs are the action, clipped to its bounds.
        masked: Make an agent that chooses only among the environment's legal actions.

    Returns:
        An agent for `env`, which it gives unscaled observations. Without `env`, a genome.

    Raises:
        InputError: The network cannot be read or represented, does not fit the environment, or
            leaves open how its outputs become actions.
    """
    source = read_network(network)
    reading = Reading.checked(threshold, output_range)
    if env is None:
        if env_kwargs or masked or reading != Reading():
            raise InputError("Without an environment there are no actions. Name it with --env.")
        return bare_genome(source)
    environment = Environment.open(env, env_kwargs)
    spaces = Preprocessor(environment.observation_space, environment.action_space)

    def agent(break_ties: bool) -> NeatPolicy:
        genome = agent_genome(source, spaces, reading, break_ties)
        return NeatPolicy.from_genome(genome, env, env_kwargs, masked)

    plain = agent(break_ties=False)
    if not may_tie(source, spaces):
        return plain
    # Breaking ties takes more nodes than most networks have, so it is done only if it matters.
    exact = agent(break_ties=True)
    return plain if not masked and _choose_alike(plain, exact, environment) else exact


def _choose_alike(plain: NeatPolicy, exact: NeatPolicy, environment: Environment) -> bool:
    """Whether both make the same choices in some episodes."""
    agents = exact.to_agents().take(np.zeros(_TRIAL_EPISODES, int))
    seeds = np.arange(_TRIAL_EPISODES)
    with contextlib.closing(open_engines(environment, workers=1, for_search=False)) as engines:
        seen = engines.real.sample_observations(seeds, RolloutOptions(_TRIAL_STEPS), agents)
    both = np.array([_outputs(policy.genome, seen) for policy in (plain, exact)])
    parts = action_components(plain.preprocessor.decoder)
    return all(np.array_equal(*both[:, :, part.outputs].argmax(axis=2)) for part in parts)


def _outputs(genome: Genome, sequence: np.ndarray) -> np.ndarray:
    if not genome.recurrent:
        return genome.activate(sequence)
    state = None
    outputs = np.empty((len(sequence), genome.n_outputs))
    for step, inputs in enumerate(sequence):
        outputs[step], state = genome.step(inputs, state)
    return outputs
