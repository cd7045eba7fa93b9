"""Picks the champion. A generation's leaders challenge it on one fixed list of episodes."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from neatgym.config import Config
from neatgym.evolution.genome import Genome
from neatgym.evolution.population import Population
from neatgym.network.networks import Networks
from neatgym.training.race import Play
from neatgym.training.seeds import VALIDATION, EpisodeSeeds
from neatgym.training.standing import Standing

_FEWEST = 8
_VALIDATIONS_A_DOUBLING = 8  # full validations that the run can afford before they get longer
_WORST = -1e150  # stands for a return that is not finite


class Holder(NamedTuple):
    """The champion, and its returns on the start of the validation stream."""

    genome: Genome
    returns: np.ndarray

    @property
    def score(self) -> float:
        return float(self.returns.mean()) if self.returns.min() > _WORST else math.nan


def depth(config: Config, standing: Standing) -> int:
    """Episodes in a full validation. They grow with the run, as the differences shrink."""
    if config.env.deterministic:
        return 1
    affordable = standing.training_episodes * config.validation.share / _VALIDATIONS_A_DOUBLING
    return min(2 ** int(math.log2(max(affordable, _FEWEST))), config.validation.max_episodes)


def challenge(
    holder: Holder | None,
    population: Population,
    leaders: np.ndarray,
    play: Play,
    seeds: EpisodeSeeds,
    standing: Standing,
) -> Holder:
    """The champion after this generation. Updates `standing`."""

    def extended(networks: Networks, returns: np.ndarray, count: int) -> np.ndarray:
        known = returns.shape[1]
        if count <= known:
            return returns
        played = play(networks, seeds.take(VALIDATION, known, count - known))
        standing.env_steps += (steps := int(played.lengths.sum()))
        standing.credit -= steps
        return np.hstack((returns, np.where(np.isfinite(played.returns), played.returns, _WORST)))

    config, networks = population.config, population.ask()
    full = depth(config, standing)
    if holder is not None:
        if standing.credit <= 0 and len(holder.returns):
            return holder
        title = holder.genome.network
        holder = Holder(holder.genome, extended(title, holder.returns[None], full)[0])
        others = (at for at in leaders if not np.array_equal(networks.program(at), title.code))
        leaders = np.array(list(islice(others, config.validation.candidates)), np.int64)
    runners = leaders[: config.validation.candidates]
    returns, count = np.empty((len(runners), 0)), min(full, max(_FEWEST // 2, full // 16))
    while len(runners):
        returns = extended(networks.take(runners), returns, count)
        lead = returns if holder is None else returns - holder.returns[:count] + standing.discount
        means = lead.mean(axis=1)
        order = np.argsort(-means, kind="stable")
        if count == full:
            rival = population.genomes[runners[order[0]]]
            tied = holder and means[order[0]] == 0 and sum(rival.size) < sum(holder.genome.size)
            if holder is not None and means[order[0]] <= 0 and not tied:
                break
            standing.champion_generation = population.generation + 1
            standing.discount, standing.tried_with, standing.confirmed = 0.0, 0, None
            return Holder(rival.trimmed(), returns[order[0]])
        order = order[: math.ceil(len(order) / 2)]
        if holder is not None:  # those who trail by more than their luck explains drop out
            order = order[(means + 0.5 * lead.std(axis=1) / math.sqrt(count))[order] >= 0]
        runners, returns, count = runners[order], returns[order], min(2 * count, full)
    assert holder is not None
    return holder
