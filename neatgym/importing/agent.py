"""Fits a network of neat-python to an environment's spaces, as its users' own loops do."""

import math
import warnings
from itertools import combinations, groupby
from typing import NamedTuple, Self

from neatgym.common.formatting import counted
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.spaces import outline
from neatgym.errors import InputError
from neatgym.evolution.genome import Genome
from neatgym.export.components import Component, action_components
from neatgym.export.description import network_inputs
from neatgym.importing.builder import SATURATION, Builder
from neatgym.importing.network_file import Network
from neatgym.network.control import CHOICE, RANGE, SWITCH
from neatgym.policy.names import printable

_RANGES = dict.fromkeys(["sigmoid", "gauss", "hat"], (0.0, 1.0))
_RANGES |= dict.fromkeys(["tanh", "sin", "clamped"], (-1.0, 1.0))
# What an output loses for each that beats it: four steps of float32 below 1. With this many
# outputs to choose from, that adds up to less than 1e-5.
_TIE_PENALTY = 2.5e-7
_MAX_RANKED = 32


class Reading(NamedTuple):
    """What the user has said about how outputs become actions."""

    threshold: float | None = None
    output_range: tuple[float, float] | None = None

    @classmethod
    def checked(cls, threshold: float | None, output_range: tuple[float, float] | None) -> Self:
        if threshold is not None and not math.isfinite(threshold):
            raise InputError(f"--threshold must be a finite number, not {threshold}.")
        if output_range is not None and not (
            len(output_range) == 2 and -math.inf < output_range[0] < output_range[1] < math.inf
        ):
            raise InputError(f"--output-range takes a low and a higher number, not {output_range}.")
        return cls(threshold, output_range)


def agent_genome(
    network: Network, spaces: Preprocessor, reading: Reading, break_ties: bool
) -> Genome:
    """A genome whose inputs and outputs are those of the spaces.

    A sigmoid or a tanh reaches 1 far sooner in float32 than in float64, and outputs that are both
    1 tie. With `break_ties`, further nodes keep neat-python's order among such outputs.
    """
    parts = _parts(network, spaces)
    _require_use(reading, parts)
    builder = Builder(spaces.n_inputs)
    ranked = {key for _, keys in parts if break_ties and _can_rank(network, keys) for key in keys}
    builder.add_network(network, _inputs(builder, network, spaces), ranked)
    outputs = []
    for component, keys in parts:
        values = [builder.last[key] for key in keys]
        if keys[0] in ranked:
            outputs += _without_ties(builder, keys)
        elif _needs_threshold(component, keys):
            limit = _threshold(network, keys[0], reading)
            if component.head.kind == SWITCH:
                outputs.append(_rescaled(builder, values[0], limit, 1.0))
            else:
                outputs += [builder.add("linear", {}, limit), values[0]]
        elif component.head.kind == RANGE:
            middle, half = _span(network, keys[0], component, reading)
            outputs.append(_rescaled(builder, values[0], middle, half))
        else:
            outputs += values
    return builder.genome(outputs, network.origin)


def may_tie(network: Network, spaces: Preprocessor) -> bool:
    """Whether `break_ties` would change the genome."""
    return any(_can_rank(network, keys) for _, keys in _parts(network, spaces))


def _inputs(builder: Builder, network: Network, spaces: Preprocessor) -> list[int]:
    """Users give a discrete observation either one-hot, or as the number that it is."""
    inputs = list(enumerate(network_inputs(spaces)))
    count = len(network.input_keys)
    if count == len(inputs):
        return list(range(count))
    if count != inputs[-1][1].position + 1:
        raise InputError(
            f"{network.origin} has {counted(count, 'input')}, but the observations are "
            f"{printable(outline(spaces.observation_space, bounds=False))}, which flatten to "
            f"{len(inputs)}. Give it an environment that is wrapped as in your own loop."
        )
    nodes = []
    for _, group in groupby(inputs, lambda pair: pair[1].position):
        pairs = list(group)
        values = {node: float(item.equals or 0) for node, item in pairs}
        node, item = pairs[0]
        nodes.append(node if item.equals is None else builder.add("linear", values))
    return nodes


def _parts(network: Network, spaces: Preprocessor) -> list[tuple[Component, list[int]]]:
    """Each number of the action, with the keys of the outputs that decide it."""
    components = list(action_components(spaces.decoder))
    keys = network.output_keys
    if len(keys) == spaces.n_outputs:
        return [(component, [keys[n] for n in component.outputs]) for component in components]
    if len(keys) == len(components) and all(len(each.outputs) <= 2 for each in components):
        return [(component, [key]) for component, key in zip(components, keys)]
    raise InputError(
        f"{network.origin} has {counted(len(keys), 'output')}, but the actions are "
        f"{printable(outline(spaces.action_space, bounds=False))}, which take {spaces.n_outputs}. "
        "Give it an environment whose actions are the outputs, and turn those into your own "
        "actions with gymnasium.wrappers.TransformAction."
    )


def _needs_threshold(component: Component, keys: list[int]) -> bool:
    head = component.head
    return head.kind == SWITCH or (head.kind == CHOICE and len(keys) < head.width)


def _require_use(reading: Reading, parts: list[tuple[Component, list[int]]]) -> None:
    if reading.threshold is not None and not any(_needs_threshold(*part) for part in parts):
        raise InputError("--threshold is for one output that chooses between two actions.")
    if reading.output_range and not any(component.head.reach == 1 for component, _ in parts):
        raise InputError("--output-range is for a Box of actions that has bounds.")


def _activation(network: Network, key: int) -> str:
    return network.nodes[key].activation.name if key in network.nodes else "constant"


def _threshold(network: Network, key: int, reading: Reading) -> float:
    if reading.threshold is not None:
        return reading.threshold
    activation = _activation(network, key)
    if _RANGES.get(activation) != (0.0, 1.0):
        raise InputError(
            f"{network.origin}: one output ({activation}) chooses between two actions. Say above "
            "which value your loop took the second, as in --threshold 0 or --threshold 0.5."
        )
    return 0.5


def _span(
    network: Network, key: int, component: Component, reading: Reading
) -> tuple[float, float]:
    """The middle and the half-width of the outputs that span a Box's bounds."""
    if component.head.reach != 1:  # it lacks a bound, so an output is the action
        return 0.0, 1.0
    low, high = reading.output_range or (component.low, component.high)
    activation = _activation(network, key)
    least, most = _RANGES.get(activation, (low, high))
    if not reading.output_range and (least > low or most < high):
        warnings.warn(
            f"The outputs are taken as the actions, but a {activation} gives {least:g} to {most:g} "
            f"and the actions run from {low:g} to {high:g}. If your loop rescaled them, import "
            f"with --output-range {least:g} {most:g}.",
            stacklevel=5,
        )
    return low / 2 + high / 2, high / 2 - low / 2 or 1.0


def _rescaled(builder: Builder, node: int, middle: float, half: float) -> int:
    return (
        node
        if (middle, half) == (0, 1)
        else builder.add("linear", {node: 1 / half}, -middle / half)
    )


def _can_rank(network: Network, keys: list[int]) -> bool:
    activations = {_activation(network, key) for key in keys}
    return 1 < len(keys) <= _MAX_RANKED and len(activations) == 1 and activations <= set(SATURATION)


def _without_ties(builder: Builder, keys: list[int]) -> list[int]:
    """The outputs, each a little lower for every other that neat-python's argmax prefers."""
    weights = {key: {builder.last[key]: 1.0} for key in keys}
    for earlier, later in combinations(keys, 2):
        later_wins = builder.add("step", {builder.first[later]: 1.0, builder.first[earlier]: -1.0})
        weights[earlier][later_wins] = -_TIE_PENALTY
        weights[later][later_wins] = _TIE_PENALTY
    # An output starts as if every earlier one beat it.
    return [builder.add("linear", weights[key], -n * _TIE_PENALTY) for n, key in enumerate(keys)]
