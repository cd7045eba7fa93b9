"""Breeds a whole generation from a plan, which names the parents of each child."""

import numpy as np

from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.operators.crossover import cross
from neatgym.evolution.operators.genome_buffer import CONNECTIONS, NODES, GenomeBuffer
from neatgym.evolution.operators.genome_view import genome_at
from neatgym.evolution.operators.mutation import mutate
from neatgym.evolution.operators.params import MutationParams
from neatgym.evolution.operators.pooling import NO_POOLS, Pools, draw_from_pool
from neatgym.native.jit import kernel
from neatgym.native.pointers import pointer, viewed
from neatgym.network.genes import CONNECTION, NODE, Genes

PLAN = np.dtype(  # one row for each child
    [
        ("fitter", "i8"),  # the index of its fitter parent
        ("mate", "i8"),  # that of its other parent, or the same again if it has only one
        ("seed", "u8"),  # of its own random stream
        ("pool", "i8"),  # the species whose pool gives it its weights and biases, or NO_POOL
        ("tied", "?"),  # its parents are equally fit
        ("unmutated", "?"),  # it is not mutated, and from a pool it takes the mean
    ],
    align=True,
)
NO_POOL = -1

_CHILDREN_PER_CALL = 20_000  # keeps a kernel call short, so that Ctrl-C is answered
_NEW_CONNECTIONS = 4  # the most that mutation adds to a child, apart from remove_node's bypasses

# The rows of the int32 scratch array.
_COUNT_ROW = 0
_RNG_ROW = 1
_INCOMING_ROW = 2
_MARKS_ROW = 3
_STACK_ROW = 4
_PENDING_ROW = 5
_SCRATCH_ROWS = 6


@kernel
def _breed(
    parents: Genes,
    plan: np.ndarray,
    begin: int,
    params: MutationParams,
    pools: Pools,
    splits: np.ndarray,
    scratch: np.ndarray,
    children: Genes,
) -> tuple[int, int]:
    """Write some children, from number `begin` on.

    Returns:
        The first child not yet written, and the number of connections that it needs room for if
        that is why it was not written. Otherwise that number is 0.
    """
    rows = pointer(scratch)
    width = scratch.shape[1]
    count = viewed(rows + _COUNT_ROW * width, np.int64)
    n_fixed = parents.n_inputs + parents.n_outputs
    settings = params.settings[0]
    node_start = pointer(children.node_start)
    connection_start = pointer(children.connection_start)
    end = min(len(plan), begin + _CHILDREN_PER_CALL)
    for index in range(begin, end):
        entry = plan[index]
        a = genome_at(parents, entry.fitter)
        b = genome_at(parents, entry.mate)

        # Removing a node may connect each of its sources to each of its targets.
        most_connections = a.n_connections + b.n_connections + _NEW_CONNECTIONS
        most_hidden = a.n_nodes + b.n_nodes - 2 * n_fixed + 1
        most_pairs = 2 * (most_hidden + n_fixed) * (most_hidden + parents.n_outputs)
        most_bypasses = min(most_connections * most_connections // 4, most_pairs)
        room_needed = most_connections + most_bypasses
        if connection_start[index] + room_needed > len(children.connections):
            return index, room_needed

        child = GenomeBuffer(
            nodes=pointer(children.nodes) + node_start[index],
            connections=pointer(children.connections) + connection_start[index],
            count=count,
            incoming_start=rows + _INCOMING_ROW * width,
            marks=rows + _MARKS_ROW * width,
            stack=rows + _STACK_ROW * width,
            rng=viewed(rows + _RNG_ROW * width, np.uint64),
            n_inputs=parents.n_inputs,
            n_fixed=n_fixed,
        )
        child.rng[0] = entry.seed
        if entry.fitter != entry.mate:
            cross(child, a, b, entry.tied, settings, rows + _PENDING_ROW * width)
        else:
            count[NODES] = a.n_nodes
            count[CONNECTIONS] = a.n_connections
            for node in range(a.n_nodes):
                child.nodes[node] = a.nodes[node]
            for connection in range(a.n_connections):
                child.connections[connection] = a.connections[connection]
        if entry.pool != NO_POOL:
            spread = 0.0 if entry.unmutated else settings.pool_spread
            draw_from_pool(child, pools, entry.pool, spread, settings)
        if not entry.unmutated:
            mutate(child, settings, pointer(params.regions), pointer(splits))
        node_start[index + 1] = node_start[index] + count[NODES]
        connection_start[index + 1] = connection_start[index] + count[CONNECTIONS]
    return end, 0


def asexual_plan(parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A plan in which child n is a mutated copy of genome parents[n]."""
    plan = np.zeros(len(parents), PLAN)
    plan["fitter"] = parents
    plan["mate"] = parents
    plan["pool"] = NO_POOL
    plan["seed"] = rng.bit_generator.random_raw(len(parents))
    return plan


def breed(
    parents: Genes,
    plan: np.ndarray,
    params: MutationParams,
    tracker: InnovationTracker,
    pools: Pools = NO_POOLS,
) -> Genes:
    """Make the children of a plan, by crossover and mutation.

    Args:
        parents: The genomes that the plan's indices refer to.
        plan: PLAN (n_children,).
        params: The operators' settings.
        tracker: Numbers the new genes, and is updated in place.
        pools: Needed if the plan names any.

    Returns:
        One genome for each row of the plan.
    """
    children = _allocate_children(parents, plan)
    scratch = _allocate_scratch(parents)
    tracker.splits.reserve(len(plan))
    splits = tracker.splits.table
    done = 0
    while done < len(plan):
        done, room_needed = _breed(parents, plan, done, params, pools, splits, scratch, children)
        if room_needed:
            used = children.connection_start[done]
            larger = np.empty(len(children.connections) * 3 // 2 + room_needed, CONNECTION)
            larger[:used] = children.connections[:used]
            children = children._replace(connections=larger)
    children = children._replace(
        nodes=children.nodes[: children.node_start[-1]],
        connections=children.connections[: children.connection_start[-1]],
    )
    tracker.innovations.number_connections(children)
    return children


def _allocate_children(parents: Genes, plan: np.ndarray) -> Genes:
    """Unfilled arrays. The room for nodes is always enough, and that for connections usually."""
    n_nodes = np.diff(parents.node_start)
    n_connections = np.diff(parents.connection_start)
    inherited_nodes = int(n_nodes[plan["fitter"]].sum() + n_nodes[plan["mate"]].sum())
    inherited_connections = int(n_connections[plan["fitter"]].sum())
    # The margin is for genes from the mates, and for the last child's worst case.
    margin = inherited_connections // 10 + 1024
    connection_room = inherited_connections + _NEW_CONNECTIONS * len(plan) + margin
    return Genes(
        nodes=np.empty(inherited_nodes + len(plan), NODE),
        connections=np.empty(connection_room, CONNECTION),
        node_start=np.zeros(len(plan) + 1, np.int64),
        connection_start=np.zeros(len(plan) + 1, np.int64),
        n_inputs=parents.n_inputs,
        n_outputs=parents.n_outputs,
    )


def _allocate_scratch(parents: Genes) -> np.ndarray:
    """Rows that can hold the nodes of two parents and a few more, or the connections of one."""
    most_nodes = int(np.diff(parents.node_start).max())
    most_connections = int(np.diff(parents.connection_start).max())
    width = 2 * (most_nodes + most_connections // 2 + 4)  # even, so that a row can hold int64s
    return np.empty((_SCRATCH_ROWS, width), np.int32)
