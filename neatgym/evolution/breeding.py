"""Breeds a whole generation from a plan of who mates with whom."""

import numpy as np

from neatgym.evolution.innovations import Registry
from neatgym.evolution.operators.crossover import cross, parent_at
from neatgym.evolution.operators.genome_buffer import CONNECTIONS, NODES, Draft
from neatgym.evolution.operators.mutation import mutate
from neatgym.evolution.operators.params import Rules
from neatgym.evolution.operators.pooling import NO_POOLS, Pools, draw_from_pool
from neatgym.native.jit import kernel
from neatgym.native.pointers import pointer, viewed
from neatgym.network.genes import CONNECTION, NODE, Genes

PLAN = np.dtype(  # one row for each child
    [
        ("fitter", "i8"),
        ("mate", "i8"),  # the same again for a child with one parent
        ("stream", "u8"),
        ("pool", "i8"),  # the species whose parents give it its numbers, or NO_POOL
        ("tied", "?"),
        ("exact", "?"),  # not mutated; from a pool, it takes the mean
    ],
    align=True,
)
NO_POOL = -1
_CHILDREN_A_CALL = 20_000  # keeps a call short, so that Ctrl-C is answered


@kernel
def _breed(
    parents: Genes,
    plan: np.ndarray,
    begin: int,
    rules: Rules,
    pools: Pools,
    splits: np.ndarray,
    scratch: np.ndarray,
    children: Genes,
) -> tuple[int, int]:
    """Breed from child `begin` on. Returns where it stopped, and the connections that it then lacked."""
    state = viewed(pointer(scratch), np.int64)  # the draft's two counts, and its random stream
    width = scratch.shape[1]
    first = pointer(scratch) + width
    n_inputs, n_fixed = parents.n_inputs, parents.n_inputs + parents.n_outputs
    settings, regions = rules.settings[0], pointer(rules.regions)
    node_start, connection_start = pointer(children.node_start), pointer(children.connection_start)
    end = min(len(plan), begin + _CHILDREN_A_CALL)
    for child in range(begin, end):
        order = plan[child]
        a, b = parent_at(parents, order.fitter), parent_at(parents, order.mate)
        # Removing a node may add a connection for every pair of a feeder and a reader.
        n_connections, hidden = (
            a.n_connections + b.n_connections + 4,
            a.n_nodes + b.n_nodes - 2 * n_fixed + 1,
        )
        bypasses = min(
            n_connections * n_connections // 4, (hidden + n_fixed) * (hidden + parents.n_outputs)
        )
        if connection_start[child] + n_connections + bypasses > len(children.connections):
            return child, n_connections + bypasses
        draft = Draft(
            pointer(children.nodes) + node_start[child],
            pointer(children.connections) + connection_start[child],
            state,
            first,
            first + width,
            first + 2 * width,
            viewed(state + 2, np.uint64),
            n_inputs,
            n_fixed,
        )
        draft.rng[0] = order.stream
        if order.fitter != order.mate:
            cross(draft, a, b, order.tied, settings, first + 3 * width)
        else:
            state[NODES], state[CONNECTIONS] = a.n_nodes, a.n_connections
            for at in range(a.n_nodes):
                draft.nodes[at] = a.nodes[at]
            for at in range(a.n_connections):
                draft.connections[at] = a.connections[at]
        if order.pool != NO_POOL:
            spread = 0.0 if order.exact else settings.pool_spread
            draw_from_pool(draft, pools, order.pool, spread, settings)
        if not order.exact:
            mutate(draft, settings, regions, pointer(splits))
        node_start[child + 1] = node_start[child] + state[NODES]
        connection_start[child + 1] = connection_start[child] + state[CONNECTIONS]
    return end, 0


def clones(parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A plan in which each child is a mutated copy of its parent."""
    plan = np.zeros(len(parents), PLAN)
    plan["fitter"] = plan["mate"] = parents
    plan["pool"] = NO_POOL
    plan["stream"] = rng.bit_generator.random_raw(len(parents))
    return plan


def breed(
    parents: Genes, plan: np.ndarray, rules: Rules, registry: Registry, pools: Pools = NO_POOLS
) -> Genes:
    n_nodes, n_connections = np.diff(parents.node_start), np.diff(parents.connection_start)
    node_room = int(n_nodes[plan["fitter"]].sum() + n_nodes[plan["mate"]].sum()) + len(plan)
    connection_room = int(n_connections[plan["fitter"]].sum() * 1.1) + 4 * len(plan) + 1024
    starts = np.zeros((2, len(plan) + 1), np.int64)
    children = Genes._make(
        (np.empty(node_room, NODE), np.empty(connection_room, CONNECTION), *starts, *parents[4:])
    )
    scratch = np.empty((5, 2 * int(n_nodes.max()) + int(n_connections.max()) + 8), np.int32)
    registry.splits.reserve(len(plan))
    done, splits = 0, registry.splits.table
    while done < len(plan):
        done, lacking = _breed(parents, plan, done, rules, pools, splits, scratch, children)
        if lacking:
            used = starts[1, done]
            larger = np.empty(len(children.connections) * 3 // 2 + lacking, CONNECTION)
            larger[:used] = children.connections[:used]
            children = children._replace(connections=larger)
    children = children._replace(
        nodes=children.nodes[: starts[0, -1]], connections=children.connections[: starts[1, -1]]
    )
    registry.innovations.number_connections(children)
    return children
