"""What every export has to say about a network, whatever its language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.spaces import KeyPath, choices, leaves
from neatgym.evolution.genome import Genome
from neatgym.export.components import action_components
from neatgym.policy.names import node_names, printable, used_inputs
from neatgym.policy.neat_policy import NeatPolicy

# `storage.outputs` knows an earlier export, which it may replace, by these first words.
FIRST_WORDS = "Exported by neatgym"
# After "x_" or "y_", such a name is an identifier that no language or math.h has taken.
_IDENTIFIER = re.compile(r"(?=.{1,40}\Z)[A-Za-z0-9]+(_[A-Za-z0-9]+)*")


class Input(NamedTuple):
    """One input of the network, which is (float32(number - offset) - shift) * scale.

    Attributes:
        path: The keys and indices that lead to its number in an observation.
        position: Where that number is among all those of an observation.
        equals: For a one-hot input, the number that sets it. The input then reads 1 or 0.
    """

    path: KeyPath
    position: int
    equals: int | None
    offset: float
    shift: float
    scale: float


class Description:
    """A policy or a bare genome. A node is known by its index in `genome.nodes`.

    Attributes:
        environment: Its id, or None for a bare genome, whose outputs are not decoded.
        preprocessor: For a bare genome, plain vectors with no scaling.
        units: The nodes to compute, in order.
        slots: For each node that the next step reads, its place in the memory.
        components: The numbers of an action.
        arguments: The names of what an exported `predict` takes.
        lengths: Of those arguments that are flat lists.
        result: The name of what it gives.
        names: Of each node, as printable text.
        variables: For each node, an identifier, which holds its name if that fits.
    """

    def __init__(self, source: NeatPolicy | Genome) -> None:
        if isinstance(source, NeatPolicy):
            genome = source.genome
            self.environment: str | None = source.env.id
            self.preprocessor = source.preprocessor
        else:
            genome = source
            self.environment = None
            self.preprocessor = Preprocessor(_vector(genome.n_inputs), _vector(genome.n_outputs))
        self.genome = genome
        self.is_bare = self.environment is None
        self.masked = self.preprocessor.masked
        self.inputs = list(network_inputs(self.preprocessor))
        self.used_inputs = used_inputs(source)
        self.units = list(genome.network.units(0))
        self.outputs = range(genome.n_inputs, genome.n_inputs + genome.n_outputs)
        remembered = {
            node
            for unit in self.units
            for node, is_recurrent in zip(unit.sources, unit.recurrent)
            if is_recurrent
        }
        self.slots = {node: slot for slot, node in enumerate(sorted(remembered))}
        self.components = list(action_components(self.preprocessor.decoder))
        self.arguments = ["inputs" if self.is_bare else "observation"]
        self.result = "outputs" if self.is_bare else "action"
        self.lengths = {"inputs": genome.n_inputs} if self.is_bare else {}
        for name, length in ("memory", len(self.slots)), ("mask", self.masked * genome.n_outputs):
            if length:
                self.arguments.append(name)
                self.lengths[name] = length
        self.names = node_names(source)
        self.variables = [
            *_variables("x", self.names[: genome.n_inputs]),
            *_variables("y", self.names[genome.n_inputs : self.outputs.stop]),
            *self.names[self.outputs.stop :],  # h1, h2 and so on
        ]

    def remark(self, node: int) -> str:
        """What a node's variable does not tell: its name and its region. It may be empty."""
        name = self.names[node]
        variable = self.variables[node]
        region = self.genome.nodes[node].region
        remarks = [] if name in (variable, variable[2:]) else [name]
        if region:
            remarks.append(f"region {printable(region)}")
        return ", ".join(remarks)


def distinct(names: list[str]) -> list[str]:
    """The names, with "#2", "#3" and so on after each that an earlier one has taken."""
    given = set(names)
    found: dict[str, None] = {}
    for plain_name in names:
        name = plain_name
        number = 1
        while name in found or (number > 1 and name in given):
            number += 1
            name = f"{plain_name}#{number}"
        found[name] = None
    return list(found)


def _vector(size: int) -> Box:
    return Box(-np.inf, np.inf, (size,))


def _variables(letter: str, names: list[str]) -> Iterator[str]:
    for index, name in enumerate(names):
        numbered = f"{letter}{index}"
        yield f"{letter}_{name}" if name != numbered and _IDENTIFIER.fullmatch(name) else numbered


def network_inputs(preprocessor: Preprocessor) -> Iterator[Input]:
    offsets = preprocessor.encoder.offset
    if offsets is None:
        offsets = np.zeros(preprocessor.n_inputs)
    scaling = zip(offsets.tolist(), preprocessor.kernel_shift.tolist(), preprocessor.scale.tolist())
    for position, (path, values) in enumerate(_numbers(preprocessor.observation_space)):
        for value in values or [None]:
            yield Input(path, position, value, *next(scaling))


def _numbers(space: Space) -> Iterator[tuple[KeyPath, range | None]]:
    """The path to each number of an observation, with its values if it is a choice."""
    for path, leaf in leaves(space):
        paths = [path + index for index in np.ndindex(leaf.shape or ())]
        if isinstance(leaf, Discrete | MultiDiscrete):
            sizes, starts = choices(leaf)
            for item, size, start in zip(paths, sizes.tolist(), starts.tolist()):
                yield item, range(start, start + size)
        else:
            yield from ((item, None) for item in paths)
