"""Picks the champion. A generation's leaders are validated against it on one list of episodes."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from neatgym.config import Config
from neatgym.evolution.genome import Genome
from neatgym.evolution.population import Population
from neatgym.network.networks import Networks
from neatgym.training.budget import Rollout
from neatgym.training.race import Leaders, RaceResult
from neatgym.training.seeds import VALIDATION, EpisodeSeeds

_MIN_EPISODES = {"classic": 8, "adaptive": 2}  # a classic generation is far larger
_VALIDATIONS_A_DOUBLING = 8  # full validations that the run can afford before they get longer
_FIRST_ROUND = 16  # candidates first play one in this many of the episodes
_DROP_OUT = 0.5  # standard errors behind the champion; validation is frequent, so it can be strict
_WORST = -1e150  # stands for a return that is not finite
_EARLIER_CONTENDERS = 4
# The adaptive leader's mean improves by small steps, which few episodes cannot show. So it gets a
# start of this many standard errors, and is validated less often as the run goes on.
_TRUST = 1.3
_GAP_GROWTH = 10  # generations that make the gap between two validations one longer
_LONGEST_GAP = 8


@dataclass(frozen=True)
class Champion:
    """The best genome so far.

    Attributes:
        returns: On the start of the validation stream.
        bias: By how much confirmation found the mean of those returns too high.
    """

    genome: Genome
    generation: int
    returns: np.ndarray
    bias: float = 0.0

    @cached_property
    def score(self) -> float:
        is_sound = len(self.returns) and self.returns.min() > _WORST
        return float(self.returns.mean()) if is_sound else math.nan


class Contender(NamedTuple):
    """A leader of a race that has not been validated."""

    genome: Genome
    generation: int
    mean: float  # in its race
    episodes: int


@dataclass(frozen=True)
class ValidationState:
    """What validation carries from one generation to the next.

    Attributes:
        budget: Steps that it may spend. Each training step earns `validation.share` of one.
        contenders: Kept for the last round: the leaders of the latest generation if there was no
            budget to validate them, and the best of earlier such generations.
    """

    champion: Champion | None = None
    budget: float = 0.0
    contenders: tuple[Contender, ...] = ()

    def without_returns(self) -> Self:
        """For when episodes have changed, so that earlier returns no longer compare."""
        champion = self.champion and Champion(
            self.champion.genome, self.champion.generation, np.empty(0)
        )
        return type(self)(champion)


def validation_episodes(config: Config, training_episodes: int) -> int:
    """Those of a full validation. They grow with the run, as the differences shrink."""
    settings = config.validation
    fewest = _MIN_EPISODES[config.search.strategy]
    affordable = training_episodes * settings.share / _VALIDATIONS_A_DOUBLING
    return min(2 ** int(math.log2(max(affordable, fewest))), settings.max_episodes)


class Validator:
    """Plays networks on the validation stream, and counts the steps."""

    def __init__(self, rollout: Rollout, seeds: EpisodeSeeds) -> None:
        self._rollout = rollout
        self._seeds = seeds
        self.steps = 0

    def extend(self, networks: Networks, returns: np.ndarray, count: int) -> np.ndarray:
        """The networks' returns (size, known), followed by more up to `count`."""
        known = returns.shape[1]
        if count <= known:
            return returns
        played = self._rollout(networks, self._seeds.take(VALIDATION, known, count - known))
        self.steps += played.steps
        return np.hstack((returns, np.where(np.isfinite(played.returns), played.returns, _WORST)))

    def extend_champion(self, champion: Champion, count: int) -> Champion:
        returns = self.extend(champion.genome.network, champion.returns[None], count)
        return replace(champion, returns=returns[0])


def contenders_among(leaders: Leaders, population: Population, count: int) -> list[Contender]:
    genomes = population.genomes
    return [
        Contender(genomes[index], population.generation + 1, float(mean), leaders.episodes)
        for index, mean in zip(leaders.indices[:count], leaders.means)
        if math.isfinite(mean)
    ]


def validate(
    state: ValidationState,
    population: Population,
    race: RaceResult,
    validator: Validator,
    episodes: int,
    deterministic: bool = False,
) -> ValidationState:
    """The champion after this generation. A full validation takes `episodes`."""
    settings = population.config.validation
    budget = state.budget + settings.share * race.steps
    champion = state.champion
    by_mean = sorted(state.contenders, key=lambda contender: -contender.mean)
    contenders = by_mean[:_EARLIER_CONTENDERS]
    gap = min(1 + population.generation // _GAP_GROWTH, _LONGEST_GAP)
    is_resting = population.adaptive and not deterministic and population.generation % gap
    if champion is not None and len(champion.returns) and (budget <= 0 or is_resting):
        contenders += contenders_among(race.leaders, population, settings.candidates)
        return ValidationState(champion, budget, tuple(contenders))

    leaders = iter(race.leaders.indices)
    if champion is not None:
        champion = validator.extend_champion(champion, episodes)
        if population.adaptive and deterministic:  # the race has played that very episode
            best = np.argsort(-race.leaders.means[: settings.candidates], kind="stable")[:1]
            leaders = iter(
                race.leaders.indices[best[~(race.leaders.means[best] <= champion.score)]]
            )
        networks = population.ask()
        own = champion.genome.network.code
        leaders = (index for index in leaders if not np.array_equal(networks.program(index), own))
    candidates = np.array(list(itertools.islice(leaders, settings.candidates)), np.int64)
    champion = _challenge(champion, population, candidates, validator, episodes)
    hopeful = (contender for contender in contenders if not contender.mean <= champion.score)
    return ValidationState(champion, budget - validator.steps, tuple(hopeful))


def _challenge(
    champion: Champion | None,
    population: Population,
    candidates: np.ndarray,
    validator: Validator,
    episodes: int,
) -> Champion:
    """Successive halving: the better half of the candidates goes on to twice the episodes."""
    returns = np.empty((len(candidates), 0))
    fewest = _MIN_EPISODES[population.config.search.strategy]
    count = min(episodes, max(fewest // 2, 2, episodes // _FIRST_ROUND))
    while len(candidates):
        returns = validator.extend(population.ask().take(candidates), returns, count)
        leads = returns if champion is None else returns - champion.returns[:count] + champion.bias
        means = leads.mean(axis=1)
        spreads = leads.std(axis=1)
        trusted = (candidates == 0) & (population.adaptive is not None)
        if champion is not None:
            means[trusted] += _TRUST * spreads[trusted] / math.sqrt(count)
        order = np.argsort(-means, kind="stable")
        if count == episodes:
            best = population.genomes[candidates[order[0]]]
            if champion is None or _wins(best, means[order[0]], champion, trusted[order[0]]):
                return Champion(best.trimmed(), population.generation + 1, returns[order[0]])
            break
        order = order[: math.ceil(len(order) / 2)]
        if champion is not None:
            upper = means + _DROP_OUT * spreads / math.sqrt(count)
            order = order[upper[order] >= 0]
        candidates = candidates[order]
        returns = returns[order]
        count = min(2 * count, episodes)
    assert champion is not None
    return champion


def _wins(genome: Genome, lead: float, champion: Champion, is_trusted: bool) -> bool:
    """A tie goes to the smaller network, and then to a trusted one."""
    return lead > 0 or (lead == 0 and sum(genome.size) < sum(champion.genome.size) + is_trusted)
