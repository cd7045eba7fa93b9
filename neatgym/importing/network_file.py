"""Reads and checks the JSON that `neat.export.export_network_json` writes."""

import graphlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field

from neatgym.common.files import read_text
from neatgym.common.schema import Schema
from neatgym.config import refuse_neat_python_settings
from neatgym.errors import InputError
from neatgym.policy.names import printable
from neatgym.storage.formats import MAX_NETWORK_BYTES
from neatgym.storage.genome_format import Number

_HOW_TO_EXPORT = "Write one with neat.export.export_network_json(network, path)."
_MAX_CYCLE_SHOWN = 12
_MAX_NAME_SHOWN = 40


class _Part(Schema):
    model_config = ConfigDict(extra="ignore")  # users add metadata, and releases add keys


class Function(_Part):
    name: str
    custom: bool = False

    def __str__(self) -> str:
        return f"{'custom ' * self.custom}'{printable(self.name, _MAX_NAME_SHOWN)}'"


class Node(_Part):
    id: int
    activation: Function
    aggregation: Function
    bias: Number
    response: Number


class _Connection(_Part):
    source: int = Field(alias="from")
    target: int = Field(alias="to")
    weight: Number
    enabled: bool


class _Topology(_Part):
    input_keys: list[int] = Field(min_length=1, fail_fast=True)
    output_keys: list[int] = Field(min_length=1, fail_fast=True)


class _Document(_Part):
    topology: _Topology
    nodes: list[Node] = Field(fail_fast=True)
    connections: list[_Connection] = Field(fail_fast=True)


class Network(NamedTuple):
    """A network in neat-python's terms. A key that is neither an input nor a node reads 0.

    Attributes:
        origin: Names it in errors.
        nodes: Those that are computed, by key.
        weights: For the key of each node, its weights by the keys of their sources.
        recurrent: Whether nodes read each other's values of the previous step.
    """

    origin: str
    input_keys: list[int]
    output_keys: list[int]
    nodes: dict[int, Node]
    weights: dict[int, dict[int, float]]
    recurrent: bool


def read_network(source: str | os.PathLike | Mapping[str, Any]) -> Network:
    """From a path, JSON text or parsed JSON."""
    origin = "The network"
    data: object = source
    if isinstance(source, str) and source.lstrip().startswith("{") and not os.path.exists(source):
        data = _parse_json(source, origin)
    elif isinstance(source, str | os.PathLike):
        origin = str(source)
        data = _parse_json(read_text(source, MAX_NETWORK_BYTES), origin)
    recurrent = _network_type(data, origin) == "recurrent"
    document = _Document.parse(data, origin)
    input_keys = document.topology.input_keys
    output_keys = document.topology.output_keys
    _require_distinct(input_keys + output_keys, "the input or output", origin)
    _require_distinct([node.id for node in document.nodes], "node", origin)
    inputs = set(input_keys)
    nodes = {node.id: node for node in document.nodes if node.id not in inputs}
    enabled = [connection for connection in document.connections if connection.enabled]
    _require_distinct([f"{c.source} -> {c.target}" for c in enabled], "connection", origin)

    readable = inputs | set(nodes) | set(output_keys)
    weights: dict[int, dict[int, float]] = defaultdict(dict)
    for connection in enabled:
        # A recurrent network leaves out the nodes that nothing feeds.
        if connection.target not in nodes or not (recurrent or connection.source in readable):
            raise InputError(
                f"{origin}: connection {connection.source} -> {connection.target} leads to an "
                "input, or names a node that does not exist."
            )
        weights[connection.target][connection.source] = connection.weight
    if not recurrent:
        _require_no_cycle(weights, origin)
    return Network(origin, input_keys, output_keys, nodes, weights, recurrent)


def _parse_json(text: str, origin: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        refuse_neat_python_settings(text, origin)
        raise InputError(f"{origin} is not valid JSON ({error}). {_HOW_TO_EXPORT}") from None


def _network_type(data: object, origin: str) -> str:
    if isinstance(data, Mapping) and str(data.get("format")).startswith("neatgym-"):
        raise InputError(f"{origin} is a file of neatgym already, and needs no import.")
    if not isinstance(data, Mapping) or "network_type" not in data:
        raise InputError(f"{origin} is not a JSON export of neat-python. {_HOW_TO_EXPORT}")
    version = printable(data.get("format_version"), _MAX_NAME_SHOWN)
    if version.partition(".")[0] != "1":
        raise InputError(f"{origin} has the format_version {version}, and neatgym reads 1.x.")
    kind = printable(data["network_type"], _MAX_NAME_SHOWN)
    if kind not in ("feedforward", "recurrent"):
        raise InputError(
            f"{origin} is of the type '{kind}', and neatgym has only 'feedforward' and 'recurrent' "
            "networks. For a task that needs memory, train with network.recurrent = true."
        )
    return kind


def _require_distinct(items: Iterable[int | str], what: str, origin: str) -> None:
    for item, count in Counter(items).items():
        if count > 1:
            raise InputError(f"{origin}: {what} {item} occurs twice.")


def _require_no_cycle(weights: dict[int, dict[int, float]], origin: str) -> None:
    try:
        graphlib.TopologicalSorter(weights).prepare()
    except graphlib.CycleError as error:
        path = " -> ".join(map(str, error.args[1][:_MAX_CYCLE_SHOWN]))
        raise InputError(f"{origin} is feed-forward, but has a cycle ({path}).") from None
