"""One genome as JSON data, in which connections name nodes by id, and nodes name their region."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.config import Activation
from neatgym.errors import InputError
from neatgym.network.activations import ACTIVATIONS
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, Genes, in_order
from neatgym.storage.genome_checks import FIXED_IDS_RULE, check_connections, check_nodes

Id = Annotated[int, Field(ge=0, le=2_000_000_000)]  # leaves an int32 room for new ones
Number = Annotated[float, Field(ge=-3e38, le=3e38)]  # networks run in float32
_MAX_REGIONS = 10_000  # a region's number is an int16


class _Node(Schema):
    id: Id
    kind: Literal["input", "hidden", "output"]
    bias: Number = 0.0
    activation: Activation | None = None
    region: str | None = None


class _Connection(Schema):
    source: Id
    target: Id
    weight: Number
    enabled: bool = True
    innovation: Id | None = None
    recurrent: bool = False


class _Genome(Schema):
    nodes: list[_Node] = Field(fail_fast=True)
    connections: list[_Connection] = Field(fail_fast=True)


def genes_to_dict(genes: Genes, regions: tuple[str, ...]) -> dict[str, Any]:
    """Convert one genome to JSON data.

    Args:
        genes: One genome.
        regions: The names that its region numbers stand for.

    Returns:
        "nodes" in order of id, and "connections" in order of innovation.
    """
    nodes = [
        {
            "id": node_id,
            "kind": kind,
            "bias": bias,
            "activation": ACTIVATIONS[activation],
            "region": None if region == NO_REGION else regions[region],
        }
        for (node_id, region, activation, bias), kind in zip(genes.nodes.tolist(), _kinds(genes))
    ]
    ids = genes.nodes["id"].tolist()
    by_innovation = genes.connections[np.argsort(genes.connections["innovation"], kind="stable")]
    connections = [
        {
            "source": ids[source],
            "target": ids[target],
            "weight": weight,
            "enabled": enabled,
            "innovation": innovation,
            **({"recurrent": True} if recurrent else {}),
        }
        for source, target, innovation, enabled, recurrent, weight in by_innovation.tolist()
    ]
    return {"nodes": nodes, "connections": connections}


def genes_from_dict(data: object, origin: str) -> tuple[Genes, tuple[str, ...]]:
    """Read and check one genome.

    Args:
        data: As `genes_to_dict` returns, with the genes in any order.
        origin: Names the data in errors.

    Returns:
        The genome, and the names that its region numbers stand for.

    Raises:
        InputError: If a key or value is wrong, or ordinary connections form a cycle.
    """
    parsed = _Genome.parse(data, origin)
    nodes = sorted(parsed.nodes, key=lambda node: node.id)
    kinds = [node.kind for node in nodes]
    n_inputs = kinds.count("input")
    n_outputs = kinds.count("output")
    if not n_inputs or not n_outputs:
        raise InputError(f"{origin}: a genome needs at least one input and one output.")
    regions = tuple(dict.fromkeys(node.region for node in nodes if node.region))
    if len(regions) > _MAX_REGIONS:
        raise InputError(f"{origin}: it has more than {_MAX_REGIONS:,} regions.")

    node_array = _node_array(nodes, regions)
    unconnected = Genes.repeat(node_array, np.empty(0, CONNECTION), n_inputs, n_outputs)
    check_nodes(unconnected, origin)
    if kinds != _kinds(unconnected):
        raise InputError(f"{origin}: {FIXED_IDS_RULE}.")

    connection_array = _connection_array(parsed.connections, nodes, origin)
    genes = Genes.repeat(node_array, connection_array, n_inputs, n_outputs)
    check_connections(genes, origin)
    return genes, regions


def _kinds(genes: Genes) -> list[str]:
    """The kind of each node of one genome."""
    n_hidden = len(genes.nodes) - genes.n_inputs - genes.n_outputs
    return ["input"] * genes.n_inputs + ["output"] * genes.n_outputs + ["hidden"] * n_hidden


def _node_array(nodes: list[_Node], regions: tuple[str, ...]) -> np.ndarray:
    region_numbers = {name: number for number, name in enumerate(regions)}
    rows = []
    for node in nodes:
        region = region_numbers[node.region] if node.region else NO_REGION
        activation = ACTIVATIONS.index(node.activation or "linear")
        rows.append((node.id, region, activation, node.bias))
    return np.array(rows, NODE)


def _connection_array(
    connections: list[_Connection], nodes: list[_Node], origin: str
) -> np.ndarray:
    """The connections in the order of `Genes`, with their ends as indices into `nodes`."""
    index_of = {node.id: index for index, node in enumerate(nodes)}
    first_unused = 1 + max((connection.innovation or 0 for connection in connections), default=0)
    rows = []
    for position, connection in enumerate(connections):
        source = index_of.get(connection.source)
        target = index_of.get(connection.target)
        if source is None or target is None:
            if not connection.enabled:  # left over from a node that is gone
                continue
            missing = connection.source if source is None else connection.target
            raise InputError(
                f"{origin}: connection {connection.source} -> {connection.target} "
                f"names node {missing}, which does not exist."
            )
        innovation = connection.innovation
        if innovation is None:
            innovation = first_unused + position
        flags = connection.enabled, connection.recurrent
        rows.append((source, target, innovation, *flags, connection.weight))
    return in_order(np.array(rows, CONNECTION))
