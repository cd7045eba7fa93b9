"""Pooled crossover: draws a child's weights and biases from all the parents of its species.

A pool is the parents of one species. The draw is their mean plus each one's deviation from it
with a random sign, so it has the parents' mean and covariance. Steps grow along directions in
which the parents differ, and shrink as they converge. No state passes between generations.
"""

from typing import NamedTuple, Self

import numpy as np

from neatgym.evolution.operators.genome_buffer import CONNECTIONS, NODES, GenomeBuffer
from neatgym.evolution.operators.rng import random
from neatgym.native.jit import helper
from neatgym.native.pointers import Record, pointer
from neatgym.network.genes import Genes

_MAX_SIGNS = 64  # bounds the cost of a draw. With more parents than this, several share a sign.

# A gene's key is species * _KEYS_PER_SPECIES, plus 2 * id + 1 for a node's bias, or plus
# 2 * innovation for a connection's weight. Ids and innovation numbers have 32 bits.
_KEYS_PER_SPECIES = 2**33


class Pools(NamedTuple):
    """A row for each gene that some parent of a species uses, in the order of `keys`."""

    keys: np.ndarray  # int64 (rows,), sorted
    means: np.ndarray  # float64 (rows,)
    deviations: np.ndarray  # float64 (rows, n_signs), divided by sqrt(parents with the gene)
    signs: np.ndarray  # float64 scratch (n_signs,)

    @classmethod
    def from_parents(cls, parents: Genes, species: np.ndarray) -> Self:
        """Compute each gene's mean and deviations.

        Args:
            parents: The parents, species by species.
            species: int64 (parents.size,): the species of each.
        """
        nodes = parents.nodes
        connections = parents.connections
        parent_indices = np.arange(parents.size)
        node_owners = np.repeat(parent_indices, np.diff(parents.node_start))
        connection_owners = np.repeat(parent_indices, np.diff(parents.connection_start))
        bias_keys = 2 * nodes["id"].astype(np.int64) + 1
        weight_keys = 2 * connections["innovation"].astype(np.int64)

        used = np.concatenate((nodes["id"] >= parents.n_inputs, connections["enabled"]))
        owners = np.concatenate((node_owners, connection_owners))[used]
        gene_keys = np.concatenate((bias_keys, weight_keys))[used]
        values = np.concatenate((nodes["bias"], connections["weight"]))[used]

        keys, rows = np.unique(species[owners] * _KEYS_PER_SPECIES + gene_keys, return_inverse=True)
        n_owners = np.bincount(rows)
        means = np.bincount(rows, values) / n_owners
        scaled = (values - means[rows]) / np.sqrt(n_owners)[rows]
        n_signs = min(parents.size, _MAX_SIGNS)
        cells = rows * n_signs + owners % n_signs
        deviations = np.bincount(cells, scaled, minlength=len(keys) * n_signs)
        return cls(keys, means, deviations.reshape(-1, n_signs), np.empty(n_signs))


NO_POOLS = Pools(np.empty(0, np.int64), np.empty(0), np.empty((0, 0)), np.empty(0))


@helper
def _draw_gene(pools: Pools, key: int, inherited: float, limit: float) -> float:
    """One weight or bias under the current signs, in place of the inherited one."""
    keys = pointer(pools.keys)
    row = 0
    high = len(pools.keys) - 1
    while row < high:
        middle = (row + high) >> 1
        if keys[middle] < key:
            row = middle + 1
        else:
            high = middle
    if keys[row] != key:  # the gene came from a mate of another species
        return inherited
    n_signs = len(pools.signs)
    signs = pointer(pools.signs)
    deviations = pointer(pools.deviations) + row * n_signs
    value = pointer(pools.means)[row]
    for index in range(n_signs):
        value += signs[index] * deviations[index]
    bound = max(limit, abs(inherited))
    return min(max(value, -bound), bound)


@helper
def draw_from_pool(
    child: GenomeBuffer, pools: Pools, species: int, spread: float, settings: Record
) -> None:
    """Replace the child's biases and enabled weights. A `spread` of 0 gives the parents' mean."""
    signs = pointer(pools.signs)
    for index in range(len(pools.signs)):
        signs[index] = spread if random(child.rng) < 0.5 else -spread
    first_key = species * _KEYS_PER_SPECIES
    for index in range(child.n_inputs, child.count[NODES]):
        node = child.nodes[index]
        key = first_key + 2 * node.id + 1
        node.bias = _draw_gene(pools, key, node.bias, settings.bias_limit)
    for index in range(child.count[CONNECTIONS]):
        connection = child.connections[index]
        if connection.enabled:
            key = first_key + 2 * connection.innovation
            connection.weight = _draw_gene(pools, key, connection.weight, settings.weight_limit)
