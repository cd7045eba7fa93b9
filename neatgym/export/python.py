"""A policy as one Python file that imports nothing but `math`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.spaces import Dict, Discrete, MultiDiscrete

from neatgym.environment.spaces import children, choices, leaves
from neatgym.network.activations import LEAK
from neatgym.network.control import CHOICE, SWITCH, Head
from neatgym.policy.names import formula, node_names, printable, used_inputs
from neatgym.policy.neat_policy import NeatPolicy

_HELPERS = {
    "sigmoid": ("x", "0.5 + 0.5 * math.tanh(0.5 * x)"),
    "tanh": ("x", "math.tanh(x)"),
    "relu": ("x", "x if x > 0 else 0.0"),
    "leaky_relu": ("x", f"x if x > 0 else {LEAK} * x"),
    "step": ("x", "1.0 if x > 0 else 0.0"),
    "gaussian": ("x", "math.exp(-x * x)"),
    "softplus": ("x", "max(x, 0.0) + math.log1p(math.exp(-abs(x)))"),
    "largest": ("x", "max(range(len(x)), key=lambda i: x[i] if x[i] == x[i] else -math.inf)"),
    "clip": ("x, low, high", "min(max(x if x == x else 0.0, low), high)"),
}
_TERMS_A_LINE = 200  # Python's compiler recurses once for each term


def _index(keys: tuple) -> str:
    return "".join(f"[{key!r}]" for key in keys)


def _raw_inputs(policy: NeatPolicy) -> Iterator[str]:
    """An expression for each number of the flattened observation."""
    for path, leaf in leaves(policy.observation_space):
        items = (f"observation{_index(path + at)}" for at in np.ndindex(leaf.shape))
        if isinstance(leaf, Discrete | MultiDiscrete):
            for item, size, start in zip(items, *choices(leaf)):
                yield from (f"float({item} == {value})" for value in range(start, start + size))
        else:
            yield from (f"float({item})" for item in items)


def _number(head: Head, outputs: list[str], leaf: Any, at: tuple, used: set[str]) -> str:
    """An expression for one number of the action."""
    if head.kind == CHOICE:
        used.add("largest")
        start = int(leaf.start[at])
        return f"largest([{', '.join(outputs)}])" + (f" + {start}" if start else "")
    if head.kind == SWITCH:
        return f"{'bool' if leaf.dtype == bool else 'int'}({outputs[0]} > 0)"
    used.add("clip")
    value = outputs[0]
    if head.reach == 1:
        value = f"{head.middle!r} + {head.half!r} * clip({value}, -1.0, 1.0)"
    value = f"clip({value}, {head.low!r}, {head.high!r})"
    return f"round({value})" if leaf.dtype.kind in "iu" else value


def _action(space: Any, heads: Iterator[Head], outputs: Iterator[str], used: set[str]) -> str:
    parts = children(space)
    if parts is not None:
        built = [(key, _action(part, heads, outputs, used)) for key, part in parts]
        if isinstance(space, Dict):
            return "{" + ", ".join(f"{key!r}: {text}" for key, text in built) + "}"
        return "(" + "".join(f"{text}, " for _, text in built) + ")"

    def nested(at: tuple) -> str:
        if len(at) < len(space.shape):
            return "[" + ", ".join(nested((*at, n)) for n in range(space.shape[len(at)])) + "]"
        head = next(heads)
        return _number(head, [next(outputs) for _ in range(head.width)], space, at, used)

    return nested(())


def to_python(policy: NeatPolicy) -> str:
    genome, preprocessor, labels = policy.genome, policy.preprocessor, node_names(policy)
    n_inputs, n_fixed = genome.n_inputs, genome.n_inputs + genome.n_outputs
    names = [f"x{n}" for n in range(n_inputs)] + [f"y{n}" for n in range(genome.n_outputs)]
    names += labels[n_fixed:]
    raw, body, used = list(_raw_inputs(policy)), [], set()
    for at in used_inputs(policy):
        shift, scale = float(preprocessor.shift[at]), float(preprocessor.scale[at])
        value = f"({raw[at]} - {shift:.9g})" if shift else raw[at]
        body.append(f"{names[at]} = {value}{f' * {scale:.9g}' * (scale != 1)}  # {labels[at]}")
    for unit in genome.network.units(0):
        name, region = names[unit.node], genome.nodes[unit.node].region
        notes = [labels[unit.node]] if unit.node < n_fixed else []
        notes += [f"region {printable(region)}"] if region else []
        while len(unit.sources) > _TERMS_A_LINE:  # carry a partial sum in the node's own name
            first = unit._replace(
                activation="linear", bias=0.0, sources=unit.sources[:_TERMS_A_LINE]
            )
            body.append(f"{name} = {formula(first, names, 9, ' * ')}")
            rest = slice(_TERMS_A_LINE, None)
            unit = unit._replace(
                sources=[unit.node, *unit.sources[rest]], weights=[1.0, *unit.weights[rest]]
            )
        body.append(
            f"{name} = {formula(unit, names, 9, ' * ')}" + f"  # {', '.join(notes)}" * bool(notes)
        )
        used.add(unit.activation)
    outputs = iter(names[n_inputs:n_fixed])
    body.append(
        f"return {_action(policy.action_space, iter(preprocessor.decoder.heads), outputs, used)}"
    )
    helpers = [
        f"def {n}({args}):\n    return {code}" for n, (args, code) in _HELPERS.items() if n in used
    ]
    head = f'"""A policy evolved by neatgym."""\n\nimport math\n\nENVIRONMENT = {policy.env.id!r}'
    main = 'def predict(observation):\n    """The action for one raw observation."""\n    '
    return "\n\n\n".join([head, *helpers, main + "\n    ".join(body)]) + "\n"
