"""Checks that genes from a file keep the invariants of `Genes`. Kernels check no indices.

The checks work on whole arrays, so they serve one genome and a large population alike. Each
raises an InputError whose message starts with `origin`.
"""

from typing import NoReturn

import numpy as np

from neatgym.errors import InputError
from neatgym.native.jit import kernel
from neatgym.network.genes import Genes

FIXED_IDS_RULE = "inputs must have ids 0 to n-1, and outputs the next ids"
_MAX_NUMBER = 3.1e38  # networks run in float32, which ends at 3.4e38
_MAX_CYCLE_SHOWN = 12


def require_in_range(
    values: np.ndarray, low: float, end: float | np.ndarray, what: str, origin: str
) -> None:
    """Require low <= values < end, which NaN fails. `what` names one of the values."""
    values = np.ascontiguousarray(values)  # one field of a record array is slow to scan twice
    if not ((values >= low) & (values < end)).all():
        raise InputError(f"{origin}: {what} is out of range.")


def check_nodes(genes: Genes, origin: str) -> None:
    """Require finite biases, and in each genome rising ids that count from 0 up to the outputs."""
    ids = genes.nodes["id"].copy()  # contiguous, which is quicker to scan
    in_same_genome = np.ones(len(ids) - 1, bool)  # of each node and the next
    in_same_genome[genes.node_start[1:-1] - 1] = False
    repeated = in_same_genome & (ids[1:] == ids[:-1])
    if repeated.any():
        raise InputError(f"{origin}: node id {ids[repeated.argmax()]} occurs twice.")
    fixed_ids = np.arange(genes.n_inputs + genes.n_outputs)
    if (ids[genes.node_start[:-1, None] + fixed_ids] != fixed_ids).any():
        raise InputError(f"{origin}: {FIXED_IDS_RULE}.")
    if (in_same_genome & (ids[1:] < ids[:-1])).any():
        raise InputError(f"{origin}: node ids are out of order.")
    require_in_range(genes.nodes["bias"], -_MAX_NUMBER, _MAX_NUMBER, "a bias", origin)


def check_connections(genes: Genes, origin: str) -> None:
    """Require sorted, distinct connections with finite weights. A cycle needs a recurrent one."""
    _check_fields(genes, origin)
    sources, targets = genes.connection_ends()
    _check_pairs(genes, sources, targets, origin)
    ordinary = genes.connections["enabled"] & ~genes.connections["recurrent"]
    sources = sources[ordinary]
    targets = targets[ordinary]
    cycle = _find_cycle(genes, sources, targets)
    if cycle:
        path = " -> ".join(map(str, genes.nodes["id"][cycle[:_MAX_CYCLE_SHOWN]]))
        raise InputError(f"{origin}: the enabled connections form a cycle ({path}).")


def _check_fields(genes: Genes, origin: str) -> None:
    connections = genes.connections
    n_nodes = np.repeat(np.diff(genes.node_start), np.diff(genes.connection_start))
    require_in_range(connections["source"], 0, n_nodes, "a connection's source", origin)
    require_in_range(connections["target"], 0, n_nodes, "a connection's target", origin)
    require_in_range(connections["weight"], -_MAX_NUMBER, _MAX_NUMBER, "a weight", origin)
    require_in_range(connections["enabled"].view(np.uint8), 0, 2, "an enabled flag", origin)
    require_in_range(connections["recurrent"].view(np.uint8), 0, 2, "a recurrent flag", origin)


def _check_pairs(genes: Genes, sources: np.ndarray, targets: np.ndarray, origin: str) -> None:
    ids = genes.nodes["id"]

    def refuse(index: int, problem: str) -> NoReturn:
        name = f"{ids[sources[index]]} -> {ids[targets[index]]}"
        raise InputError(f"{origin}: connection {name} {problem}.")

    into_input = genes.connections["target"] < genes.n_inputs
    if into_input.any():
        refuse(int(into_input.argmax()), "targets an input")
    keys = (2 * targets + genes.connections["recurrent"]) * len(ids) + sources
    not_rising = keys[1:] <= keys[:-1]
    if not_rising.any():
        index = int(not_rising.argmax()) + 1
        refuse(index, "occurs twice" if keys[index] == keys[index - 1] else "is out of order")


def _find_cycle(genes: Genes, sources: np.ndarray, targets: np.ndarray) -> list[int]:
    """The nodes along some cycle, ending with the first again, or [] if there is none."""
    n_nodes = len(genes.nodes)
    incoming_start = np.searchsorted(targets, np.arange(n_nodes + 1))
    n_outgoing = np.bincount(sources, minlength=n_nodes)
    # On one or two genomes, plain Python is done long before the kernel would be compiled.
    remove_sinks = _remove_sinks.py_func if genes.size <= 2 else _remove_sinks
    remove_sinks(sources, incoming_start, n_outgoing, np.empty(n_nodes, np.int64))
    if not n_outgoing.any():
        return []

    # Every node that is left leads to another that is left, so any walk comes to a cycle.
    left = n_outgoing[targets] > 0
    successor = dict(zip(sources[left].tolist(), targets[left].tolist()))
    visited_at: dict[int, int] = {}
    node = min(successor)
    while node not in visited_at:
        visited_at[node] = len(visited_at)
        node = successor[node]
    return [*list(visited_at)[visited_at[node] :], node]


@kernel
def _remove_sinks(
    sources: np.ndarray, incoming_start: np.ndarray, n_outgoing: np.ndarray, queue: np.ndarray
) -> None:
    """Kahn's algorithm: keep removing nodes without outgoing connections, from `n_outgoing`.

    Only the nodes that lead to a cycle keep a count above 0. `queue` is scratch (n_nodes,).
    """
    n_queued = 0
    for node in range(len(n_outgoing)):
        if n_outgoing[node] == 0:
            queue[n_queued] = node
            n_queued += 1
    n_removed = 0
    while n_removed < n_queued:
        node = queue[n_removed]
        n_removed += 1
        for index in range(incoming_start[node], incoming_start[node + 1]):
            source = sources[index]
            n_outgoing[source] -= 1
            if n_outgoing[source] == 0:
                queue[n_queued] = source
                n_queued += 1
