"""Places a network's nodes in columns: the inputs, the hidden layers, and last all the outputs.

The hidden columns share their rows. A connection that skips a column gets a track of its own
between those rows, so it never meets a node on its way.
"""

import math
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from neatgym.evolution.genome import Genome
from neatgym.viz.subgraph import Subgraph

_ORDERING_SWEEPS = 6
_MAX_COLUMN_LENGTH = 24  # a longer hidden layer is split, so that a drawing is not a thin strip
# Lengths are in inches.
NODE_RADIUS = 0.23
_ROW_HEIGHT = 0.58
_ROW_HEIGHT_WITH_LOOPS = 0.92
_TRACK_HEIGHT = 0.2
_MIN_HEIGHT = 1.3
_MIN_WIDTH = 3.6
# Many connections need room of their own: this height times the square root of their number.
_CONNECTION_HEIGHT = 0.55
_MAX_CONNECTION_HEIGHT = 12.0
_COLUMN_WIDTH = 1.7
_NARROW_COLUMN_WIDTH = 1.25
_MAX_WIDE_COLUMNS = 6
_MAX_STRETCHED_WIDTH = 12.0  # up to here, a drawing is about as wide as it is high


class Layout(NamedTuple):
    """Where things go, in inches from the lower left.

    Attributes:
        positions: Each node's (x, y).
        tracks: The y at which a connection passes the columns that it skips, by its index.
        gap: From one column to the next.
    """

    positions: dict[int, tuple[float, float]]
    tracks: dict[int, float]
    gap: float
    width: float
    height: float


def lay_out(genome: Genome, graph: Subgraph) -> Layout:
    """It depends on which nodes are connected, and not on the weights."""
    layers = _layers(genome, graph)
    _reduce_crossings(layers, genome, graph)
    inputs, *hidden_layers, outputs = layers
    hidden = [column for layer in hidden_layers for column in _split(layer)]
    columns = [inputs, *hidden, outputs]
    column_of = {node: index for index, column in enumerate(columns) for node in column}

    # A level runs from 0 at the top to 1 at the bottom.
    n_rows = max(map(len, hidden), default=0)
    row_levels = _relative_heights(list(range(n_rows)))
    row_of = {
        node: int(level * n_rows)
        for column in hidden
        for node, level in _relative_heights(column).items()
    }
    levels = _relative_heights(inputs) | _relative_heights(outputs)
    levels |= {node: row_levels[row] for node, row in row_of.items()}
    track_levels = {
        index: (levels[edge.source] + levels[edge.target]) / 2
        for index, edge in enumerate(graph.edges)
        if abs(column_of[edge.target] - column_of[edge.source]) > 1
    }
    has_loops = any(edge.source == edge.target for edge in graph.edges)
    row_height = _ROW_HEIGHT_WITH_LOOPS if has_loops else _ROW_HEIGHT
    row_levels, track_levels, hidden_height = _stacked(row_levels, track_levels, row_height)
    levels |= {node: row_levels[row] for node, row in row_of.items()}

    height = max(
        hidden_height,
        row_height * len(outputs),
        _ROW_HEIGHT * len(inputs),
        _room_for(len(graph.edges)),
        _MIN_HEIGHT,
    )
    n_gaps = len(columns) - 1
    min_gap = _COLUMN_WIDTH if len(columns) <= _MAX_WIDE_COLUMNS else _NARROW_COLUMN_WIDTH
    gap = max(max(min(height, _MAX_STRETCHED_WIDTH), _MIN_WIDTH) / n_gaps, min_gap)
    return Layout(
        positions={
            node: (column_of[node] * gap, height * (1 - levels[node])) for node in graph.nodes
        },
        tracks={index: height * (1 - level) for index, level in track_levels.items()},
        gap=gap,
        width=gap * n_gaps,
        height=height,
    )


def _room_for(n_connections: int) -> float:
    return min(_CONNECTION_HEIGHT * math.sqrt(n_connections), _MAX_CONNECTION_HEIGHT)


def _stacked(
    rows: dict[int, float], tracks: dict[int, float], row_height: float
) -> tuple[dict[int, float], dict[int, float], float]:
    """Levels in the same order at which each row and track has its room, and the least height."""
    n_tracks = len(tracks)
    track_height = min(_TRACK_HEIGHT, _room_for(n_tracks) / max(n_tracks, 1))
    height = row_height * len(rows) + track_height * n_tracks
    items = [(level, True, row) for row, level in rows.items()]
    items += [(level, False, track) for track, level in tracks.items()]
    new_rows: dict[int, float] = {}
    new_tracks: dict[int, float] = {}
    used = 0.0
    for _, is_row, key in sorted(items):
        levels, size = (new_rows, row_height) if is_row else (new_tracks, track_height)
        levels[key] = (used + size / 2) / height
        used += size
    return new_rows, new_tracks, height


def _layers(genome: Genome, graph: Subgraph) -> list[list[int]]:
    """The inputs, the hidden nodes by their longest path within one step, and the outputs."""
    depth = dict.fromkeys(graph.nodes, 0)
    for edge in graph.edges:
        if not edge.recurrent:
            depth[edge.target] = max(depth[edge.target], depth[edge.source] + 1)
    inputs: list[int] = []
    outputs: list[int] = []
    hidden = defaultdict(list)
    for node in sorted(graph.nodes):
        kind = genome.nodes[node].kind
        if kind == "hidden":
            hidden[max(depth[node], 1)].append(node)
        else:
            (inputs if kind == "input" else outputs).append(node)
    return [inputs, *(hidden[number] for number in sorted(hidden)), outputs]


def _reduce_crossings(layers: list[list[int]], genome: Genome, graph: Subgraph) -> None:
    """Sort each hidden layer in place by its nodes' neighbours' heights, keeping regions whole."""
    neighbours = defaultdict(list)
    for edge in graph.edges:
        neighbours[edge.target].append(edge.source)
        neighbours[edge.source].append(edge.target)
    regions = genome.genes.nodes["region"].tolist()
    heights: dict[int, float] = {}
    for layer in layers:
        layer.sort(key=lambda node: regions[node])
        heights |= _relative_heights(layer)

    def rank(node: int) -> tuple[int, float]:
        return regions[node], fmean([heights[other] for other in neighbours[node]])

    for _ in range(_ORDERING_SWEEPS):
        for layer in layers[1:-1]:
            layer.sort(key=rank)
            heights |= _relative_heights(layer)


def _relative_heights(layer: list[int]) -> dict[int, float]:
    return {node: (row + 0.5) / len(layer) for row, node in enumerate(layer)}


def _split(layer: list[int]) -> list[list[int]]:
    n_columns = math.ceil(len(layer) / _MAX_COLUMN_LENGTH)
    return [layer[first::n_columns] for first in range(n_columns)]
