"""A genome as plain data, and the checks on one that comes from outside."""

import graphlib
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from neatgym.common.schema import Schema
from neatgym.config import Activation
from neatgym.errors import InputError
from neatgym.network.activations import ACTIVATIONS
from neatgym.network.genes import CONNECTION, NO_REGION, NODE, Genes

Id = Annotated[int, Field(ge=0, le=2_000_000_000)]
Number = Annotated[float, Field(ge=-3e38, le=3e38)]  # networks run in float32
_MAX_REGIONS = 10_000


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


class _Genome(Schema):
    nodes: list[_Node] = Field(fail_fast=True)
    connections: list[_Connection] = Field(fail_fast=True)


def kinds(n_inputs: int, n_outputs: int, n_nodes: int) -> list[str]:
    return (
        ["input"] * n_inputs
        + ["output"] * n_outputs
        + ["hidden"] * (n_nodes - n_inputs - n_outputs)
    )


def genes_to_dict(genes: Genes, regions: tuple[str, ...]) -> dict[str, Any]:
    ids = genes.nodes["id"].tolist()
    nodes = [
        {
            "id": identity,
            "kind": kind,
            "bias": bias,
            "activation": ACTIVATIONS[activation],
            "region": None if region == NO_REGION else regions[region],
        }
        for (identity, region, activation, bias), kind in zip(
            genes.nodes.tolist(), kinds(genes.n_inputs, genes.n_outputs, len(ids))
        )
    ]
    connections = genes.connections[np.argsort(genes.connections["innovation"], kind="stable")]
    connections = [
        {"source": ids[s], "target": ids[t], "weight": weight, "enabled": on, "innovation": number}
        for s, t, number, on, weight in connections.tolist()
    ]
    return {"nodes": nodes, "connections": connections}


def genes_from_dict(data: Any, origin: str) -> tuple[Genes, tuple[str, ...]]:
    """One checked genome, and the names that its region numbers stand for."""
    parsed = _Genome.parse(data, origin)
    nodes = sorted(parsed.nodes, key=lambda node: node.id)
    found = [node.kind for node in nodes]
    n_inputs, n_outputs = found.count("input"), found.count("output")
    place = {node.id: at for at, node in enumerate(nodes)}
    if len(place) < len(nodes):
        twice = next(node.id for at, node in enumerate(nodes) if place[node.id] != at)
        raise InputError(f"{origin}: node id {twice} occurs twice.")
    if not n_inputs or not n_outputs:
        raise InputError(f"{origin}: a genome needs at least one input and one output.")
    n_fixed = n_inputs + n_outputs
    if found != kinds(n_inputs, n_outputs, len(nodes)) or nodes[n_fixed - 1].id != n_fixed - 1:
        raise InputError(f"{origin}: inputs must have ids 0 to n-1, and outputs the next ids.")
    regions = {
        name: at for at, name in enumerate(dict.fromkeys(n.region for n in nodes if n.region))
    }
    if len(regions) > _MAX_REGIONS:
        raise InputError(f"{origin}: it has more than {_MAX_REGIONS:,} regions.")
    rows = [
        (
            n.id,
            regions.get(n.region or "", NO_REGION),
            ACTIVATIONS.index(n.activation or "linear"),
            n.bias,
        )
        for n in nodes
    ]
    connections = _connections(parsed.connections, place, n_inputs, origin)
    return Genes.repeat(np.array(rows, NODE), connections, n_inputs, n_outputs), tuple(regions)


def _connections(
    connections: list[_Connection], place: dict[int, int], n_inputs: int, origin: str
) -> np.ndarray:
    rows: dict[tuple[int, int], tuple] = {}
    graph: graphlib.TopologicalSorter = graphlib.TopologicalSorter()
    unused = max((connection.innovation or 0 for connection in connections), default=0) + 1
    for index, connection in enumerate(connections):
        source, target = connection.source, connection.target
        if source not in place or target not in place:
            if not connection.enabled:  # left over from a node that is gone
                continue
            problem = f"names node {target if source in place else source}, which does not exist"
        elif target < n_inputs:
            problem = "targets an input"
        elif (target, source) in rows:
            problem = "occurs twice"
        else:
            number = unused + index if connection.innovation is None else connection.innovation
            rows[target, source] = (
                place[source],
                place[target],
                number,
                connection.enabled,
                connection.weight,
            )
            if connection.enabled:
                graph.add(target, source)
            continue
        raise InputError(f"{origin}: connection {source} -> {target} {problem}.")
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        loop = " -> ".join(map(str, error.args[1][:12]))
        raise InputError(f"{origin}: the enabled connections form a cycle ({loop}).") from None
    return np.array([rows[pair] for pair in sorted(rows)], CONNECTION)
