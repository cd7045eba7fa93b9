"""Makes a draft from two parents."""

from typing import Any, NamedTuple

import numpy as np

from neatgym.evolution.chance import below, uniform, within
from neatgym.evolution.draft import (
    LINKS,
    NODES,
    Draft,
    index_draft,
    keep_marked_nodes,
    mark_ancestors,
    pair_key,
)
from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer, pointer
from neatgym.network.genes import NO_REGION, Genes

PAST_THE_END = 2**63 - 1
_SPLIT_BITS = 52


class Parent(NamedTuple):
    nodes: Pointer
    links: Pointer
    n_nodes: int
    n_links: int


@helper
def parent_at(genes: Genes, index: int) -> Parent:
    node_start, link_start = pointer(genes.node_start) + index, pointer(genes.link_start) + index
    nodes, links = pointer(genes.nodes) + node_start[0], pointer(genes.links) + link_start[0]
    return Parent(nodes, links, node_start[1] - node_start[0], link_start[1] - link_start[0])


@helper
def key_at(parent: Parent, at: int) -> int:
    return pair_key(parent.nodes, parent.links[at]) if at < parent.n_links else PAST_THE_END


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

    `waiting` is int32 scratch with an item for each link of `b`.
    """
    rng, links = draft.rng, draft.links
    blend = 0.5 + within(rng, 0.5 + rules.blend_reach) if uniform(rng) < rules.blend else np.nan
    split = 0
    if rules.n_regions > 0 and uniform(rng) < rules.by_region:
        split, blend = below(rng, 2**_SPLIT_BITS) + 2**_SPLIT_BITS, np.nan
    _merge_nodes(draft, a, b, rules, blend, split)
    i = j = n_links = n_waiting = 0
    while i < a.n_links or j < b.n_links:
        key_a, key_b = key_at(a, i), key_at(b, j)
        in_a, in_b = key_a <= key_b, key_b <= key_a
        gene_a, gene_b = a.links[i], b.links[j]
        i += in_a
        j += in_b
        region = (a.nodes[gene_a.target] if in_a else b.nodes[gene_b.target]).region
        heads = _takes_first(rng, np.int64(region), split)
        whole = split != 0 and region != NO_REGION
        offered = whole or tied or rules.unmatched_from_both != 0
        if in_a != in_b and (heads if offered else True) != in_a:
            continue
        links[n_links] = gene_a if in_a else gene_b
        link, places = links[n_links], draft.first if in_a else draft.stack
        link.source, link.target = places[link.source], places[link.target]
        if in_a and in_b:
            link.weight = gene_a.weight if heads else gene_b.weight
            if not np.isnan(blend):
                link.weight = _blended(gene_a.weight, gene_b.weight, blend, rules.weight_limit)
            if whole:
                link.enabled = gene_a.enabled if heads else gene_b.enabled
            elif gene_a.enabled != gene_b.enabled:
                link.enabled = uniform(rng) >= rules.keep_disabled
            elif not link.enabled:
                link.enabled = uniform(rng) < rules.revive
        # The links that `a` has enabled form no cycle. Any other must be checked.
        if link.enabled and link.source >= draft.n_inputs and not (in_a and gene_a.enabled):
            link.enabled, waiting[n_waiting] = False, n_links
            n_waiting += 1
        n_links += 1
    draft.count[LINKS] = n_links
    if n_waiting:
        index_draft(draft)
    for at in range(n_waiting):
        link = links[waiting[at]]
        mark_ancestors(draft, np.int64(link.source))
        link.enabled = not draft.marks[link.target]
    if draft.count[NODES] > draft.n_fixed:  # hidden nodes with no enabled link are left behind
        for node in range(draft.count[NODES]):
            draft.marks[node] = 0
        for at in range(n_links):
            if links[at].enabled:
                draft.marks[links[at].source] = draft.marks[links[at].target] = 1
        keep_marked_nodes(draft)
