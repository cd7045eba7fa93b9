"""A genome while it is being bred, and the edits that keep its genes in order."""

from typing import NamedTuple

import numpy as np

from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer
from neatgym.network.genes import UNNUMBERED
from neatgym.network.phenotype import index_targets

# Indices into Draft.count.
NODES, LINKS = 0, 1


class Draft(NamedTuple):
    """One genome, in the order that `Genes` describes, with room to grow after its last gene."""

    nodes: Pointer
    links: Pointer
    count: Pointer  # int64
    first: Pointer  # int32 scratch, an item for each node and one more
    marks: Pointer  # likewise
    stack: Pointer  # likewise
    rng: Pointer
    n_inputs: int
    n_fixed: int  # inputs and outputs


@helper
def place_of(links: Pointer, n_links: int, source: int, target: int) -> int:
    """Where the link between two nodes is, or would go."""
    low, high = 0, n_links
    while low < high:
        middle = (low + high) >> 1
        link = links[middle]
        if link.target < target or (link.target == target and link.source < source):
            low = middle + 1
        else:
            high = middle
    return low


@helper
def is_connected(links: Pointer, n_links: int, source: int, target: int) -> bool:
    at = place_of(links, n_links, source, target)
    link = links[at]
    return at < n_links and link.source == source and link.target == target and link.enabled


@helper
def connect(links: Pointer, count: Pointer, source: int, target: int, weight: float) -> None:
    """Enable a pair with this weight, using its disabled gene if it has one.

    On a pair that is already enabled, the weights add up.
    """
    at = place_of(links, count[LINKS], source, target)
    link = links[at]
    if at == count[LINKS] or link.source != source or link.target != target:
        for moved in range(count[LINKS], at, -1):
            links[moved] = links[moved - 1]
        count[LINKS] += 1
        link.source, link.target, link.innovation, link.enabled = source, target, UNNUMBERED, False
    total = link.weight + weight if link.enabled else weight
    link.weight = min(max(total, -1e30), 1e30)  # chains of bypasses must stay within float32
    link.enabled = True


@helper
def random_enabled(links: Pointer, n_links: int, draw: float) -> tuple[int, int]:
    """The enabled link that a uniform draw picks (-1 if there is none), and their number."""
    enabled = 0
    for at in range(n_links):
        enabled += links[at].enabled
    skip = int(draw * enabled)
    for at in range(n_links):
        skip -= links[at].enabled
        if skip < 0:
            return at, enabled
    return -1, 0


@helper
def index_draft(draft: Draft) -> None:
    """Prepare for `mark_ancestors`. Needed again after links are added or dropped."""
    index_targets(draft.links, draft.count[LINKS], draft.count[NODES], draft.first)


@helper
def mark_ancestors(draft: Draft, node: int) -> None:
    """Set `marks` to 1 for a node and for all that feeds it: a link to those would be a cycle.

    The marks of inputs mean nothing.
    """
    links, first, marks, stack = draft.links, draft.first, draft.marks, draft.stack
    for other in range(draft.n_inputs, draft.count[NODES]):
        marks[other] = 0
    marks[node], stack[0], depth = 1, node, 1
    while depth:
        depth -= 1
        target = stack[depth]
        for at in range(first[target], first[target + 1]):
            source = links[at].source
            if links[at].enabled and source >= draft.n_inputs and not marks[source]:
                marks[source], stack[depth] = 1, source
                depth += 1


@helper
def keep_marked_nodes(draft: Draft) -> None:
    """Drop the hidden nodes whose mark is 0, with all their links."""
    nodes, links, place = draft.nodes, draft.links, draft.marks
    kept = 0
    for node in range(draft.count[NODES]):
        keep = node < draft.n_fixed or place[node] != 0
        place[node] = kept if keep else -1
        nodes[kept] = nodes[node]
        kept += keep
    if kept == draft.count[NODES]:
        return
    draft.count[NODES] = kept
    kept = 0
    for at in range(draft.count[LINKS]):
        source, target = place[links[at].source], place[links[at].target]
        links[kept] = links[at]
        links[kept].source, links[kept].target = source, target
        kept += source >= 0 and target >= 0
    draft.count[LINKS] = kept


@helper
def pair_key(nodes: Pointer, link: np.record) -> int:
    """The ids of a link's ends as one number, which rises along a genome's links."""
    return (np.int64(nodes[link.target].id) << 32) | nodes[link.source].id  # type: ignore[attr-defined]
