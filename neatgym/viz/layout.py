"""Places a network's nodes in layers, from inputs on the left to outputs on the right."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from neatgym.evolution.genome import Genome
from neatgym.viz.subgraph import Subgraph

_ORDERING_SWEEPS = 6
_MAX_COLUMN_LENGTH = 24  # a longer hidden layer is split, so that a drawing is not a thin strip
# Lengths are in inches.
_ROW_HEIGHT = 0.56
_MIN_HEIGHT = 1.3
_MIN_WIDTH = 3.6
# Many connections need room of their own: this height times the square root of their number.
_CONNECTION_HEIGHT = 0.55
_MAX_CONNECTION_HEIGHT = 12.0
_COLUMN_WIDTH = 1.4
_NARROW_COLUMN_WIDTH = 1.0
_MAX_WIDE_COLUMNS = 8
# Hidden columns move up or down, so that a long connection seldom runs through a node.
_STAGGER_ROWS = 0.3
_GOLDEN_ANGLE = 2.4  # radians; its multiples give nearby columns different staggers


class Layout(NamedTuple):
    """Each node's (x, y), and the size that they span from (0, 0), in inches."""

    positions: dict[int, tuple[float, float]]
    width: float
    height: float


def lay_out(genome: Genome, graph: Subgraph) -> Layout:
    """Positions for the nodes of `graph`, such that every connection runs to the right."""
    layers = _layers(genome, graph)
    _reduce_crossings(layers, genome, graph)
    inputs, *hidden, outputs = layers
    columns = [inputs, *(column for layer in hidden for column in _split(layer)), outputs]
    n_gaps = len(columns) - 1
    height = max(
        _ROW_HEIGHT * max(map(len, columns)),
        min(_CONNECTION_HEIGHT * math.sqrt(graph.n_connections), _MAX_CONNECTION_HEIGHT),
        _MIN_HEIGHT,
    )
    min_gap = _COLUMN_WIDTH if len(columns) <= _MAX_WIDE_COLUMNS else _NARROW_COLUMN_WIDTH
    gap = max(_MIN_WIDTH / n_gaps, min_gap)
    positions = {}
    for index, column in enumerate(columns):
        stagger = _STAGGER_ROWS * math.sin(_GOLDEN_ANGLE * index) if 0 < index < n_gaps else 0.0
        for row, node in enumerate(column):
            positions[node] = (index * gap, height * (1 - (row + 0.5 + stagger) / len(column)))
    return Layout(positions, gap * n_gaps, height)


def _layers(genome: Genome, graph: Subgraph) -> list[list[int]]:
    """The nodes by their longest path from an input. Outputs that nothing reads come last."""
    depth = dict.fromkeys(graph.inputs, 0)
    for unit in graph.units:
        depth[unit.node] = 1 + max((depth[source] for source in unit.sources), default=0)
    outputs = set(range(genome.n_inputs, genome.n_inputs + genome.n_outputs))
    final_outputs = outputs - graph.sources
    last = 1 + max((depth[node] for node in depth if node not in final_outputs), default=0)
    layers: list[list[int]] = [[] for _ in range(last + 1)]
    for node in sorted(depth):
        layers[last if node in final_outputs else depth[node]].append(node)
    return layers


def _reduce_crossings(layers: list[list[int]], genome: Genome, graph: Subgraph) -> None:
    """Sort each hidden layer in place by its nodes' neighbours' heights, keeping regions whole."""
    neighbours = defaultdict(list)
    for unit in graph.units:
        for source in unit.sources:
            neighbours[unit.node].append(source)
            neighbours[source].append(unit.node)
    regions = genome.genes.nodes["region"].tolist()
    first_hidden = genome.n_inputs + genome.n_outputs
    heights: dict[int, float] = {}
    for layer in layers:
        layer.sort(key=lambda node: regions[node])
        heights |= _relative_heights(layer)

    def rank(node: int) -> tuple[int, float, bool]:
        mean_height = float(np.mean([heights[other] for other in neighbours[node]]))
        return regions[node], mean_height, node >= first_hidden

    for _ in range(_ORDERING_SWEEPS):
        for layer in layers[1:-1]:
            layer.sort(key=rank)
            heights |= _relative_heights(layer)


def _relative_heights(layer: list[int]) -> dict[int, float]:
    return {node: (row + 0.5) / len(layer) for row, node in enumerate(layer)}


def _split(layer: list[int]) -> list[list[int]]:
    n_columns = math.ceil(len(layer) / _MAX_COLUMN_LENGTH)
    return [layer[first::n_columns] for first in range(n_columns)]
