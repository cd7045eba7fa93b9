"""The adaptive strategy: each species learns how to draw its weights, and grows when it stalls.

One species at a time, the active one, has the generation. That is the leader, until it stalls.
The leader then grows. If it has gained nothing since its last stall, it rests while fresh species
try to beat it, for a time in proportion to its own last stretch. A generation is laid out as the
mean of each species, averaged over the latest generations, and then samples of the active one. So
a challenger is compared with the leader on the same episodes.

Where several regions own outputs, a challenger is the leader with one of them begun afresh.

When fitness stops rising, some generations hold children of the archive's most novel genomes in
place of samples. One that is fitter than any before becomes the challenger.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from neatgym.common.blas import one_blas_thread
from neatgym.config import Config
from neatgym.evolution.genome import Genome
from neatgym.evolution.initial import initial_genome, renumbered, with_memory
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.novelty import Archive, perturb
from neatgym.evolution.strategies.adaptive_species import AdaptiveSpecies
from neatgym.evolution.strategies.distribution import Draw
from neatgym.evolution.strategies.exploration import Exploration
from neatgym.evolution.strategies.feedback import Feedback
from neatgym.evolution.strategies.moments import kept_inputs
from neatgym.evolution.strategies.structure import (
    Layout,
    randomise_nodes,
    with_new_nodes,
    with_region_cleared,
)
from neatgym.network.genes import NO_REGION, Genes

FIRST_SAMPLES = 12  # for each generation, where `population.size` is "auto"
# First standard deviations, in units of `Layout.scales`. Challengers take theirs in turn: a small
# one fits fine detail, and a large one gets out of traps.
_FIRST_STEP = 0.6
_ANCESTOR_STEP = 0.2
# These two are multiplied by the size of the genome's own values.
_FOUND_STEP = 0.3
_REMINDER_STEP = 0.1
_LEFT_BEHIND = 0.5  # of a genome's gain; species that trail it by this much have missed it
_LEVEL_RATE = 0.2
_CHALLENGER_STEPS = (0.3, 1.5)
_PLAIN_CYCLE = 3  # with memory and steady fitness, one challenger in this many has hidden nodes
_CHALLENGER_NODES = 10
_INHERITED_STALLS = 0.4  # of the leader's, so that later challengers get more genomes and episodes
_SHARE = 4.0  # what challengers may spend, as a multiple of the leader's last stretch
# Under noise, a leader gains from larger generations, so each stall shrinks that share.
_SHARE_DECAY = 0.5
_LEAST_SHARE = 0.06
_YOUNG = 64  # generations; a leader that rose for longer leaves less, down to its own cost
_NEAR = 0.1  # of all that the leader has gained; a challenger within this may grow and go on
_ROOM_FOR_TWO = 4  # genomes: two means and a mirrored pair
_COMPARISONS = 10  # of the latest generations, between a challenger and the leader
_CLEAR_LEAD = 2.3  # standard errors
NOVELTY_SPECIES = -1  # in place of the id of a species


@dataclass(frozen=True)
class Adaptive:
    """The state between two generations.

    Attributes:
        species: The leader, and a challenger if there is one. The last is the active one.
        size: Genomes in the generation.
        entropy: Seeds the generation's samples.
        inputs: Typical inputs of its networks if any are known, as `kept_inputs` gives them.
        allowance: The cost that challengers may still run up. A debt carries over.
        exploration: Says when to search for novelty, from the genomes in `archive`.
        leads: Of the challenger's mean over the leader's, in the latest generations.
        waiting: A challenger that ran out of allowance before it stalled.
        mean_level: A moving average of the fitness of the better species' mean.
    """

    config: Config
    tracker: InnovationTracker
    species: tuple[AdaptiveSpecies, ...]
    size: int
    entropy: int
    inputs: np.ndarray
    archive: Archive
    exploration: Exploration = field(default_factory=Exploration)
    next_id: int = 1
    allowance: float = 0.0
    leads: tuple[float, ...] = ()
    waiting: AdaptiveSpecies | None = None
    mean_level: float = 0.0

    @classmethod
    def first(
        cls,
        config: Config,
        n_inputs: int,
        n_outputs: int,
        ancestor: Genome | None,
        rng: np.random.Generator,
    ) -> Self:
        size = config.population.size
        size = FIRST_SAMPLES + 1 if size == "auto" else size
        if ancestor is None:
            genes = initial_genome(config, n_inputs, n_outputs, size)
            randomise_nodes(genes, n_inputs + n_outputs, rng)
        else:
            genes = renumbered(ancestor.trimmed(), config)
            genes = with_memory(genes) if config.network.recurrent else genes
        tracker = InnovationTracker.starting_with(genes)
        species = AdaptiveSpecies.around(0, genes, _ANCESTOR_STEP if ancestor else _FIRST_STEP)
        inputs = np.empty((0, 0, n_inputs) if config.network.recurrent else (0, n_inputs), "f4")
        first = (species.whitened(inputs),)
        return cls(config, tracker, first, size, _entropy(rng), inputs, Archive.empty(genes))

    @property
    def n_means(self) -> int:
        """How many of the first genomes are the means of species."""
        return 1 if self.exploration.is_on else len(self.species)

    @property
    def uses_behaviours(self) -> bool:
        """Of this generation."""
        return self.config.search.novelty and (self.exploration.is_due or self.exploration.is_on)

    @property
    def uses_inputs(self) -> bool:
        """Of this generation."""
        return self.active.is_due_for_whitening and not self.exploration.is_on

    @property
    def active(self) -> AdaptiveSpecies:
        return self.species[-1]

    @property
    def all_species(self) -> tuple[AdaptiveSpecies, ...]:
        return (*self.species, self.waiting) if self.waiting else self.species

    @property
    def _modules(self) -> list[int]:
        """The regions that own outputs."""
        return [number for number, region in enumerate(self.config.regions) if region.outputs]

    @cached_property
    @one_blas_thread()
    def _draw(self) -> Draw:
        rng = np.random.default_rng(self.entropy)
        return self.active.distribution.draw(self.size - self.n_means, rng)

    @cached_property
    def _parents(self) -> np.ndarray:
        """In the archive, of the genomes that search for novelty."""
        return self.archive.parents(self.size - 1, np.random.default_rng(self.entropy))

    def _novelty_genes(self) -> Genes:
        children = self.archive.genes.take(self._parents)
        perturb(children, np.random.default_rng([self.entropy, 1]))
        return Genes.joined([self.species[0].mean_genome, children])

    @cached_property
    def genes(self) -> Genes:
        if self.exploration.is_on:
            return self._novelty_genes()
        *resting, active = self.species
        samples = active.distribution.samples(self._draw, self.size - self.n_means)
        drawn = active.layout.genomes(np.vstack((active.average, samples)))
        return Genes.joined([*(species.mean_genome for species in resting), drawn])

    @property
    def species_ids(self) -> np.ndarray:
        ids = np.full(self.size, NOVELTY_SPECIES if self.exploration.is_on else self.active.id)
        ids[0] = self.species[0].id
        return ids

    @one_blas_thread()
    def after(self, feedback: Feedback, rng: np.random.Generator) -> Self:
        """The next generation."""
        archive = self._archive_after(feedback)
        feedback = feedback.bounded()
        if self.exploration.is_on:
            return self._after_novelty(feedback, archive, rng)
        exploration = self.exploration.after_ordinary(
            feedback.fitness, feedback.cost, feedback.noisy, self.active.is_rising()
        )
        if self.uses_behaviours and feedback.behaviours is not None and len(archive):
            exploration = replace(exploration, is_on=True)
        active = self.active.after(self._draw, feedback.of_samples(self.n_means))
        inputs = self.inputs
        if feedback.inputs is not None:
            inputs = kept_inputs(inputs, feedback.inputs)
        if self.active.is_due_for_whitening and feedback.credit is None:
            active = active.whitened(inputs)
        species = *self.species[:-1], active
        best_mean = float(feedback.fitness[: self.n_means].max())
        rate = max(1 / exploration.generation, _LEVEL_RATE)
        state = replace(
            self,
            species=species,
            entropy=_entropy(rng),
            inputs=inputs,
            archive=archive,
            exploration=exploration,
            mean_level=self.mean_level + rate * (best_mean - self.mean_level),
        )
        if len(species) == 1:
            return state._after_leader(feedback, rng)
        leads = (*self.leads, float(feedback.fitness[1] - feedback.fitness[0]))[-_COMPARISONS:]
        state = replace(state, leads=leads, allowance=self.allowance - feedback.cost)
        return state._after_challenger(feedback, rng)

    def _archive_after(self, feedback: Feedback) -> Archive:
        archive = self.archive
        if self.exploration.is_on:
            archive = archive.after_breeding(self._parents)
        if feedback.behaviours is None or not self.uses_behaviours:
            return archive
        return archive.with_generation(self.genes, feedback.fitness, feedback.behaviours)

    def _after_novelty(
        self, feedback: Feedback, archive: Archive, rng: np.random.Generator
    ) -> Self:
        best = int(feedback.fitness.argmax())
        fitness = float(feedback.fitness[best])
        exploration = self.exploration.after_novelty(fitness, feedback.cost)
        state = replace(self, archive=archive, exploration=exploration, entropy=_entropy(rng))
        if not best or fitness <= self.exploration.peak:
            return state
        return state._challenged_by(self.genes.one(best), _FOUND_STEP)

    def reminded_of(self, genome: Genome, fitness: float) -> Self:
        """With a challenger around an earlier genome, if no species has come near its fitness.

        The first species is left alone until it stalls: an early lucky genome is often a local
        optimum, such as standing still, that it is about to pass.
        """
        leader = self.species[0]
        if leader.id == 0 and not leader.stalls:
            return self
        gain = fitness - self.exploration.first_level
        if not 0 < _LEFT_BEHIND * gain < fitness - self.mean_level:
            return self
        return self._challenged_by(genome.genes_under(self.config), _REMINDER_STEP)

    def _challenged_by(self, genes: Genes, step: float) -> Self:
        if self.size < _ROOM_FOR_TWO:
            return self
        found = AdaptiveSpecies.around(self.next_id, genes, step * Layout(genes).size())
        return replace(
            self,
            species=(self.species[0], found.whitened(self.inputs)),
            next_id=self.next_id + 1,
            allowance=max(self.allowance, 0) + _COMPARISONS * self.exploration.usual_cost,
            leads=(),
            waiting=None,
        )

    def _after_leader(self, feedback: Feedback, rng: np.random.Generator) -> Self:
        (leader,) = self.species
        if not leader.has_stalled(feedback.patience):
            return self
        if feedback.credit is not None:  # a weight for each observation and action can do anything
            return replace(self, species=(leader.after_stall(),))
        is_challenged = self.next_id == 1 or not leader.has_improved()
        shrinking = 1.0
        if feedback.noisy:
            by_age = max(_YOUNG / leader.age, 1 / _SHARE)
            shrinking = min(max(_SHARE_DECAY**leader.stalls, _LEAST_SHARE), by_age)
        share = is_challenged * _SHARE * shrinking
        grown = self._grown(leader, rng)
        self.tracker.forget_extinct(grown.mean_genome)
        allowance = self.allowance + share * max(len(self._modules), 1) * leader.cost
        return replace(self, species=(grown,), allowance=allowance)._with_challenger(
            feedback.noisy, rng
        )

    def _after_challenger(self, feedback: Feedback, rng: np.random.Generator) -> Self:
        leader, challenger = self.species
        if _is_clear_lead(self.leads):
            return replace(self, species=(challenger,), allowance=0.0, leads=())
        if not challenger.has_stalled(feedback.patience):
            if self.allowance < 0 and sum(self.leads) <= 0:
                return replace(self, species=(leader,), leads=(), waiting=challenger)
            return self
        if feedback.credit is not None:
            return replace(self, species=(leader,), leads=())
        is_near = -np.mean(self.leads) < _NEAR * leader.gain_at_stall()
        if is_near and challenger.stalls < leader.stalls:
            return replace(self, species=(leader, self._grown(challenger, rng)))
        return replace(self, species=(leader,), leads=())._with_challenger(feedback.noisy, rng)

    def _grown(self, species: AdaptiveSpecies, rng: np.random.Generator) -> AdaptiveSpecies:
        return species.grown(self.config, self.tracker, rng).whitened(self.inputs)

    def _with_challenger(self, noisy: bool, rng: np.random.Generator) -> Self:
        config = self.config
        if not (self.allowance > 0 and config.search.restarts and self.size >= _ROOM_FOR_TWO):
            return self
        (leader,) = self.species
        if self.waiting:
            return replace(self, species=(leader, self.waiting), waiting=None)
        modules = self._modules
        if len(modules) > 1:
            module = modules[self.next_id % len(modules)]
            genes = with_region_cleared(leader.mean_genome, module)
            regions = [module] * self._challenger_nodes(1)
        else:
            module = None
            genes, regions = self._fresh_genome(rng)
        step = _CHALLENGER_STEPS[(self.next_id - 1) % len(_CHALLENGER_STEPS)]
        may_be_plain = config.network.recurrent and module is None and not noisy
        if may_be_plain and self.next_id % _PLAIN_CYCLE:
            # Memory alone can do much, and such a species soon shows where it leads.
            regions = []
            step = _FIRST_STEP
        genes = with_new_nodes(genes, regions, config, self.tracker, rng)
        challenger = AdaptiveSpecies.around(self.next_id, genes, step, module).whitened(self.inputs)
        challenger = replace(challenger, stalls=int(_INHERITED_STALLS * leader.stalls))
        return replace(self, species=(leader, challenger), next_id=self.next_id + 1)

    def _challenger_nodes(self, n_regions: int) -> int:
        return min(_CHALLENGER_NODES // n_regions, self.config.search.max_hidden)

    def _fresh_genome(self, rng: np.random.Generator) -> tuple[Genes, list[int]]:
        """A first genome, and the region of each hidden node that a challenger adds to it."""
        config = self.config
        leader = self.species[0].mean_genome
        n_fixed = leader.n_inputs + leader.n_outputs
        genes = initial_genome(config, leader.n_inputs, leader.n_outputs, self.size)
        genes.nodes["id"][n_fixed:] = self.tracker.splits.take(len(genes.nodes) - n_fixed)
        randomise_nodes(genes, n_fixed, rng)
        if not config.regions:
            return genes, [NO_REGION] * self._challenger_nodes(1)
        count = self._challenger_nodes(len(config.regions))
        missing = [max(count - region.nodes, 0) for region in config.regions]
        return genes, np.repeat(np.arange(len(missing)), missing).tolist()


def _entropy(rng: np.random.Generator) -> int:
    return int(rng.integers(2**53))


def _is_clear_lead(leads: tuple[float, ...]) -> bool:
    count = len(leads)
    mean = sum(leads) / count
    if count < 3 or mean <= 0:
        return False
    variance = sum((lead - mean) ** 2 for lead in leads) / (count - 1)
    return mean > _CLEAR_LEAD * math.sqrt(variance / count)
