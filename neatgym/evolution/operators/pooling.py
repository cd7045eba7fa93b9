"""Draws a child's weights and biases from all the parents of its species at once.

The draw has the parents' mean and covariance, so steps grow along directions in which the parents
differ, and shrink as they come to agree. No state passes from one generation to the next.
"""

from typing import Any, NamedTuple

import numpy as np

from neatgym.evolution.operators.genome_buffer import CONNECTIONS, NODES, Draft
from neatgym.evolution.operators.rng import uniform
from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer, pointer
from neatgym.network.genes import Genes

_TERMS = 64  # in a draw; in a larger pool, several parents share one
_SPECIES_KEY = 2**33  # above twice any node id or innovation number


class Pools(NamedTuple):
    """A row for each gene that some parent of a species uses, in the order of `keys`."""

    keys: np.ndarray  # int64: species * _SPECIES_KEY, plus 2 * id + 1 or 2 * innovation
    means: np.ndarray
    deviations: np.ndarray  # (rows, terms); a row's squares add up to the gene's variance
    signs: np.ndarray  # scratch (terms,)

    @classmethod
    def of(cls, parents: Genes, species: np.ndarray) -> "Pools":
        """From the parents, which come species by species, and the species of each."""
        everyone, terms = np.arange(parents.size), min(parents.size, _TERMS)
        nodes, connections = parents.nodes, parents.connections
        owners = [np.repeat(everyone, np.diff(start)) for start in parents[2:4]]
        used = np.concatenate((nodes["id"] >= parents.n_inputs, connections["enabled"]))
        names = 2 * nodes["id"].astype(np.int64) + 1, 2 * connections["innovation"].astype(np.int64)
        owner, name, value = (
            np.concatenate(pair)[used]
            for pair in (owners, names, (nodes["bias"], connections["weight"]))
        )
        keys, row = np.unique(species[owner] * _SPECIES_KEY + name, return_inverse=True)
        holders = np.bincount(row)
        means = np.bincount(row, value) / holders
        shares = (value - means[row]) / np.sqrt(holders)[row]
        deviations = np.bincount(row * terms + owner % terms, shares, len(keys) * terms)
        return cls(keys, means, deviations.reshape(-1, terms), np.empty(terms))


NO_POOLS = Pools(np.empty(0, np.int64), np.empty(0), np.empty((0, 0)), np.empty(0))


@helper
def _drawn(pools: Pools, key: int, own: float, limit: float) -> float:
    keys: Pointer = pointer(pools.keys)
    row, high = 0, len(pools.keys) - 1
    while row < high:
        middle = (row + high) >> 1
        row, high = (middle + 1, high) if keys[middle] < key else (row, middle)
    if keys[row] != key:  # it came from a mate of another species
        return own
    value, terms = pointer(pools.means)[row], len(pools.signs)
    deviations, signs = pointer(pools.deviations) + row * terms, pointer(pools.signs)
    for term in range(terms):
        value += signs[term] * deviations[term]
    reach = max(limit, abs(own))
    return min(max(value, -reach), reach)


@helper
def draw_from_pool(draft: Draft, pools: Pools, species: int, spread: float, rules: Any) -> None:
    """Replace the draft's numbers. A `spread` of 0 gives the parents' mean."""
    for term in range(len(pools.signs)):
        pointer(pools.signs)[term] = spread if uniform(draft.rng) < 0.5 else -spread
    base = species * _SPECIES_KEY
    for at in range(draft.n_inputs, draft.count[NODES]):
        node = draft.nodes[at]
        node.bias = _drawn(pools, base + 2 * node.id + 1, node.bias, rules.bias_limit)
    for at in range(draft.count[CONNECTIONS]):
        connection = draft.connections[at]
        if connection.enabled:
            connection.weight = _drawn(
                pools, base + 2 * connection.innovation, connection.weight, rules.weight_limit
            )
