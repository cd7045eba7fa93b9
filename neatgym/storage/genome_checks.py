"""Checks that genes from a file keep the invariants of `Genes`. Kernels check no indices.

The checks work on whole arrays, so they serve one genome and a large population alike. Each
raises an InputError whose message starts with `origin`.
"""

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
    if not ((values >= low) & (values < end)).all():
        raise InputError(f"{origin}: {what} is out of range.")


def check_nodes(genes: Genes, origin: str) -> None:
    """Require finite biases, and in each genome rising ids that count from 0 up to the outputs."""
    ids = genes.nodes["id"].astype(np.int64)
    index_in_genome = np.arange(len(ids)) - np.repeat(
        genes.node_start[:-1], np.diff(genes.node_start)
    )
    id_steps = np.where(index_in_genome > 0, np.diff(ids, prepend=0), 1)
    if (id_steps == 0).any():
        raise InputError(f"{origin}: node id {ids[id_steps == 0][0]} occurs twice.")
    is_fixed = index_in_genome < genes.n_inputs + genes.n_outputs
    if (is_fixed & (ids != index_in_genome)).any():
        raise InputError(f"{origin}: {FIXED_IDS_RULE}.")
    if (id_steps < 0).any():
        raise InputError(f"{origin}: node ids are out of order.")
    require_in_range(genes.nodes["bias"], -_MAX_NUMBER, _MAX_NUMBER, "a bias", origin)


def check_connections(genes: Genes, origin: str) -> None:
    """Require sorted, distinct connections with finite weights, which feed forward."""
    connections = genes.connections
    n_nodes = np.repeat(np.diff(genes.node_start), np.diff(genes.connection_start))
    require_in_range(connections["source"], 0, n_nodes, "a connection's source", origin)
    require_in_range(connections["target"], 0, n_nodes, "a connection's target", origin)
    require_in_range(connections["weight"], -_MAX_NUMBER, _MAX_NUMBER, "a weight", origin)
    require_in_range(connections["enabled"].view(np.uint8), 0, 2, "an enabled flag", origin)

    ids = genes.nodes["id"]
    sources, targets = genes.connection_ends()
    order_steps = np.diff(targets * len(ids) + sources, prepend=-1)
    for wrong, problem in (
        (connections["target"] < genes.n_inputs, "targets an input"),
        (order_steps == 0, "occurs twice"),
        (order_steps < 0, "is out of order"),
    ):
        if wrong.any():
            first = wrong.argmax()
            name = f"{ids[sources[first]]} -> {ids[targets[first]]}"
            raise InputError(f"{origin}: connection {name} {problem}.")

    enabled = connections["enabled"]
    cycle = _find_cycle(genes, sources[enabled], targets[enabled])
    if cycle:
        path = " -> ".join(str(ids[node]) for node in cycle[:_MAX_CYCLE_SHOWN])
        raise InputError(f"{origin}: the enabled connections form a cycle ({path}).")


def _find_cycle(genes: Genes, sources: np.ndarray, targets: np.ndarray) -> list[int]:
    """The nodes along some cycle, ending with the first again, or [] if there is none."""
    n_nodes = len(genes.nodes)
    incoming_start = np.searchsorted(targets, np.arange(n_nodes + 1))
    n_outgoing = np.bincount(sources, minlength=n_nodes)
    # On one genome, plain Python is done long before the kernel would be compiled.
    remove_sinks = _remove_sinks.py_func if genes.size == 1 else _remove_sinks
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
