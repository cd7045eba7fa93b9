"""Sorts genomes into species by their compatibility distance."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from neatgym.config import SpeciesSettings
from neatgym.evolution.operators.genome_view import GenomeView, genome_at, key_at
from neatgym.native.jit import helper, kernel
from neatgym.network.genes import Genes

SPECIES = np.dtype(
    [
        ("id", "i8"),
        ("stagnation", "i8"),  # generations since `best_fitness` rose
        ("smoothed_fitness", "f8"),  # a moving average of its best member's; NaN while it is new
        ("best_fitness", "f8"),  # the highest smoothed fitness so far
    ]
)

# How an adaptive threshold moves towards the target number of species.
_FIRST_THRESHOLD = 1e6  # puts the first generation in one species, whose distances set the next
_SPLIT_QUANTILE = 0.9  # with too few species, the farthest tenth of the genomes fall outside
_MIN_THRESHOLD = 1e-9  # identical genomes stay together
_RAISE_FACTOR = 1.05  # with too many, it clears the largest distance by a margin for mutation
_MIN_MEAN_SIZE = 4  # a small population aims at fewer species, so that members have mates

# The columns of `_assign`'s scratch array, which has a row for each species.
_REPRESENTATIVE = 0
_NEWEST_INNOVATION = 1


class _Coefficients(NamedTuple):
    """Of the compatibility distance, as in `SpeciesSettings`."""

    excess: float
    disjoint: float
    weight: float
    small_genome: int


@helper
def _newest_innovation(genome: GenomeView) -> int:
    newest = -1
    for index in range(genome.n_connections):
        newest = max(newest, genome.connections[index].innovation)
    return newest


@helper
def _distance(a: GenomeView, b: GenomeView, excess_above: int, c: _Coefficients) -> float:
    """Equation 1 of the NEAT paper. An unmatched gene numbered above `excess_above` is excess."""
    i = 0
    j = 0
    n_matching = 0
    n_excess = 0
    weight_difference = 0.0
    while i < a.n_connections or j < b.n_connections:
        gene_a = a.connections[i]
        gene_b = b.connections[j]
        if i < a.n_connections and j < b.n_connections and gene_a.innovation == gene_b.innovation:
            weight_difference += abs(gene_a.weight - gene_b.weight)
            n_matching += 1
            i += 1
            j += 1
        elif key_at(a, i) < key_at(b, j):
            if gene_a.innovation > excess_above:
                n_excess += 1
            i += 1
        else:
            if gene_b.innovation > excess_above:
                n_excess += 1
            j += 1
    n_disjoint = a.n_connections + b.n_connections - 2 * n_matching - n_excess
    longest = max(a.n_connections, b.n_connections, 1)
    normaliser = 1 if longest < c.small_genome else longest
    structure = (c.excess * n_excess + c.disjoint * n_disjoint) / normaliser
    return structure + c.weight * weight_difference / max(n_matching, 1)


@kernel
def _assign(
    genes: Genes,
    representatives: Genes,
    coefficients: _Coefficients,
    threshold: float,
    first_fit: bool,
    scratch: np.ndarray,
    member_of: np.ndarray,
    distances: np.ndarray,
) -> int:
    """Put each genome in the nearest species within the threshold, or in a new one.

    Args:
        genes: The genomes to sort.
        representatives: One genome for each existing species.
        coefficients: Of the distance.
        threshold: A genome this far from every species starts a new one, and represents it.
        first_fit: Take the first species within the threshold, not the nearest.
        scratch: int64 (most species, 2). Once it is full, a genome joins the nearest species.
        member_of: int64 (size,), filled with each genome's species.
        distances: float64 (size,), filled with each genome's distance from its representative.

    Returns:
        The number of species, old and new.
    """
    n_old = len(representatives.node_start) - 1
    n_species = n_old
    for species in range(n_old):
        other = genome_at(representatives, species)
        scratch[species, _NEWEST_INNOVATION] = _newest_innovation(other)
    for index in range(len(member_of)):
        genome = genome_at(genes, index)
        newest = _newest_innovation(genome)
        nearest = np.inf
        for species in range(n_species):
            if species < n_old:
                other = genome_at(representatives, species)
            else:
                other = genome_at(genes, scratch[species, _REPRESENTATIVE])
            excess_above = min(newest, scratch[species, _NEWEST_INNOVATION])
            distance = _distance(genome, other, excess_above, coefficients)
            if distance < nearest:
                nearest = distance
                member_of[index] = species
            if first_fit and distance < threshold:
                break
        if nearest >= threshold and n_species < len(scratch):
            scratch[n_species, _REPRESENTATIVE] = index
            scratch[n_species, _NEWEST_INNOVATION] = newest
            member_of[index] = n_species
            nearest = 0.0
            n_species += 1
        distances[index] = nearest
    return n_species


def _next_threshold(threshold: float, distances: np.ndarray, n_species: int, target: int) -> float:
    if n_species < target:
        quantile = np.sort(distances)[int(_SPLIT_QUANTILE * len(distances))]
        return max(float(quantile), _MIN_THRESHOLD)
    if n_species > target:
        return max(threshold, float(distances.max())) * _RAISE_FACTOR
    return threshold


@dataclass
class Species:
    """The species of one generation, oldest first."""

    table: np.ndarray  # SPECIES (n_species,)
    member_of: np.ndarray  # int64 (population,): each genome's row of the table
    threshold: float  # for the next generation, if it adapts
    next_id: int

    @classmethod
    def empty(cls) -> Self:
        """No species, as before the first generation."""
        return cls(np.empty(0, SPECIES), np.empty(0, np.int64), _FIRST_THRESHOLD, next_id=0)

    def speciate(
        self, genes: Genes, representatives: Genes, settings: SpeciesSettings
    ) -> "Species":
        """Sort the next generation into these species and new ones.

        Args:
            genes: The next generation.
            representatives: One genome for each row of `table`.
            settings: The [species] section.

        Returns:
            The species of that generation. Those left without members are dropped.
        """
        adaptive = settings.threshold == "auto"
        target = min(settings.target, max(1, genes.size // _MIN_MEAN_SIZE))
        if adaptive:
            threshold = self.threshold
            # A lowered threshold may overshoot the target, by a quarter at most.
            most_species = max(target + target // 4, len(self.table))
        else:
            threshold = float(settings.threshold)
            most_species = genes.size + len(self.table)
        # Under a fixed threshold the first species that fits will do, as in the paper. Under an
        # adaptive one, the oldest species would then take every genome whenever it rose.
        first_fit = not adaptive
        coefficients = _Coefficients(
            settings.excess, settings.disjoint, settings.weight, settings.small_genome
        )
        scratch = np.empty((most_species, 2), np.int64)
        member_of = np.zeros(genes.size, np.int64)
        distances = np.empty(genes.size)
        n_species = _assign(
            genes,
            representatives,
            coefficients,
            threshold,
            first_fit,
            scratch,
            member_of,
            distances,
        )

        has_members = np.bincount(member_of, minlength=n_species) > 0
        new_row = np.cumsum(has_members) - 1
        return Species(
            table=self._extended_table(n_species)[has_members],
            member_of=new_row[member_of],
            threshold=_next_threshold(threshold, distances, has_members.sum(), target),
            next_id=self.next_id + n_species - len(self.table),
        )

    def _extended_table(self, n_species: int) -> np.ndarray:
        """A copy of the table, with rows for new species up to this number."""
        table = np.zeros(n_species, SPECIES)
        table[: len(self.table)] = self.table
        new = table[len(self.table) :]
        new["id"] = self.next_id + np.arange(len(new))
        new["smoothed_fitness"] = np.nan
        new["best_fitness"] = np.nan
        return table
