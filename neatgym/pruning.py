"""Removes the connections that a champion can do without."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from neatgym.config import EnvSettings
from neatgym.environment.factory import EnvLike
from neatgym.errors import whole_number
from neatgym.evolution.genome import Genome
from neatgym.policy.evaluation import env_for
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike, as_policy
from neatgym.rollout.engine import core_count
from neatgym.rollout.engines import choose, make_engines
from neatgym.training.seeds import VALIDATION, EpisodeSeeds

_FIRST_LOOK = 64  # episodes; enough to see that most connections are needed


def _folded(genome: Genome) -> Genome:
    """Nodes that no input reaches have one value, which moves into their readers' biases."""
    genes, constant = genome.genes.one(0), np.zeros(len(genome.genes.nodes), bool)
    for unit in genome.network.units(0):
        constant[unit.node] = constant[unit.sources].all()
    values = genome.network.activate(np.zeros((1, genome.n_inputs)), all_nodes=True)[0, 0]
    needless = genes.connections["enabled"] & constant[genes.connections["source"]]
    connections = genes.connections[needless]
    np.add.at(
        genes.nodes["bias"],
        connections["target"],
        connections["weight"] * values[connections["source"]],
    )
    genes.connections["enabled"][needless] = False
    return Genome(genes, genome.regions)


def prune(
    policy: PolicyLike,
    env: EnvLike | None = None,
    episodes: int = 1000,
    env_kwargs: Mapping[str, Any] | None = None,
) -> NeatPolicy:
    """An untested copy without each connection whose loss does not lower the mean return.

    The weakest connections are tried first, more at a time while they prove needless. All trials
    use the same episodes, on the compiled engine where there is one. Nodes whose value never
    changes become biases.
    """
    champion = as_policy(policy)
    facts = env_for(champion, env, env_kwargs)
    twin = choose(facts, "auto", None)[0]
    engine = make_engines(facts, twin, EnvSettings(), core_count(), None, lambda: None)[0]
    seeds = EpisodeSeeds(2**61).take(VALIDATION, 0, whole_number("episodes", episodes, 1))

    def returns(genome: Genome, chosen: np.ndarray) -> np.ndarray:
        return engine.play(champion.preprocessor, genome.network, chosen).returns[0]

    def harmless(trial: Genome) -> bool:
        first, rest = returns(trial, seeds[:_FIRST_LOOK]), seeds[_FIRST_LOOK:]
        gain = first - before[:_FIRST_LOOK]
        if gain.mean() + 3 * gain.std() / len(gain) ** 0.5 < 0:
            return False
        return np.append(first, returns(trial, rest) if len(rest) else []).mean() >= before.mean()

    genome, block = champion.genome, 1
    untried = np.argsort(np.abs(genome.genes.connections["weight"]))
    with contextlib.closing(engine):
        before = returns(genome, seeds)
        while len(untried):
            trial = Genome(genome.genes.one(0), genome.regions)
            trial.genes.connections["enabled"][untried[:block]] = False
            if trial.size == genome.size or harmless(trial):
                genome, untried, block = trial, untried[block:], 2 * block
            elif block > 1:
                block //= 2
            else:
                untried = untried[1:]
    genome = _folded(genome).trimmed()
    return NeatPolicy(genome, champion.preprocessor, champion.env, None, champion.origin)
