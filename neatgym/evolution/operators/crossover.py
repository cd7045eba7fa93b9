"""Makes a draft from two parents."""

from typing import Any, NamedTuple

import numpy as np

from neatgym.evolution.operators.genome_buffer import (
    CONNECTIONS,
    NODES,
    Draft,
    index_draft,
    keep_marked_nodes,
    mark_ancestors,
    pair_key,
)
from neatgym.evolution.operators.rng import below, uniform, within
from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer, pointer
from neatgym.network.genes import NO_REGION, Genes

PAST_THE_END = 2**63 - 1
_SPLIT_BITS = 52


class Parent(NamedTuple):
    nodes: Pointer
    connections: Pointer
    n_nodes: int
    n_connections: int


@helper
def parent_at(genes: Genes, index: int) -> Parent:
    node_start, connection_start = (
        pointer(genes.node_start) + index,
        pointer(genes.connection_start) + index,
    )
    nodes, connections = (
        pointer(genes.nodes) + node_start[0],
        pointer(genes.connections) + connection_start[0],
    )
    return Parent(
        nodes, connections, node_start[1] - node_start[0], connection_start[1] - connection_start[0]
    )


@helper
def key_at(parent: Parent, at: int) -> int:
    return (
        pair_key(parent.nodes, parent.connections[at])
        if at < parent.n_connections
        else PAST_THE_END
    )


@helper
def _blended(a: float, b: float, blend: float, limit: float) -> float:
    reach = max(limit, abs(a), abs(b))
    return min(max(a + blend * (b - a), -reach), reach)


@helper
def _takes_first(rng: Pointer, region: int, split: int) -> bool:
    """A coin for one gene. With a `split`, a region's genes all get the same toss."""
    if split and region != NO_REGION:
        return (split >> (region % _SPLIT_BITS)) & 1 == 1
    return uniform(rng) < 0.5


@helper
def _merge_nodes(draft: Draft, a: Parent, b: Parent, rules: Any, blend: float, split: int) -> None:
    """Give the draft the nodes of both. `first` and `stack` say where those of a and b went."""
    i = j = place = 0
    while i < a.n_nodes or j < b.n_nodes:
        id_a = a.nodes[i].id if i < a.n_nodes else PAST_THE_END
        id_b = b.nodes[j].id if j < b.n_nodes else PAST_THE_END
        from_a = id_a <= id_b
        if id_a == id_b and i >= draft.n_inputs:
            from_a = _takes_first(draft.rng, np.int64(a.nodes[i].region), split)
        draft.nodes[place] = a.nodes[i] if from_a else b.nodes[j]
        if id_a == id_b and not np.isnan(blend):
            bias = _blended(a.nodes[i].bias, b.nodes[j].bias, blend, rules.bias_limit)
            draft.nodes[place].bias = bias
        draft.first[i], draft.stack[j] = place, place
        i += id_a <= id_b
        j += id_b <= id_a
        place += 1
    draft.count[NODES] = place


@helper
def cross(draft: Draft, a: Parent, b: Parent, tied: bool, rules: Any, waiting: Pointer) -> None:
    """Fill the draft with a child of `a`, the fitter parent, and `b`.

    `waiting` is int32 scratch with an item for each connection of `b`.
    """
    rng, connections = draft.rng, draft.connections
    blend = 0.5 + within(rng, 0.5 + rules.blend_reach) if uniform(rng) < rules.blend else np.nan
    split = 0
    if rules.n_regions > 0 and uniform(rng) < rules.by_region:
        split, blend = below(rng, 2**_SPLIT_BITS) + 2**_SPLIT_BITS, np.nan
    _merge_nodes(draft, a, b, rules, blend, split)
    i = j = n_connections = n_waiting = 0
    while i < a.n_connections or j < b.n_connections:
        key_a, key_b = key_at(a, i), key_at(b, j)
        in_a, in_b = key_a <= key_b, key_b <= key_a
        gene_a, gene_b = a.connections[i], b.connections[j]
        i += in_a
        j += in_b
        region = (a.nodes[gene_a.target] if in_a else b.nodes[gene_b.target]).region
        heads = _takes_first(rng, np.int64(region), split)
        whole = split != 0 and region != NO_REGION
        offered = whole or tied or rules.unmatched_from_both != 0
        if in_a != in_b and (heads if offered else True) != in_a:
            continue
        connections[n_connections] = gene_a if in_a else gene_b
        connection, places = connections[n_connections], draft.first if in_a else draft.stack
        connection.source, connection.target = places[connection.source], places[connection.target]
        if in_a and in_b:
            connection.weight = gene_a.weight if heads else gene_b.weight
            if not np.isnan(blend):
                connection.weight = _blended(
                    gene_a.weight, gene_b.weight, blend, rules.weight_limit
                )
            if whole:
                connection.enabled = gene_a.enabled if heads else gene_b.enabled
            elif gene_a.enabled != gene_b.enabled:
                connection.enabled = uniform(rng) >= rules.keep_disabled
            elif not connection.enabled:
                connection.enabled = uniform(rng) < rules.revive
        # The connections that `a` has enabled form no cycle. Any other must be checked.
        if (
            connection.enabled
            and connection.source >= draft.n_inputs
            and not (in_a and gene_a.enabled)
        ):
            connection.enabled, waiting[n_waiting] = False, n_connections
            n_waiting += 1
        n_connections += 1
    draft.count[CONNECTIONS] = n_connections
    if n_waiting:
        index_draft(draft)
    for at in range(n_waiting):
        connection = connections[waiting[at]]
        mark_ancestors(draft, np.int64(connection.source))
        connection.enabled = not draft.marks[connection.target]
    if (
        draft.count[NODES] > draft.n_fixed
    ):  # hidden nodes with no enabled connection are left behind
        for node in range(draft.count[NODES]):
            draft.marks[node] = 0
        for at in range(n_connections):
            if connections[at].enabled:
                draft.marks[connections[at].source] = draft.marks[connections[at].target] = 1
        keep_marked_nodes(draft)
