"""Sorts genomes into species by their compatibility distance."""

from dataclasses import dataclass

import numpy as np

from neatgym.config import SpeciesSettings
from neatgym.evolution.operators.crossover import Parent, key_at, parent_at
from neatgym.native.jit import helper, kernel
from neatgym.network.genes import Genes

# `level` is a running mean of the leader's fitness, and `record` the highest level so far.
SPECIES = np.dtype([("id", "i8"), ("stagnant", "i8"), ("level", "f8"), ("record", "f8")])
_OUTLIERS, _MARGIN = 0.9, 1.05


@helper
def _newest(genome: Parent) -> int:
    newest = -1
    for at in range(genome.n_connections):
        newest = max(newest, genome.connections[at].innovation)
    return newest


@helper
def _distance(a: Parent, b: Parent, shared_history: int, terms: tuple) -> float:
    """Equation 1 of Stanley and Miikkulainen. Genes newer than `shared_history` are excess."""
    c1, c2, c3, small = terms
    i = j = matching = excess = 0
    difference = 0.0
    while i < a.n_connections or j < b.n_connections:
        gene_a, gene_b = a.connections[i], b.connections[j]
        if i < a.n_connections and j < b.n_connections and gene_a.innovation == gene_b.innovation:
            difference += abs(gene_a.weight - gene_b.weight)
            matching, i, j = matching + 1, i + 1, j + 1
        elif key_at(a, i) < key_at(b, j):
            excess += gene_a.innovation > shared_history
            i += 1
        else:
            excess += gene_b.innovation > shared_history
            j += 1
    disjoint = a.n_connections + b.n_connections - 2 * matching - excess
    longest = max(a.n_connections, b.n_connections, 1)
    unmatched = (c1 * excess + c2 * disjoint) / (1 if longest < small else longest)
    return unmatched + c3 * difference / max(matching, 1)


@kernel
def _assign(
    genes: Genes,
    old: Genes,
    terms: tuple,
    threshold: float,
    near_enough: float,
    founders: np.ndarray,
    member_of: np.ndarray,
    distances: np.ndarray,
) -> int:
    """Put each genome in the nearest species within the threshold, and return their number.

    The search ends early at a species that is `near_enough`.
    Species come from the representatives in `old`, then from genomes that fit none. `founders`
    is int64 scratch (most species, 2); once it is full, a misfit joins the nearest.
    """
    n_old = count = len(old.node_start) - 1
    for species in range(n_old):
        founders[species, 1] = _newest(parent_at(old, species))
    for index in range(len(member_of)):
        genome = parent_at(genes, index)
        newest, nearest = _newest(genome), np.inf
        for species in range(count):
            if species < n_old:
                other = parent_at(old, species)
            else:
                other = parent_at(genes, founders[species, 0])
            distance = _distance(genome, other, min(newest, founders[species, 1]), terms)
            if distance < nearest:
                nearest, member_of[index] = distance, species
            if distance < near_enough:
                break
        if nearest >= threshold and count < len(founders):
            founders[count, 0], founders[count, 1] = index, newest
            nearest, member_of[index] = 0.0, count
            count += 1
        distances[index] = nearest
    return count


@dataclass
class Species:
    """The species of one generation, oldest first."""

    table: np.ndarray  # SPECIES
    member_of: np.ndarray  # int64 (population,): a row of the table
    threshold: float  # for the next generation, if it adapts
    next_id: int

    @classmethod
    def none(cls) -> "Species":
        return cls(np.empty(0, SPECIES), np.empty(0, np.int64), 1e6, 0)

    def divide(self, genes: Genes, representatives: Genes, settings: SpeciesSettings) -> "Species":
        """The species of the next generation, given one representative of each of these."""
        adaptive = settings.threshold == "auto"
        threshold = self.threshold if adaptive else float(settings.threshold)
        target = min(settings.target, max(1, genes.size // 4))
        most = (
            max(target + target // 4, len(self.table)) if adaptive else genes.size + len(self.table)
        )
        member_of, distances = np.zeros(genes.size, np.int64), np.empty(genes.size)
        terms = settings.excess, settings.disjoint, settings.weight, settings.small_genome
        founders = np.empty((most, 2), np.int64)
        # Under a fixed threshold the first species that fits will do, as in the paper. Under one
        # that moves, the oldest would swallow all others whenever it rose.
        limits = threshold, 0.0 if adaptive else threshold
        count = _assign(genes, representatives, terms, *limits, founders, member_of, distances)
        table = np.zeros(count, SPECIES)
        born = count - len(self.table)
        table[: len(self.table)] = self.table
        table["id"][len(self.table) :] = self.next_id + np.arange(born)
        table["level"][len(self.table) :] = table["record"][len(self.table) :] = np.nan
        alive = np.bincount(member_of, minlength=count) > 0
        if alive.sum() < target:  # low enough to part some genomes from their species
            threshold = max(float(np.sort(distances)[int(_OUTLIERS * genes.size)]), 1e-9)
        elif alive.sum() > target:  # high enough to part none
            threshold = max(threshold, float(distances.max())) * _MARGIN
        rows = np.cumsum(alive) - 1
        return Species(table[alive], rows[member_of], threshold, self.next_id + born)
