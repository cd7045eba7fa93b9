"""Crossover: lines up the genes of two parents, and takes each from one of them.

Parent `a` is always the fitter one. Each mating draws two things that apply to all its genes:

- `blend`: where on the line from a (0) to b (1) the child's matching weights and biases lie. It
  is NaN in an ordinary mating, which takes each from one parent.
- `region_bits`: a random bit for each region, which says what parent the whole region comes
  from. It is 0 in an ordinary mating.
"""

import numpy as np

from neatgym.evolution.operators.genome_buffer import (
    CONNECTIONS,
    NODES,
    GenomeBuffer,
    keep_marked_nodes,
    mark_ancestors,
    update_index,
)
from neatgym.evolution.operators.genome_view import PAST_THE_END, GenomeView, key_at
from neatgym.evolution.operators.rng import random, random_index, random_within
from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer, Record
from neatgym.network.genes import NO_REGION

_N_REGION_BITS = 52  # what one float64 draw gives. Further regions use the bits again.


@helper
def _blended(a: float, b: float, blend: float, limit: float) -> float:
    """A point on the line through a and b, within ±limit unless a parent is outside it."""
    bound = max(limit, abs(a), abs(b))
    return min(max(a + blend * (b - a), -bound), bound)


@helper
def _picks_a(rng: Pointer, region: int, region_bits: int) -> bool:
    """Choose a parent for one gene at random, or by its region's bit."""
    if region_bits and region != NO_REGION:
        return (region_bits >> (region % _N_REGION_BITS)) & 1 == 1
    return random(rng) < 0.5


@helper
def _merge_nodes(
    child: GenomeBuffer,
    a: GenomeView,
    b: GenomeView,
    settings: Record,
    blend: float,
    region_bits: int,
) -> None:
    """Give the child the nodes of both parents.

    Two of the child's scratch arrays are left holding the new index of each parent's nodes.
    """
    child_index_of_a = child.incoming_start
    child_index_of_b = child.stack
    i = 0
    j = 0
    n_nodes = 0
    while i < a.n_nodes or j < b.n_nodes:
        id_a = a.nodes[i].id if i < a.n_nodes else PAST_THE_END
        id_b = b.nodes[j].id if j < b.n_nodes else PAST_THE_END
        from_a = id_a <= id_b
        if id_a == id_b and i >= child.n_inputs:
            from_a = _picks_a(child.rng, np.int64(a.nodes[i].region), region_bits)
        child.nodes[n_nodes] = a.nodes[i] if from_a else b.nodes[j]
        if id_a == id_b and not np.isnan(blend):
            bias = _blended(a.nodes[i].bias, b.nodes[j].bias, blend, settings.bias_limit)
            child.nodes[n_nodes].bias = bias
        if id_a <= id_b:
            child_index_of_a[i] = n_nodes
            i += 1
        if id_b <= id_a:
            child_index_of_b[j] = n_nodes
            j += 1
        n_nodes += 1
    child.count[NODES] = n_nodes


@helper
def _merge_connections(
    child: GenomeBuffer,
    a: GenomeView,
    b: GenomeView,
    tied: bool,
    settings: Record,
    blend: float,
    region_bits: int,
    pending: Pointer,
) -> int:
    """Give the child its connections, right after `_merge_nodes`.

    Those that might close a cycle are left disabled, and their indices are put in `pending`.

    Returns:
        The number of pending connections.
    """
    child_index_of_a = child.incoming_start
    child_index_of_b = child.stack
    unmatched_from_both = tied or settings.unmatched_from_both != 0
    i = 0
    j = 0
    n_connections = 0
    n_pending = 0
    while i < a.n_connections or j < b.n_connections:
        key_a = key_at(a, i)
        key_b = key_at(b, j)
        in_a = key_a <= key_b
        in_b = key_b <= key_a
        gene_a = a.connections[i]
        gene_b = b.connections[j]
        if in_a:
            i += 1
        if in_b:
            j += 1

        region = (a.nodes[gene_a.target] if in_a else b.nodes[gene_b.target]).region
        from_a = _picks_a(child.rng, np.int64(region), region_bits)
        by_region = region_bits != 0 and region != NO_REGION
        if in_a != in_b:  # a disjoint or excess gene is inherited only if its parent is chosen
            donor_is_a = from_a if by_region or unmatched_from_both else True
            if donor_is_a != in_a:
                continue

        child.connections[n_connections] = gene_a if in_a else gene_b
        connection = child.connections[n_connections]
        child_index = child_index_of_a if in_a else child_index_of_b
        connection.source = child_index[connection.source]
        connection.target = child_index[connection.target]
        if in_a and in_b:
            connection.weight = gene_a.weight if from_a else gene_b.weight
            if not np.isnan(blend):
                limit = settings.weight_limit
                connection.weight = _blended(gene_a.weight, gene_b.weight, blend, limit)
            if by_region:
                connection.enabled = gene_a.enabled if from_a else gene_b.enabled
            elif gene_a.enabled != gene_b.enabled:
                connection.enabled = random(child.rng) >= settings.keep_disabled
            elif not connection.enabled:
                connection.enabled = random(child.rng) < settings.revive

        # The connections that `a` has enabled form no cycle, and no cycle passes an input
        # or a recurrent connection.
        cycle_free = (in_a and gene_a.enabled) or connection.source < child.n_inputs
        if connection.enabled and not (cycle_free or connection.recurrent):
            connection.enabled = False
            pending[n_pending] = n_connections
            n_pending += 1
        n_connections += 1
    child.count[CONNECTIONS] = n_connections
    return n_pending


@helper
def cross(
    child: GenomeBuffer,
    a: GenomeView,
    b: GenomeView,
    tied: bool,
    settings: Record,
    pending: Pointer,
) -> None:
    """Fill `child` from two parents.

    Args:
        child: Overwritten.
        a: The fitter parent.
        b: The other parent.
        tied: The two are equally fit, so both give disjoint and excess genes.
        settings: From `MutationParams`.
        pending: int32 scratch, with an item for each connection of `b`.
    """
    rng = child.rng
    blend = np.nan
    if random(rng) < settings.blend:
        blend = 0.5 + random_within(rng, 0.5 + settings.blend_reach)
    region_bits = 0
    if settings.n_regions > 0 and random(rng) < settings.by_region:
        region_bits = 2**_N_REGION_BITS + random_index(rng, 2**_N_REGION_BITS)  # never 0
        blend = np.nan

    _merge_nodes(child, a, b, settings, blend, region_bits)
    n_pending = _merge_connections(child, a, b, tied, settings, blend, region_bits, pending)

    # Enable each pending connection, unless it would close a cycle.
    if n_pending:
        update_index(child)
    for index in range(n_pending):
        connection = child.connections[pending[index]]
        mark_ancestors(child, np.int64(connection.source))
        connection.enabled = not child.marks[connection.target]

    # Drop the hidden nodes that have no enabled connection.
    if child.count[NODES] > child.n_fixed:
        for node in range(child.count[NODES]):
            child.marks[node] = 0
        for index in range(child.count[CONNECTIONS]):
            connection = child.connections[index]
            if connection.enabled:
                child.marks[connection.source] = 1
                child.marks[connection.target] = 1
        keep_marked_nodes(child)
