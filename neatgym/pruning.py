"""Removes the connections that a champion can do without."""

import contextlib
from collections.abc import Callable

import numpy as np

from neatgym.compiler.lanes import CompiledCodeError
from neatgym.environment.factory import Arguments, EnvLike
from neatgym.environment.step_limit import UNLIMITED
from neatgym.errors import whole_number
from neatgym.evolution.genome import Genome, fold_constant_nodes
from neatgym.policy.evaluation import environment_for
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike, as_policy
from neatgym.rollout.engine import Agents, RolloutOptions
from neatgym.rollout.engines import open_engines
from neatgym.training.seeds import VALIDATION, EpisodeSeeds

_FIRST_LOOK = 64  # episodes; enough to see that most connections are needed
_CLEAR_LOSS = 3.0  # standard errors
_SEEDS = EpisodeSeeds(2**61)  # of no run that anybody starts

Rollout = Callable[[Genome, np.ndarray], np.ndarray]  # a genome's returns on some seeds


def prune(
    policy: PolicyLike,
    env: EnvLike | None = None,
    episodes: int = 1000,
    env_kwargs: Arguments | None = None,
) -> NeatPolicy:
    """Drop each connection whose loss does not lower the mean return.

    The weakest connections are tried first, more at a time while they prove needless. All trials
    use the same episodes, on the compiled engine where there is one. Nodes whose value never
    changes become biases.

    Args:
        policy: A NeatPolicy, a champion file or a run's folder.
        env: As for `evaluate`. The champion's own if None.
        episodes: Of each trial.
        env_kwargs: Passed to the environment.

    Returns:
        An untested copy.

    Raises:
        InputError: The environment cannot be made or does not fit.
        RunError: The environment raised.
    """
    champion = as_policy(policy)
    seeds = _SEEDS.take(VALIDATION, 0, whole_number("episodes", episodes, 1))
    with contextlib.closing(open_engines(environment_for(champion, env, env_kwargs))) as engines:

        def rollout(genome: Genome, chosen: np.ndarray) -> np.ndarray:
            agents = Agents(champion.preprocessor, genome.network)
            return engines.rollout(
                engines.search, agents, chosen, RolloutOptions(UNLIMITED)
            ).returns[0]

        if engines.real.habits.deterministic:
            sample = rollout(champion.genome, seeds[:_FIRST_LOOK])
            seeds = seeds[:1] if np.ptp(sample) == 0 else seeds
        try:
            genome = _drop_connections(champion.genome, rollout, seeds)
        except CompiledCodeError:
            engines.leave_model()
            genome = _drop_connections(champion.genome, rollout, seeds)
    genome = fold_constant_nodes(genome).trimmed()
    return NeatPolicy(genome, champion.preprocessor, champion.env, None, champion.origin)


def _drop_connections(genome: Genome, rollout: Rollout, seeds: np.ndarray) -> Genome:
    before = rollout(genome, seeds)
    untried = np.argsort(np.abs(genome.genes.connections["weight"]))
    at_once = 1
    while len(untried):
        trial = Genome(genome.genes.one(0), genome.regions)
        trial.genes.connections["enabled"][untried[:at_once]] = False
        if trial.size == genome.size or _is_no_worse(trial, before, rollout, seeds):
            genome = trial
            untried = untried[at_once:]
            at_once *= 2
        elif at_once > 1:
            at_once //= 2
        else:
            untried = untried[1:]
    return genome


def _is_no_worse(trial: Genome, before: np.ndarray, rollout: Rollout, seeds: np.ndarray) -> bool:
    returns = rollout(trial, seeds[:_FIRST_LOOK])
    gain = returns - before[:_FIRST_LOOK]
    if gain.mean() + _CLEAR_LOSS * gain.std() / len(gain) ** 0.5 < 0:
        return False
    if len(seeds) > _FIRST_LOOK:
        returns = np.append(returns, rollout(trial, seeds[_FIRST_LOOK:]))
    return returns.mean() >= before.mean()
