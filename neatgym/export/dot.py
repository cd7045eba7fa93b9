"""A network as a Graphviz graph."""

from collections import defaultdict

from neatgym.environment.spaces import outline
from neatgym.export.description import Description
from neatgym.policy.names import printable

_POSITIVE_COLOUR = "#0072b2"
_NEGATIVE_COLOUR = "#d55e00"
_MIN_PEN_WIDTH = 0.5  # points
_MAX_EXTRA_WIDTH = 4.0  # a heavier weight would hide its neighbours
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def to_dot(network: Description) -> str:
    """The source of a graph whose labels hold the scaling, biases and weights."""
    title = _label(*_title(network))
    # `storage.outputs` knows an earlier export, which it may replace, by the first line.
    lines = ["digraph champion {", f"  rankdir=LR; labelloc=t; label={title};"]
    by_region = defaultdict(list)
    for node, attributes in _node_attributes(network).items():
        by_region[network.genome.nodes[node].region].append(f"n{node} [{attributes}];")
    lines += [f"  {statement}" for statement in by_region[None]]
    for number, region in enumerate(network.genome.regions, start=1):
        if by_region[region]:
            lines.append(f"  subgraph cluster_{number} {{")
            lines.append(f"    label={_label(region)};")
            lines += [f"    {statement}" for statement in by_region[region]]
            lines.append("  }")
    for unit in network.units:
        for source, weight, is_recurrent in zip(unit.sources, unit.weights, unit.recurrent):
            style = ", style=dashed" if is_recurrent else ""
            lines.append(f"  n{source} -> n{unit.node} [{_edge_attributes(weight)}{style}];")
    return "\n".join([*lines, "}", ""])


def _title(network: Description) -> list[str]:
    lines = []
    if network.environment is not None:
        actions = outline(network.preprocessor.action_space, bounds=True)
        lines += [network.environment, f"{'masked ' * network.masked}actions: {actions}"]
    if network.slots:
        lines.append("A dashed connection reads the previous step.")
    return lines


def _node_attributes(network: Description) -> dict[int, str]:
    genome = network.genome
    preprocessor = network.preprocessor
    names = network.names
    attributes = {}
    for node in range(genome.n_inputs):
        shift = float(preprocessor.shift[node])
        # A shift that is too large for float32, such as a Unix time, needs all of its digits.
        shift_text = f"{shift:.7g}" if shift == preprocessor.kernel_shift[node] else repr(shift)
        scaling = f"shift {shift_text}, scale {preprocessor.scale[node]:.7g}"
        label = _label(names[node]) if network.is_bare else _label(names[node], scaling)
        attributes[node] = f"shape=box, label={label}"
    for unit in network.units:
        label = _label(names[unit.node], f"{unit.activation}, bias {unit.bias:.7g}")
        attributes[unit.node] = f"label={label}"
        if genome.nodes[unit.node].kind == "output":
            attributes[unit.node] += ", peripheries=2"
    return attributes


def _edge_attributes(weight: float) -> str:
    colour = _POSITIVE_COLOUR if weight >= 0 else _NEGATIVE_COLOUR
    width = _MIN_PEN_WIDTH + min(abs(weight), _MAX_EXTRA_WIDTH)
    return f'label="{weight:.7g}", color="{colour}", penwidth={width:.2f}'


def _label(*lines: str) -> str:
    return '"' + "\\n".join(printable(line).translate(_ESCAPES) for line in lines) + '"'
