"""One genome, as users read and handle it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neatgym.config import Config, Settings, as_config
from neatgym.errors import InputError, whole_number
from neatgym.evolution.breeding import breed, clones
from neatgym.evolution.innovations import Registry
from neatgym.evolution.operators.params import rules_for
from neatgym.evolution.regions import owners
from neatgym.network.genes import NO_REGION, Genes
from neatgym.network.networks import Networks
from neatgym.storage.genome_format import genes_from_dict, genes_to_dict


class Node(NamedTuple):
    id: int
    kind: str
    bias: float
    activation: str
    region: str | None


class Connection(NamedTuple):
    source: int
    target: int
    weight: float
    enabled: bool
    innovation: int


class Genome:
    """An unchanging copy of one genome. Get one from a `Population`, a policy or `from_dict`."""

    def __init__(self, genes: Genes, regions: tuple[str, ...]) -> None:
        self.genes = genes
        self.regions = regions  # the names that the genes' region numbers stand for
        self.n_inputs, self.n_outputs = genes.n_inputs, genes.n_outputs

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Genome":
        return cls(*genes_from_dict(data, "genome"))

    def to_dict(self) -> dict[str, Any]:
        return genes_to_dict(self.genes, self.regions)

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """Inputs, outputs, then hidden nodes."""
        return tuple(Node(**node) for node in self.to_dict()["nodes"])

    @cached_property
    def connections(self) -> tuple[Connection, ...]:
        """In order of innovation, disabled ones included."""
        return tuple(Connection(**connection) for connection in self.to_dict()["connections"])

    @cached_property
    def network(self) -> Networks:
        return Networks.from_genes(self.genes)

    @property
    def size(self) -> tuple[int, int]:
        """The hidden nodes and the connections that reach an output."""
        hidden, connections = self.network.sizes()
        return int(hidden[0]), int(connections[0])

    def activate(self, x: ArrayLike) -> np.ndarray:
        """The outputs (batch, n_outputs) for inputs (batch, n_inputs), or for one sample."""
        samples = np.asarray(x)
        if samples.shape == (self.n_inputs,):
            return self.network.activate(samples[None])[0, 0]
        return self.network.activate(samples)[0]

    def mutated(self, config: Settings = None, seed: int = 0) -> "Genome":
        """A child made by the same operators that a population uses."""
        settings = as_config(config)
        genes = self.genes_under(settings)
        plan = clones(np.zeros(1, np.int64), np.random.default_rng(whole_number("seed", seed, 0)))
        child = breed(genes, plan, rules_for(settings), Registry.after(genes))
        return Genome(child, region_names(settings) or self.regions)

    def genes_under(self, config: Config) -> Genes:
        """A copy of the genes, with the region numbers and ownership of these settings."""
        genes, names = self.genes.one(0), region_names(config)
        if names:
            n_fixed, home = self.n_inputs + self.n_outputs, genes.nodes["region"]
            for number in set(home[n_fixed:].tolist()) - {NO_REGION}:
                if self.regions[number] not in names:
                    raise InputError(
                        f"The genome has nodes in region {self.regions[number]!r}, "
                        f"but the settings define only {', '.join(map(repr, names))}."
                    )
            renumbered = [
                names.index(name) if name in names else NO_REGION for name in self.regions
            ]
            home[:] = np.array([*renumbered, NO_REGION])[home]
            home[:n_fixed] = owners(config, self.n_inputs, self.n_outputs)
        return genes

    def trimmed(self) -> "Genome":
        """The same network, bit for bit, without the genes that it does not use."""
        used = np.arange(len(self.genes.nodes)) < self.n_inputs
        used[[unit.node for unit in self.network.units(0)]] = True
        connections = self.genes.connections[
            self.genes.connections["enabled"] & used[self.genes.connections["target"]]
        ]
        place = np.cumsum(used) - 1
        connections["source"], connections["target"] = (
            place[connections["source"]],
            place[connections["target"]],
        )
        genes = Genes.repeat(self.genes.nodes[used], connections, self.n_inputs, self.n_outputs)
        return Genome(genes, self.regions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Genome) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.nodes, self.connections))

    def __repr__(self) -> str:
        hidden, connections = self.size
        return (
            f"<Genome: {self.n_inputs} inputs, {hidden} hidden, "
            f"{self.n_outputs} outputs, {connections} connections>"
        )


def region_names(config: Config) -> tuple[str, ...]:
    return tuple(region.name for region in config.regions)
