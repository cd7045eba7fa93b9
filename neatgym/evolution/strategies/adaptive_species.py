"""A species of the adaptive strategy: one structure, a distribution of values, and its progress."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from neatgym.config import Config
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.strategies.distribution import Distribution, Draw
from neatgym.evolution.strategies.feedback import Feedback
from neatgym.evolution.strategies.moments import SourceMoments
from neatgym.evolution.strategies.structure import (
    Layout,
    hidden_regions,
    with_new_nodes,
    without_idle_genes,
)
from neatgym.network.genes import NO_REGION, Genes

# A stall is judged over a window of generations, which is longer for more values.
_WINDOW = 5.0
_WINDOW_A_VALUE = 0.6
_MOST_VALUES = 200
_LATELY = 8  # generations
_CLEAR_GAIN = 0.3  # standard errors, from the first half of the window to the second
_WORTHWHILE_GAIN = 0.01  # of all that the species has gained

# Noise lets values wander outwards, until samples no longer differ. So in each generation they
# lose a share, which is less for hidden nodes, after each stall, and for values that vary little.
_NOISY_DECAY = 0.013
_STEADY_DECAY = 0.004
_HIDDEN_DECAY = 0.2
_DECAY_STALL = 0.3
_USUAL_STEP = 0.5
_DECAY_STEP_POWER = 0.65

# Whitening is damped most while a species is young, when the strongest directions give the most.
_FIRST_DAMPING = 0.9
_LAST_DAMPING = 0.02
_DAMPING_AGE = 22.0
_DAMPING_POWER = 1.4
_WHITENING_GAP = 0.25  # of its age, at most

# The average reaches further back as a species ages.
_AVERAGE_AGE = 20.0
_AVERAGE_RATE = 0.08  # at least

_FEWEST_NEW_NODES = 3
_IDLE = 0.25  # standard deviations: weights nearer to 0 than this do nothing but add noise
_STALL_STEP = 0.6  # of the old values' standard deviations, after growth
# Standard deviations, in units of `Layout.scales`
_HELD_STEP = 0.01  # outside the region that a challenger begins afresh
_OLD_VALUE_STEP = 0.03  # at least, after growth
_NEW_INPUT_STEP = 0.5
_NEW_OUTPUT_STEP = 0.06  # times the size of the old values


@dataclass(frozen=True)
class AdaptiveSpecies:
    """A generation's level is the mean fitness of the better half of its samples.

    Attributes:
        average: A moving average of the distribution's mean, which noise moves less.
        age: Its generations so far.
        levels: Of the latest generations since the last stall.
        first_level: Of its first generation; None before that.
        stall_level: Where it stalled last; None before that.
        cost: Of its generations since the last stall.
    """

    id: int
    layout: Layout
    distribution: Distribution
    average: np.ndarray
    age: int = 0
    stalls: int = 0
    levels: tuple[float, ...] = ()
    first_level: float | None = None
    stall_level: float | None = None
    cost: float = 0.0

    @classmethod
    def around(cls, species_id: int, genes: Genes, step: float, region: int | None = None) -> Self:
        """A new species. Given a region, it varies little else."""
        layout = Layout(genes)
        steps = step if region is None else np.where(layout.regions == region, step, _HELD_STEP)
        distribution = Distribution.around(layout.values(), steps * layout.scales)
        return cls(species_id, layout, distribution, distribution.mean)

    @cached_property
    def mean_genome(self) -> Genes:
        return self.layout.genomes(self.distribution.mean[None])

    @property
    def is_due_for_whitening(self) -> bool:
        """After this generation. The gaps grow with its age."""
        gap = 2 ** int(math.log2(2 + _WHITENING_GAP * self.age))
        return self.age % gap == 0

    def whitened(self, inputs: np.ndarray) -> Self:
        """For these typical inputs, and for its hidden nodes as they are now."""
        damping = _LAST_DAMPING + _FIRST_DAMPING / (1 + self.age / _DAMPING_AGE) ** _DAMPING_POWER
        moments = SourceMoments(self.layout, self.mean_genome, inputs, self.distribution.path.shape)
        matrix = moments.whitening(damping)
        return replace(self, distribution=replace(self.distribution, whitening=matrix))

    def after(
        self,
        draw: Draw,
        feedback: Feedback,
    ) -> Self:
        """After the samples of `draw` got this feedback."""
        level = float(np.sort(feedback.fitness)[len(feedback.fitness) // 2 :].mean())
        if feedback.credit is None:
            distribution = self.distribution.updated(
                draw, feedback.rank, self._decay(feedback.noisy)
            )
        else:
            sources = self.layout.sources
            reads_input = (sources >= 0) & (sources < feedback.credit.shape[1])
            credit = feedback.credit[:, sources * reads_input] * reads_input
            distribution = self.distribution.credited(draw, credit)
        rate = max(1 / (1 + self.age / _AVERAGE_AGE), _AVERAGE_RATE)
        return replace(
            self,
            distribution=distribution,
            average=self.average + rate * (distribution.mean - self.average),
            age=self.age + 1,
            levels=(*self.levels, level)[-2 * self._half_window(feedback.patience) :],
            first_level=level if self.first_level is None else self.first_level,
            cost=self.cost + feedback.cost,
        )

    def _decay(self, noisy: bool) -> np.ndarray:
        rate = (_NOISY_DECAY if noisy else _STEADY_DECAY) * _DECAY_STALL**self.stalls
        steps = self.distribution.deviations / (_USUAL_STEP * self.layout.scales)
        return (
            np.where(self.layout.is_hidden, _HIDDEN_DECAY * rate, rate) * steps**_DECAY_STEP_POWER
        )

    def _half_window(self, patience: float) -> int:
        window = _WINDOW + _WINDOW_A_VALUE * min(len(self.distribution.mean), _MOST_VALUES)
        return math.ceil(patience * window / 2)

    def _level(self) -> float:
        latest = self.levels[len(self.levels) // 2 :]
        return sum(latest) / len(latest)

    def _worthwhile_gain(self) -> float:
        return _WORTHWHILE_GAIN * abs(self._level() - (self.first_level or 0.0))

    def has_stalled(self, patience: float) -> bool:
        half = self._half_window(patience)
        if len(self.levels) < 2 * half:
            return False
        changes = np.diff(self.levels)
        standard_error = math.sqrt(changes @ changes / len(changes) / half)
        gain = self._level() - sum(self.levels[:half]) / half
        return gain <= max(
            _CLEAR_GAIN * standard_error, self._worthwhile_gain() / (1 + self.stalls)
        )

    def is_rising(self) -> bool:
        """Over its last few generations."""
        earlier = self.levels[-2 * _LATELY : -_LATELY]
        if not earlier:
            return False
        return max(self.levels[-_LATELY:]) > max(earlier) + self._worthwhile_gain()

    def has_improved(self) -> bool:
        """Since an earlier stall, if there was one."""
        if self.stall_level is None:
            return True
        return self._level() > self.stall_level + self._worthwhile_gain()

    def gain_at_stall(self) -> float:
        """From its first generation to where it stalled last."""
        return abs((self.stall_level or 0.0) - (self.first_level or 0.0))

    def after_stall(self) -> Self:
        return replace(self, stalls=self.stalls + 1, levels=(), stall_level=self._level(), cost=0.0)

    def grown(self, config: Config, tracker: InnovationTracker, rng: np.random.Generator) -> Self:
        """After a stall: idle genes go, and the number of hidden nodes doubles."""
        old = self.distribution
        noise = self.layout.genomes(_IDLE * old.deviations[None])
        genes = without_idle_genes(self.mean_genome, noise)
        genes = with_new_nodes(genes, _regions_to_grow(genes, config), config, tracker, rng)
        layout = Layout(genes)
        mean = layout.values()

        by_key = np.argsort(self.layout.keys)
        found = np.searchsorted(self.layout.keys, layout.keys, sorter=by_key)
        places = by_key[np.minimum(found, len(by_key) - 1)]
        is_old = self.layout.keys[places] == layout.keys
        size = self.layout.size(old.mean)
        new_steps = np.where(mean == 0, _NEW_OUTPUT_STEP * size, _NEW_INPUT_STEP)
        old_steps = np.maximum(
            _STALL_STEP * old.deviations[places] / layout.scales, _OLD_VALUE_STEP
        )
        deviations = np.where(is_old, old_steps, new_steps) * layout.scales
        return replace(
            self.after_stall(),
            layout=layout,
            distribution=old.remapped(np.where(is_old, places, -1), mean, deviations),
            average=mean,
        )


def _regions_to_grow(genes: Genes, config: Config) -> list[int]:
    """The region of each new node."""
    regions: list[int] = []
    for region in range(len(config.regions)) if config.regions else [NO_REGION]:
        present = int((hidden_regions(genes) == region).sum())
        room = config.search.max_hidden - present
        regions += [region] * min(max(present, _FEWEST_NEW_NODES), room)
    return regions
