"""Places a network's nodes in layers, from inputs on the left to outputs on the right."""

import math

import numpy as np

from neatgym.evolution.genome import Genome

_SWEEPS, _LONGEST_COLUMN = 6, 24
MOST_IDLE_INPUTS = 32  # beyond this many inputs, those that nothing reads are left out


def layers(genome: Genome) -> list[list[int]]:
    """The nodes of each layer from top to bottom, as places in `genome.nodes`."""
    units, n_fixed = list(genome.network.units(0)), genome.n_inputs + genome.n_outputs
    neighbours: dict[int, list[int]] = {unit.node: list(unit.sources) for unit in units}
    depth = dict.fromkeys(range(genome.n_inputs), 0)
    for unit in units:
        depth[unit.node] = 1 + max((depth[source] for source in unit.sources), default=0)
    readers: dict[int, list[int]] = {node: [] for node in depth}
    for unit in units:
        for source in unit.sources:
            readers[source].append(unit.node)
            neighbours.setdefault(source, []).append(unit.node)
    last = max(depth.values())
    columns: list[list[int]] = [[] for _ in range(last + 1)]
    for node in sorted(depth):
        if node >= genome.n_inputs:
            columns[depth[node] if readers[node] else last].append(node)
        elif readers[node] or genome.n_inputs <= MOST_IDLE_INPUTS:
            columns[0].append(node)

    # Each node moves towards the mean height of its neighbours, but regions stay together.
    home = genome.genes.nodes["region"].tolist()
    for column in columns:
        column.sort(key=home.__getitem__)
    height = {
        node: (at + 0.5) / len(column) for column in columns for at, node in enumerate(column)
    }
    for _ in range(_SWEEPS):
        for column in columns[1:-1]:
            pull = {node: np.mean([height[other] for other in neighbours[node]]) for node in column}
            column.sort(key=lambda node: (home[node], pull[node], node >= n_fixed))
            height |= {node: (at + 0.5) / len(column) for at, node in enumerate(column)}
    return columns


def _wrapped(layer: list[int]) -> list[list[int]]:
    """A long layer as several columns side by side, so that a drawing is not one thin strip."""
    count = math.ceil(len(layer) / _LONGEST_COLUMN)
    return [layer[first::count] for first in range(count)]


def positions(genome: Genome) -> tuple[dict[int, tuple[float, float]], float, float]:
    """Each node's (x, y) in inches, and the width and height that they span."""
    inputs, *inner, outputs = layers(genome)
    columns = [inputs, *(part for layer in inner for part in _wrapped(layer)), outputs]
    connections = genome.size[1]
    height = max(0.56 * max(map(len, columns)), min(0.55 * connections**0.5, 12), 1.3)
    step = max(3.6 / (len(columns) - 1), 1.0 if len(columns) > 8 else 1.4)
    places = {}
    for index, column in enumerate(columns):
        # Inner layers are staggered, so that a long connection seldom runs through a node.
        lean = 0.3 * np.sin(2.4 * index) if 0 < index < len(columns) - 1 else 0.0
        for at, node in enumerate(column):
            places[node] = index * step, height * (1 - (at + 0.5 + lean) / len(column))
    return places, step * (len(columns) - 1), height
