"""Finds a pair of nodes that may be connected."""

from neatgym.evolution.operators.genome_buffer import (
    CONNECTIONS,
    Draft,
    is_connected,
    mark_ancestors,
)
from neatgym.evolution.operators.rng import below
from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer
from neatgym.network.genes import NO_REGION

_GUESSES = 24


@helper
def _share_region(draft: Draft, regions: Pointer, source: int, target: int) -> bool:
    home, region = draft.nodes[source].region, draft.nodes[target].region
    if region == NO_REGION:
        return False
    shared = source < draft.n_inputs and home == NO_REGION
    return home == region or (shared and regions[region].owns_inputs != 0)


@helper
def free_pair(
    draft: Draft, sources: tuple[int, int], targets: tuple[int, int], regions: Pointer, local: bool
) -> tuple[int, int]:
    """A uniformly chosen unconnected pair that closes no cycle, or (-1, -1) if there is none.

    The ends come from two half-open ranges, and from one region if `local`. The draft must be
    indexed. A few guesses settle a sparse graph; a dense one is then searched in full.
    """
    chosen, found = (-1, -1), 0
    for attempt in range(_GUESSES + sources[1] - sources[0]):
        guessing = attempt < _GUESSES
        source, low, high = sources[0] + attempt - _GUESSES, targets[0], targets[1]
        if guessing:
            source = sources[0] + below(draft.rng, sources[1] - sources[0])
            low += below(draft.rng, high - low)
            high = low + 1
        marked = False
        for target in range(low, high):
            if local and not _share_region(draft, regions, source, target):
                continue
            if is_connected(draft.connections, draft.count[CONNECTIONS], source, target):
                continue
            if source >= draft.n_inputs:
                if not marked:
                    mark_ancestors(draft, source)
                    marked = True
                if draft.marks[target]:
                    continue
            if guessing:
                return source, target
            found += 1
            if below(draft.rng, found) == 0:
                chosen = (source, target)
    return chosen
