"""One genome, as users read and handle it."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neatgym.common.formatting import counted
from neatgym.config import Config, Settings, as_config
from neatgym.errors import InputError, whole_number
from neatgym.evolution.breeding import asexual_plan, breed
from neatgym.evolution.innovations import InnovationTracker
from neatgym.evolution.operators.params import MutationParams
from neatgym.evolution.regions import fixed_node_regions
from neatgym.network.genes import NO_REGION, Genes
from neatgym.network.networks import Networks
from neatgym.storage.genome_file import StoredGenome, read_genome, write_genome
from neatgym.storage.genome_format import genes_from_dict, genes_to_dict


class Node(NamedTuple):
    """A node gene. `kind` is "input", "output" or "hidden"."""

    id: int
    kind: str
    bias: float
    activation: str
    region: str | None


class Connection(NamedTuple):
    """A connection gene. `source` and `target` are node ids.

    A recurrent one reads its source's value of the previous step.
    """

    source: int
    target: int
    weight: float
    enabled: bool
    innovation: int
    recurrent: bool = False


class Genome:
    """An immutable copy of one genome, from a `Population`, a policy, `load` or `from_dict`.

    Two genomes are equal if all their genes are, and a genome can be a key of a dict.

    Attributes:
        genes: Its genes as flat arrays.
        regions: The names that the genes' region numbers stand for.
        n_inputs: Its number of inputs.
        n_outputs: Its number of outputs.
        input_names: What drawings, equations and exports call its inputs; empty until `named`.
        output_names: Likewise.
    """

    def __init__(
        self,
        genes: Genes,
        regions: tuple[str, ...],
        input_names: tuple[str, ...] = (),
        output_names: tuple[str, ...] = (),
    ) -> None:
        self.genes = genes
        self.regions = regions
        self.input_names = input_names
        self.output_names = output_names
        self.n_inputs = genes.n_inputs
        self.n_outputs = genes.n_outputs

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Genome":
        """Build a genome from plain data.

        Args:
            data: As `to_dict` returns. Inputs have the ids 0 to n_inputs - 1, and outputs the next
                ones. A node needs only "id" and "kind", and a connection only "source", "target"
                and "weight".

        Raises:
            InputError: If a key or value is wrong, or ordinary connections form a cycle.
        """
        genes, regions = genes_from_dict(data, "genome")
        return cls(genes, regions)

    def to_dict(self) -> dict[str, Any]:
        """The genome as JSON data.

        Returns:
            "nodes" and "connections": lists of dicts with the fields of `Node` and `Connection`.
            "recurrent" is left out where it is false.
        """
        return genes_to_dict(self.genes, self.regions)

    @classmethod
    def load(cls, path: str | os.PathLike) -> "Genome":
        """Read a file that `save` wrote.

        Raises:
            InputError: The file is missing or damaged, or of a newer release.
        """
        stored = read_genome(path)
        try:
            return cls(stored.genes, stored.regions).named(stored.input_names, stored.output_names)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def save(self, path: str | os.PathLike) -> None:
        """Write one JSON file with all its genes and its names.

        Raises:
            InputError: `path` is read-only, source code, or one of a run's own files.
        """
        stored = StoredGenome(self.genes, self.regions, self.input_names, self.output_names)
        write_genome(path, stored)

    def named(self, inputs: Iterable[str] = (), outputs: Iterable[str] = ()) -> "Genome":
        """The same genes, with names for drawings, equations and exports.

        Args:
            inputs: One for each input, such as a table's columns, or none.
            outputs: One for each output, or none.

        Raises:
            InputError: If they are not distinct texts, or not as many.
        """
        input_names = _names(inputs, self.n_inputs, "input")
        output_names = _names(outputs, self.n_outputs, "output")
        return Genome(self.genes, self.regions, input_names, output_names)

    def with_scaling(self, shift: ArrayLike, scale: ArrayLike) -> "Genome":
        """A genome that gives for x what this one gives for (x - shift) * scale.

        Args:
            shift: A number, or one for each input.
            scale: Likewise.

        Raises:
            InputError: If they have another shape or are not finite, or if a recurrent connection
                reads a shifted input, whose value before the first step would differ.
        """
        shifts, scales = (_per_input(values, self.n_inputs) for values in (shift, scale))
        genes = self.genes.one(0)
        from_input = genes.connections["source"] < self.n_inputs
        genes.connections["weight"][from_input] *= scales[genes.connections["source"][from_input]]
        read = genes.connections[from_input & genes.connections["enabled"]]
        if shifts[read["source"][read["recurrent"]]].any():
            raise InputError("A recurrent connection reads an input, so it cannot be shifted.")
        np.subtract.at(genes.nodes["bias"], read["target"], read["weight"] * shifts[read["source"]])
        return Genome(genes, self.regions, self.input_names, self.output_names)

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """The node genes: inputs, outputs, then hidden nodes."""
        return tuple(Node(**node) for node in self.to_dict()["nodes"])

    @cached_property
    def connections(self) -> tuple[Connection, ...]:
        """The connection genes in order of innovation, disabled ones included."""
        return tuple(Connection(**connection) for connection in self.to_dict()["connections"])

    @cached_property
    def network(self) -> Networks:
        """The phenotype, as a batch of one network."""
        return Networks.from_genes(self.genes)

    @property
    def size(self) -> tuple[int, int]:
        """The numbers of hidden nodes and of enabled connections that reach an output."""
        hidden, connections = self.network.sizes()
        return int(hidden[0]), int(connections[0])

    @property
    def recurrent(self) -> bool:
        """Whether its outputs depend on earlier steps."""
        return self.network.n_memory > 0

    def activate(self, x: ArrayLike) -> np.ndarray:
        """Run the network.

        Args:
            x: (batch, n_inputs), or (n_inputs,) for one sample.

        Returns:
            float32 (batch, n_outputs), or (n_outputs,) for one sample.

        Raises:
            InputError: If `x` has another shape, or the genome is recurrent.
        """
        samples = np.asarray(x)
        if samples.shape == (self.n_inputs,):
            return self.network.activate(samples[None])[0, 0]
        return self.network.activate(samples)[0]

    def step(self, x: ArrayLike, state: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Run the network on one step of a sequence, or of a batch of sequences.

        Args:
            x: As for `activate`.
            state: From the previous step, or None at the first.

        Returns:
            The outputs, as `activate` gives them, and the state for the next step.

        Raises:
            InputError: If `x` or `state` has another shape.
        """
        samples = np.asarray(x)
        is_single = samples.shape == (self.n_inputs,)
        memory = None if state is None else np.array(state, ndmin=3)
        outputs, memory = self.network.step(samples[None] if is_single else samples, memory)
        return (outputs[0, 0], memory[0, 0]) if is_single else (outputs[0], memory[0])

    def mutated(self, config: Settings = None, seed: int = 0) -> "Genome":
        """Make a child with the same mutation operators that the classic strategy uses.

        Args:
            config: A `Config`, a dict of settings, the path of a TOML file, or None for defaults.
            seed: Decides every random draw.

        Returns:
            The child. Its new genes are numbered on from this genome's highest.

        Raises:
            InputError: If the settings or the seed are wrong, or the regions do not fit.
        """
        settings = as_config(config)
        genes = self.genes_under(settings)
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        plan = asexual_plan(np.zeros(1, np.int64), rng)
        params = MutationParams.from_config(settings)
        child = breed(genes, plan, params, InnovationTracker.from_genome(genes))
        regions = region_names(settings) or self.regions
        return Genome(child, regions, self.input_names, self.output_names)

    def genes_under(self, config: Config) -> Genes:
        """Copy the genes, for use under other settings.

        Args:
            config: If it has regions, hidden nodes keep theirs by name, and inputs and outputs
                go to the regions that own them in `config`.

        Returns:
            The genes, with the region numbers of `config` if it has regions.

        Raises:
            InputError: If a hidden node is in a region that is not among those of `config`.
        """
        genes = self.genes.one(0)
        names = region_names(config)
        if not names:
            return genes
        n_fixed = self.n_inputs + self.n_outputs
        hidden_regions = genes.nodes["region"][n_fixed:]
        old_numbers = hidden_regions.copy()
        for number in set(old_numbers.tolist()) - {NO_REGION}:
            name = self.regions[number]
            if name not in names:
                raise InputError(
                    f"The genome has nodes in region {name!r}, "
                    f"but the settings define only {', '.join(map(repr, names))}."
                )
            hidden_regions[old_numbers == number] = names.index(name)
        genes.nodes["region"][:n_fixed] = fixed_node_regions(config, self.n_inputs, self.n_outputs)
        return genes

    def trimmed(self) -> "Genome":
        """A genome with the same outputs, bit for bit, without the genes that it does not use."""
        used = np.arange(len(self.genes.nodes)) < self.n_inputs
        used[[unit.node for unit in self.network.units(0)]] = True
        return Genome(
            self.genes.with_nodes(used), self.regions, self.input_names, self.output_names
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Genome) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.nodes, self.connections))

    def _repr_svg_(self) -> str:
        """Its drawing, which a notebook shows."""
        return import_module("neatgym.viz.drawing").notebook_svg(self)

    def __repr__(self) -> str:
        hidden, connections = self.size
        return (
            f"<Genome: {self.n_inputs} inputs, {hidden} hidden, "
            f"{self.n_outputs} outputs, {connections} connections>"
        )


def _names(given: Iterable[str], count: int, role: str) -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(given)
    if not all(isinstance(name, str) and name for name in names):
        raise InputError(f"Each name of an {role} must be a text that is not empty.")
    if names and len(names) != count:
        raise InputError(
            f"The genome has {counted(count, role)}, but {counted(len(names), 'name')}."
        )
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"Two {role}s are named {repeated[0]!r}.")
    return tuple(map(str, names))


def _per_input(given: ArrayLike, n_inputs: int) -> np.ndarray:
    values = np.asarray(given, float)
    if values.shape not in ((), (n_inputs,)) or not np.isfinite(values).all():
        raise InputError(f"A shift or a scale is one finite number, or {n_inputs} of them.")
    return np.broadcast_to(values, n_inputs)


def fold_constant_nodes(genome: Genome) -> Genome:
    """Nodes that no input reaches have one value, which moves into their readers' biases."""
    genes = genome.genes.one(0)
    constant = np.zeros(len(genes.nodes), bool)
    for unit in genome.network.units(0):
        constant[unit.node] = constant[unit.sources].all() and not any(unit.recurrent)
    zeros = np.zeros((1, genome.n_inputs))
    network = genome.network
    values = (network.step(zeros)[1] if genome.recurrent else network.activate(zeros, True))[0, 0]
    needless = genes.connections["enabled"] & constant[genes.connections["source"]]
    needless &= ~genes.connections["recurrent"]  # these read 0 at the first step
    folded = genes.connections[needless]
    np.add.at(genes.nodes["bias"], folded["target"], folded["weight"] * values[folded["source"]])
    genes.connections["enabled"][needless] = False
    return Genome(genes, genome.regions)


def region_names(config: Config) -> tuple[str, ...]:
    """The names of the settings' regions, in the order of their numbers."""
    return tuple(region.name for region in config.regions)
