"""Finds a pair of nodes that may be connected."""

from neatgym.evolution.operators.genome_buffer import (
    CONNECTIONS,
    NOT_FOUND,
    PREVIOUS,
    GenomeBuffer,
    find_enabled,
    mark_ancestors,
)
from neatgym.evolution.operators.rng import random_index
from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer
from neatgym.network.genes import NO_REGION

# If a quarter of all pairs are free, this many guesses miss them once in a thousand times.
_GUESSES = 24


@helper
def _in_same_region(genome: GenomeBuffer, regions: Pointer, source: int, target: int) -> bool:
    """An input that no region owns counts as part of every region that owns inputs."""
    source_region = genome.nodes[source].region
    target_region = genome.nodes[target].region
    if target_region == NO_REGION:
        return False
    if source < genome.n_inputs and source_region == NO_REGION:
        return regions[target_region].owns_inputs != 0
    return source_region == target_region


@helper
def free_pair(
    genome: GenomeBuffer,
    sources: tuple[int, int],
    targets: tuple[int, int],
    regions: Pointer,
    same_region: bool,
) -> tuple[int, int]:
    """Choose uniformly among the unconnected pairs whose connection would close no cycle.

    The first attempts each try one random pair, which is enough in a sparse genome. Each later
    attempt tries one source with every target, so that a dense genome is searched in full.

    Args:
        genome: After `update_index`.
        sources: The half-open range that the source may come from, as `genome_buffer` counts it.
        targets: Likewise for the target.
        regions: From `MutationParams`.
        same_region: Both ends must be in one region.

    Returns:
        (source, target), which are both NOT_FOUND if there is no such pair.
    """
    first_source, sources_end = sources
    first_target, targets_end = targets
    n_sources = sources_end - first_source
    n_connections = genome.count[CONNECTIONS]
    chosen = (NOT_FOUND, NOT_FOUND)
    n_found = 0
    for attempt in range(_GUESSES + n_sources):
        guessing = attempt < _GUESSES
        if guessing:
            source = first_source + random_index(genome.rng, n_sources)
            low = first_target + random_index(genome.rng, targets_end - first_target)
            high = low + 1
        else:
            source = first_source + attempt - _GUESSES
            low = first_target
            high = targets_end
        ancestors_marked = False
        for target in range(low, high):
            if same_region and not _in_same_region(genome, regions, source % PREVIOUS, target):
                continue
            if find_enabled(genome.connections, n_connections, source, target) != NOT_FOUND:
                continue
            if genome.n_inputs <= source < PREVIOUS:
                if not ancestors_marked:
                    mark_ancestors(genome, source)
                    ancestors_marked = True
                if genome.marks[target]:
                    continue
            if guessing:
                return source, target
            n_found += 1
            if random_index(genome.rng, n_found) == 0:  # reservoir sampling
                chosen = (source, target)
    return chosen
