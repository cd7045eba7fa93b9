"""An archive of genomes that behave in different ways, from which to search for new behaviours.

It keeps the genomes that lie furthest from any better one, as dominated novelty search does
(Bahlous-Boldi et al., 2025), so it spreads evenly over all that has been reached. Each entry counts
the genomes that ended up near it. One that few have reached is novel, and is a likely parent.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neatgym.errors import InputError
from neatgym.network.genes import Genes

MOST_ENTRIES = 256
_FEWEST_ENTRIES = 16
_MOST_NUMBERS = 400_000  # of all entries' genes and behaviours
_MOST_NEWCOMERS = 512  # of one generation
_LARGEST_BEHAVIOUR = 1e30
_NEIGHBOURS = 5
_SAME = 1e-10  # a squared distance that is only rounding

_VISITS_POWER = 4.0
_PARENT_VISITS = 0.1  # what each child adds to its parent, so that one that leads nowhere fades
_STEPS = 0.5, 3.0  # a child's is log-uniform between these, times the size of its parent's weights
_SHARES = 0.1, 1.0  # of its values that change, likewise
# A child's weights are scaled down to its parent's size, or the usual one, times a random factor.
_USUAL_SIZE = 4.0
_LARGEST_SIZE = 1000.0
_SIZE_SPREAD = 0.25  # the standard deviation of the factor's logarithm


@dataclass(frozen=True)
class Archive:
    """Its entries, the fittest first.

    Attributes:
        behaviours: float32 (entries, k), as they were told.
        fitness: float64 (entries,).
        visits: float64 (entries,): how many genomes behaved much like each.
    """

    genes: Genes
    behaviours: np.ndarray
    fitness: np.ndarray
    visits: np.ndarray

    @classmethod
    def empty(cls, like: Genes) -> Self:
        return cls(like.take([]), np.empty((0, 0), np.float32), np.empty(0), np.empty(0))

    def __len__(self) -> int:
        return len(self.fitness)

    def with_generation(self, genes: Genes, fitness: np.ndarray, behaviours: np.ndarray) -> Self:
        """After these genomes were scored. Those with a number that is not finite are left out."""
        self._require_same_length(behaviours)
        new = np.flatnonzero(np.isfinite(fitness) & _is_sound(behaviours))
        new = new[:: len(new) // _MOST_NEWCOMERS + 1]
        if not len(new):
            return self
        # Newcomers come first and so win ties, which lets genomes drift across a plateau.
        fitness = np.append(fitness[new], self.fitness)
        order = np.argsort(-fitness, kind="stable")
        old = self.behaviours.reshape(len(self), behaviours.shape[1])
        behaviours = np.vstack((behaviours[new], old), dtype=np.float32)[order]
        visits = np.append(np.ones(len(new)), self.visits)[order]
        genes = Genes.joined([genes.take(new), self.genes])

        distances = _squared_distances(behaviours, behaviours)
        to_better = np.where(np.tri(len(order), k=-1, dtype=bool), distances, np.inf).min(axis=1)
        numbers = (len(genes.nodes) + len(genes.connections)) // genes.size + behaviours.shape[1]
        room = np.clip(_MOST_NUMBERS // numbers, _FEWEST_ENTRIES, MOST_ENTRIES)
        kept = np.sort(np.argsort(-to_better, kind="stable")[:room])
        kept = kept[to_better[kept] > _SAME]
        nearest = distances[:, kept].argmin(axis=1)
        return type(self)(
            genes=genes.take(order[kept]),
            behaviours=behaviours[kept],
            fitness=fitness[order[kept]],
            visits=np.bincount(nearest, visits, len(kept)),
        )

    def _require_same_length(self, behaviours: np.ndarray) -> None:
        if len(self) and behaviours.shape[1] != self.behaviours.shape[1]:
            raise InputError(
                f"A behaviour has {behaviours.shape[1]} numbers, "
                f"but earlier ones had {self.behaviours.shape[1]}."
            )

    def novelty(self) -> np.ndarray:
        """Of each entry: high if its neighbours are far, and few genomes came near it."""
        distances = np.sort(_squared_distances(self.behaviours, self.behaviours), axis=1)
        sparseness = np.sqrt(distances[:, : _NEIGHBOURS + 1].clip(_SAME)).mean(axis=1)
        return sparseness / self.visits.clip(1) ** _VISITS_POWER

    def novelty_of(self, behaviours: np.ndarray) -> np.ndarray:
        """That of each one's nearest entry, or 0 if it has a number that is not finite."""
        is_sound = _is_sound(behaviours)
        distances = _squared_distances(np.where(is_sound[:, None], behaviours, 0), self.behaviours)
        return is_sound * self.novelty()[distances.argmin(axis=1)]

    def parents(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Entries drawn in proportion to their novelty."""
        novelty = self.novelty()
        return rng.choice(len(self), count, p=novelty / novelty.sum())

    def after_breeding(self, parents: np.ndarray) -> Self:
        children = np.bincount(parents, minlength=len(self))
        return replace(self, visits=self.visits + _PARENT_VISITS * children)


def _is_sound(behaviours: np.ndarray) -> np.ndarray:
    return (np.abs(behaviours) <= _LARGEST_BEHAVIOUR).all(axis=1)


def _squared_distances(behaviours: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each row to each of `others`, with a column in units of its range among those."""
    lowest = others.min(axis=0).astype(float)
    ranges = others.max(axis=0) - lowest
    ranges[ranges == 0] = np.inf
    first = (behaviours - lowest) / ranges
    second = (others - lowest) / ranges
    return (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T


def perturb(genes: Genes, rng: np.random.Generator) -> None:
    """Add noise to weights and biases, in place. Each genome has its own step and share."""
    weights = genes.connections["weight"]
    computed = np.flatnonzero(genes.nodes["id"] >= genes.n_inputs)
    summed_by = np.append(genes.connection_ends()[1], computed)
    owner = np.repeat(np.arange(genes.size), np.diff(genes.node_start))[summed_by]
    units = 1 / np.sqrt(np.bincount(summed_by)[summed_by])
    values = np.append(weights, genes.nodes["bias"][computed]) / units

    def sizes_of(numbers: np.ndarray) -> np.ndarray:
        return np.sqrt(np.bincount(owner, numbers**2) / np.bincount(owner))

    def log_uniform(low: float, high: float) -> np.ndarray:
        return np.exp(rng.uniform(np.log(low), np.log(high), genes.size))

    sizes = sizes_of(values)
    steps = sizes.clip(1) * log_uniform(*_STEPS)
    changes = rng.random(len(values)) < log_uniform(*_SHARES)[owner]
    values += changes * steps[owner] * rng.standard_normal(len(values))
    # Without this, each generation of descendants would have larger weights than the last.
    limits = sizes.clip(_USUAL_SIZE, _LARGEST_SIZE) * rng.lognormal(0, _SIZE_SPREAD, genes.size)
    values *= units / (sizes_of(values) / limits).clip(1)[owner]
    weights[:] = values[: len(weights)]
    genes.nodes["bias"][computed] = values[len(weights) :]
