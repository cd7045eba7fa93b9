"""The mutation operators. Each edits a draft in place, or leaves it alone if it has no move."""

import math
from typing import Any

import numpy as np

from neatgym.evolution.innovations import NEXT, number_for
from neatgym.evolution.operators.free_pairs import free_pair
from neatgym.evolution.operators.genome_buffer import (
    CONNECTIONS,
    NODES,
    Draft,
    connect,
    index_draft,
    keep_marked_nodes,
    mark_ancestors,
    pair_key,
    place_of,
    random_enabled,
)
from neatgym.evolution.operators.rng import below, normal, uniform, within
from neatgym.native.jit import helper
from neatgym.native.pointers import Pointer
from neatgym.network.activations import ACTIVATIONS
from neatgym.network.genes import NO_REGION

_N_ACTIVATIONS = len(ACTIVATIONS)
_EPSILON = 1e-9


@helper
def _spared(node: Any, focus: int) -> bool:
    """Whether a node belongs to another region than the one in focus, if there is one."""
    return focus != NO_REGION and node.region != NO_REGION and node.region != focus


@helper
def shift_weights(draft: Draft, rules: Any, step: float, focus: int) -> None:
    limit = rules.weight_limit
    for at in range(draft.count[CONNECTIONS]):
        connection = draft.connections[at]
        if _spared(draft.nodes[connection.target], focus):
            continue
        if uniform(draft.rng) < rules.weight_reset_rate * step:
            connection.weight = within(draft.rng, limit)
        else:
            moved = connection.weight + normal(draft.rng) * rules.weight_shift_stddev * step
            connection.weight = min(max(moved, -limit), limit)


@helper
def shift_biases(draft: Draft, rules: Any, step: float, focus: int) -> None:
    for at in range(draft.n_inputs, draft.count[NODES]):
        if _spared(draft.nodes[at], focus):
            continue
        moved = draft.nodes[at].bias + normal(draft.rng) * rules.bias_shift_stddev * step
        draft.nodes[at].bias = min(max(moved, -rules.bias_limit), rules.bias_limit)


@helper
def add_connection(draft: Draft, rules: Any, regions: Pointer) -> None:
    index_draft(draft)
    sources, targets = (0, draft.count[NODES]), (draft.n_inputs, draft.count[NODES])
    local = rules.n_regions > 0 and uniform(draft.rng) < rules.region_locality
    source, target = free_pair(draft, sources, targets, regions, local)
    # Modules start fully wired, so falling back would give them nothing but crossing connections.
    if source < 0 and local and not rules.modular:
        source, target = free_pair(draft, sources, targets, regions, False)
    if source >= 0:
        connect(
            draft.connections,
            draft.count,
            source,
            target,
            within(draft.rng, rules.new_weight_range),
        )


@helper
def remove_connection(draft: Draft) -> None:
    total, enabled, chosen = 0.0, 0, 0
    for at in range(draft.count[CONNECTIONS]):
        if draft.connections[at].enabled:
            odds = 1.0 / (abs(draft.connections[at].weight) + _EPSILON)
            total += odds
            enabled += 1
            if uniform(draft.rng) * total < odds:
                chosen = at
    if enabled > 1:
        draft.connections[chosen].enabled = False


@helper
def _inherited_region(draft: Draft, rules: Any, source: int, target: int) -> int:
    for hidden in (True, False):
        for end in (target, source):
            if (end >= draft.n_fixed) == hidden and draft.nodes[end].region != NO_REGION:
                return draft.nodes[end].region
    return below(draft.rng, rules.n_regions)


@helper
def add_node(draft: Draft, rules: Any, regions: Pointer, splits: Pointer) -> None:
    nodes, connections, count = draft.nodes, draft.connections, draft.count
    at, _ = random_enabled(connections, count[CONNECTIONS], uniform(draft.rng))
    if at < 0:
        return
    split = connections[at]
    split.enabled = False
    region, activation = NO_REGION, rules.hidden_activation
    if rules.n_regions:
        region = _inherited_region(draft, rules, np.int64(split.source), np.int64(split.target))
        activation = regions[region].activation
    identity = number_for(splits, pair_key(nodes, split))
    for other in range(draft.n_fixed, count[NODES]):
        if nodes[other].id == identity:  # this genome has split the pair before
            identity = splits[NEXT]
            splits[NEXT] += 1
    place = count[NODES]
    while nodes[place - 1].id > identity:
        nodes[place] = nodes[place - 1]
        place -= 1
    count[NODES] += 1
    node = nodes[place]
    node.id, node.region, node.activation, node.bias = identity, region, activation, 0.0
    for other in range(count[CONNECTIONS]):
        connections[other].source += connections[other].source >= place
        connections[other].target += connections[other].target >= place
    source, target, weight = np.int64(split.source), np.int64(split.target), split.weight
    connect(connections, count, source, place, 1.0)
    connect(connections, count, place, target, weight)


@helper
def remove_node(draft: Draft) -> None:
    connections, count = draft.connections, draft.count
    if count[NODES] == draft.n_fixed:
        return
    node = draft.n_fixed + below(draft.rng, count[NODES] - draft.n_fixed)
    feeders = place_of(connections, count[CONNECTIONS], 0, node + 1) - place_of(
        connections, count[CONNECTIONS], 0, node
    )
    for target in range(draft.n_inputs, count[NODES]):
        at = place_of(connections, count[CONNECTIONS], node, target)
        out = connections[at]
        if at < count[CONNECTIONS] and out.source == node and out.target == target and out.enabled:
            weight = out.weight
            for feeder in range(
                feeders
            ):  # each bypass moves the connections, so look them up again
                into = connections[place_of(connections, count[CONNECTIONS], 0, node) + feeder]
                if into.enabled:
                    connect(connections, count, np.int64(into.source), target, into.weight * weight)
    for other in range(count[NODES]):
        draft.marks[other] = other != node
    keep_marked_nodes(draft)


@helper
def rewire(draft: Draft, regions: Pointer) -> None:
    connections, n_connections, n_nodes = (
        draft.connections,
        draft.count[CONNECTIONS],
        draft.count[NODES],
    )
    first, _ = random_enabled(connections, n_connections, uniform(draft.rng))
    if first < 0:
        return
    index_draft(draft)
    source_first = uniform(draft.rng) < 0.5
    stuck = np.int64(-1)  # connections into one target have the same choice of new sources
    for attempt in range(2 * n_connections):
        at = (first + attempt) % n_connections
        source, target = np.int64(connections[at].source), np.int64(connections[at].target)
        move_source = source_first == (attempt < n_connections)
        if not connections[at].enabled or (move_source and target == stuck):
            continue
        sources = (0, n_nodes) if move_source else (source, source + 1)
        targets = (target, target + 1) if move_source else (draft.n_inputs, n_nodes)
        new_source, new_target = free_pair(draft, sources, targets, regions, False)
        if new_source >= 0:
            weight = connections[at].weight
            draft.count[CONNECTIONS] -= 1
            for moved in range(at, n_connections - 1):
                connections[moved] = connections[moved + 1]
            connect(connections, draft.count, new_source, new_target, weight)
            return
        if move_source:
            stuck = target


@helper
def change_activation(draft: Draft) -> None:
    hidden = draft.count[NODES] - draft.n_fixed
    if hidden:
        node = draft.nodes[draft.n_fixed + below(draft.rng, hidden)]
        other = node.activation + 1 + below(draft.rng, _N_ACTIVATIONS - 1)
        node.activation = other % _N_ACTIVATIONS


@helper
def toggle_connection(draft: Draft) -> None:
    n_connections = draft.count[CONNECTIONS]
    _, enabled = random_enabled(draft.connections, n_connections, 0.0)
    index_draft(draft)
    first = below(draft.rng, n_connections)
    for attempt in range(n_connections):
        connection = draft.connections[(first + attempt) % n_connections]
        mark_ancestors(draft, np.int64(connection.source))
        if enabled > 1 if connection.enabled else not draft.marks[connection.target]:
            connection.enabled = not connection.enabled
            return


@helper
def mutate(draft: Draft, rules: Any, regions: Pointer, splits: Pointer) -> None:
    """Draw each operator on its own."""
    rng = draft.rng
    step = math.exp(-uniform(rng) * math.log(rules.step_spread))
    focused = rules.n_regions > 0 and uniform(rng) < rules.region_focus
    focus = below(rng, rules.n_regions) if focused else NO_REGION
    if uniform(rng) < rules.weight_shift:
        shift_weights(draft, rules, step, focus)
    if uniform(rng) < rules.bias_shift:
        shift_biases(draft, rules, step, focus)
    if uniform(rng) < rules.add_connection:
        add_connection(draft, rules, regions)
    if uniform(rng) < rules.remove_connection:
        remove_connection(draft)
    if uniform(rng) < rules.add_node:
        add_node(draft, rules, regions, splits)
    if uniform(rng) < rules.remove_node:
        remove_node(draft)
    if uniform(rng) < rules.rewire:
        rewire(draft, regions)
    if uniform(rng) < rules.change_activation:
        change_activation(draft)
    if uniform(rng) < rules.toggle_connection:
        toggle_connection(draft)
