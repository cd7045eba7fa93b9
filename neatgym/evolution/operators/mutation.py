"""The mutation operators. Each edits a genome in place, or does nothing if it has no legal move.

`settings` and `regions` come from `MutationParams`.
"""

import math

import numpy as np

from neatgym.evolution.innovations import NEXT_NUMBER, number_for
from neatgym.evolution.operators.free_pairs import free_pair
from neatgym.evolution.operators.genome_buffer import (
    CONNECTIONS,
    NODES,
    NOT_FOUND,
    PREVIOUS,
    GenomeBuffer,
    connect,
    count_enabled,
    find_enabled,
    keep_marked_nodes,
    mark_ancestors,
    pick_enabled,
    search_sorted,
    source_of,
    update_index,
)
from neatgym.evolution.operators.genome_view import connection_key
from neatgym.evolution.operators.rng import normal, random, random_index, random_within
from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer, Record
from neatgym.network.activations import ACTIVATIONS
from neatgym.network.genes import NO_REGION

_N_ACTIVATIONS = len(ACTIVATIONS)
_RECURRENT_SHARE = 0.5  # of new connections, if they may be recurrent
_EPSILON = 1e-9  # keeps 1 / weight finite


@helper
def _outside_focus(node: Record, focus: int) -> bool:
    """Whether one region is in focus, and the node belongs to another."""
    return focus != NO_REGION and node.region != NO_REGION and node.region != focus


@helper
def shift_weights(genome: GenomeBuffer, settings: Record, step_scale: float, focus: int) -> None:
    """Add Gaussian noise to each weight, or now and then draw it anew."""
    limit = settings.weight_limit
    for index in range(genome.count[CONNECTIONS]):
        connection = genome.connections[index]
        if _outside_focus(genome.nodes[connection.target], focus):
            continue
        if random(genome.rng) < settings.weight_reset_rate * step_scale:
            connection.weight = random_within(genome.rng, limit)
        else:
            noise = normal(genome.rng) * settings.weight_shift_stddev * step_scale
            connection.weight = min(max(connection.weight + noise, -limit), limit)


@helper
def shift_biases(genome: GenomeBuffer, settings: Record, step_scale: float, focus: int) -> None:
    """Add Gaussian noise to the bias of each hidden and output node."""
    limit = settings.bias_limit
    for index in range(genome.n_inputs, genome.count[NODES]):
        node = genome.nodes[index]
        if _outside_focus(node, focus):
            continue
        noise = normal(genome.rng) * settings.bias_shift_stddev * step_scale
        node.bias = min(max(node.bias + noise, -limit), limit)


@helper
def add_connection(genome: GenomeBuffer, settings: Record, regions: Pointer) -> None:
    """Connect two unconnected nodes with a random weight, preferably within one region."""
    update_index(genome)
    first = PREVIOUS if settings.recurrent and random(genome.rng) < _RECURRENT_SHARE else 0
    sources = (first, first + genome.count[NODES])
    targets = (genome.n_inputs, genome.count[NODES])
    same_region = settings.n_regions > 0 and random(genome.rng) < settings.region_locality
    source, target = free_pair(genome, sources, targets, regions, same_region)
    # Regions that own inputs or outputs start fully connected inside. For them, trying again
    # anywhere would add nothing but connections between regions.
    if source == NOT_FOUND and same_region and not settings.modular:
        source, target = free_pair(genome, sources, targets, regions, False)
    if source != NOT_FOUND:
        weight = random_within(genome.rng, settings.new_weight_range)
        connect(genome.connections, genome.count, source, target, weight)


@helper
def remove_connection(genome: GenomeBuffer) -> None:
    """Disable a connection, with a probability in proportion to 1 / |weight|, but not the last."""
    total_odds = 0.0
    n_enabled = 0
    chosen = 0
    for index in range(genome.count[CONNECTIONS]):
        connection = genome.connections[index]
        if connection.enabled:
            odds = 1.0 / (abs(connection.weight) + _EPSILON)
            total_odds += odds
            n_enabled += 1
            if random(genome.rng) * total_odds < odds:  # weighted reservoir sampling
                chosen = index
    if n_enabled > 1:
        genome.connections[chosen].enabled = False


@helper
def _inherited_region(genome: GenomeBuffer, settings: Record, source: int, target: int) -> int:
    """The region of a node between these two: a hidden end's, else either end's, else any."""
    for hidden in (True, False):
        for end in (target, source):
            if (end >= genome.n_fixed) == hidden and genome.nodes[end].region != NO_REGION:
                return genome.nodes[end].region
    return random_index(genome.rng, settings.n_regions)


@helper
def add_node(genome: GenomeBuffer, settings: Record, regions: Pointer, splits: Pointer) -> None:
    """Split a connection: a weight of 1 leads into the new node, and the old weight out of it.

    `splits` is the table of `InnovationTracker.splits`, which gives the node its id.
    """
    nodes = genome.nodes
    connections = genome.connections
    count = genome.count
    chosen = pick_enabled(connections, count[CONNECTIONS], random(genome.rng))
    if chosen == NOT_FOUND:
        return
    split = connections[chosen]
    split.enabled = False

    region = NO_REGION
    activation = settings.hidden_activation
    if settings.n_regions:
        region = _inherited_region(genome, settings, np.int64(split.source), np.int64(split.target))
        activation = regions[region].activation
    node_id = number_for(splits, connection_key(nodes, split))
    for other in range(genome.n_fixed, count[NODES]):
        if nodes[other].id == node_id:  # this genome has split the same connection before
            node_id = splits[NEXT_NUMBER]
            splits[NEXT_NUMBER] += 1

    # Insert the node in order of id, which moves the later nodes up by one.
    node = count[NODES]
    while nodes[node - 1].id > node_id:
        nodes[node] = nodes[node - 1]
        node -= 1
    count[NODES] += 1
    nodes[node].id = node_id
    nodes[node].region = region
    nodes[node].activation = activation
    nodes[node].bias = 0.0
    for index in range(count[CONNECTIONS]):
        connection = connections[index]
        if connection.source >= node:
            connection.source += 1
        if connection.target >= node:
            connection.target += 1

    # Read the split gene first: `connect` moves the genes that `split` points into.
    source = source_of(split)
    target = np.int64(split.target)
    weight = split.weight
    connect(connections, count, source, node, 1.0)
    connect(connections, count, node, target, weight)


@helper
def remove_node(genome: GenomeBuffer) -> None:
    """Remove a hidden node, and bypass each path through it with the product of its weights.

    What read its value of the previous step is not connected again.
    """
    connections = genome.connections
    count = genome.count
    if count[NODES] == genome.n_fixed:
        return
    node = genome.n_fixed + random_index(genome.rng, count[NODES] - genome.n_fixed)
    incoming_end = search_sorted(connections, count[CONNECTIONS], 0, node + 1)
    n_incoming = incoming_end - search_sorted(connections, count[CONNECTIONS], 0, node)
    for target in range(genome.n_inputs, count[NODES]):
        outgoing = find_enabled(connections, count[CONNECTIONS], node, target)
        if outgoing == NOT_FOUND:
            continue
        outgoing_weight = connections[outgoing].weight
        for offset in range(n_incoming):
            # Each bypass moves the genes, so search again.
            incoming = connections[search_sorted(connections, count[CONNECTIONS], 0, node) + offset]
            if incoming.enabled:
                weight = incoming.weight * outgoing_weight
                connect(connections, count, source_of(incoming), target, weight)
    for other in range(count[NODES]):
        genome.marks[other] = 1
    genome.marks[node] = 0
    keep_marked_nodes(genome)


@helper
def rewire(genome: GenomeBuffer, regions: Pointer) -> None:
    """Move one end of a connection to another node, and keep its weight.

    If that end cannot move, try the same end of each other connection, and then their other ends.
    """
    connections = genome.connections
    n_connections = genome.count[CONNECTIONS]
    n_nodes = genome.count[NODES]
    first = pick_enabled(connections, n_connections, random(genome.rng))
    if first == NOT_FOUND:
        return
    update_index(genome)
    sources_first = random(genome.rng) < 0.5
    full_target = np.int64(NOT_FOUND)  # has no free source, so its other connections are skipped
    for attempt in range(2 * n_connections):
        index = (first + attempt) % n_connections
        source = source_of(connections[index])
        target = np.int64(connections[index].target)
        move_source = sources_first if attempt < n_connections else not sources_first
        if not connections[index].enabled or (move_source and target == full_target):
            continue
        lowest = source - source % PREVIOUS
        sources = (lowest, lowest + n_nodes) if move_source else (source, source + 1)
        targets = (target, target + 1) if move_source else (genome.n_inputs, n_nodes)
        new_source, new_target = free_pair(genome, sources, targets, regions, False)
        if new_source != NOT_FOUND:
            weight = connections[index].weight
            for moved in range(index, n_connections - 1):
                connections[moved] = connections[moved + 1]
            genome.count[CONNECTIONS] -= 1
            connect(connections, genome.count, new_source, new_target, weight)
            return
        if move_source:
            full_target = target


@helper
def change_activation(genome: GenomeBuffer, settings: Record) -> None:
    """Give a hidden node another of the activation functions that the settings allow."""
    n_hidden = genome.count[NODES] - genome.n_fixed
    if not n_hidden:
        return
    node = genome.nodes[genome.n_fixed + random_index(genome.rng, n_hidden)]
    others = settings.activation_bits & ~(1 << node.activation)
    n_others = 0
    for activation in range(_N_ACTIVATIONS):
        n_others += (others >> activation) & 1
    to_pass = 1 + random_index(genome.rng, n_others) if n_others else 0
    while to_pass:
        node.activation = (node.activation + 1) % _N_ACTIVATIONS
        to_pass -= (others >> node.activation) & 1


@helper
def toggle_connection(genome: GenomeBuffer) -> None:
    """Switch one connection on or off, but close no cycle and leave at least one enabled."""
    n_connections = genome.count[CONNECTIONS]
    n_enabled = count_enabled(genome.connections, n_connections)
    update_index(genome)
    first = random_index(genome.rng, n_connections)
    for attempt in range(n_connections):
        connection = genome.connections[(first + attempt) % n_connections]
        if connection.enabled:
            allowed = n_enabled > 1
        else:
            mark_ancestors(genome, np.int64(connection.source))
            allowed = connection.recurrent or not genome.marks[connection.target]
        if allowed:
            connection.enabled = not connection.enabled
            return


@helper
def mutate(genome: GenomeBuffer, settings: Record, regions: Pointer, splits: Pointer) -> None:
    """Apply each operator with its own probability, independently of the others."""
    rng = genome.rng
    step_scale = math.exp(-random(rng) * math.log(settings.step_spread))  # log-uniform, up to 1
    focus = NO_REGION
    if settings.n_regions > 0 and random(rng) < settings.region_focus:
        focus = random_index(rng, settings.n_regions)
    if random(rng) < settings.weight_shift:
        shift_weights(genome, settings, step_scale, focus)
    if random(rng) < settings.bias_shift:
        shift_biases(genome, settings, step_scale, focus)
    if random(rng) < settings.add_connection:
        add_connection(genome, settings, regions)
    if random(rng) < settings.remove_connection:
        remove_connection(genome)
    if random(rng) < settings.add_node:
        add_node(genome, settings, regions, splits)
    if random(rng) < settings.remove_node:
        remove_node(genome)
    if random(rng) < settings.rewire:
        rewire(genome, regions)
    if random(rng) < settings.change_activation:
        change_activation(genome, settings)
    if random(rng) < settings.toggle_connection:
        toggle_connection(genome)
