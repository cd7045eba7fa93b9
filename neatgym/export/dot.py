"""A policy as a Graphviz graph."""

from neatgym.environment.spaces import outline
from neatgym.policy.names import node_names, printable
from neatgym.policy.neat_policy import NeatPolicy


def _quoted(*lines: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'


def to_dot(policy: NeatPolicy) -> str:
    genome, preprocessor, names = policy.genome, policy.preprocessor, node_names(policy)
    nodes, edges = {}, []
    for at in range(genome.n_inputs):
        scaling = f"shift {preprocessor.shift[at]:.7g}, scale {preprocessor.scale[at]:.7g}"
        nodes[at] = f"shape=box, label={_quoted(names[at], scaling)}"
    for unit in genome.network.units(0):
        label = _quoted(names[unit.node], f"{unit.activation}, bias {unit.bias:.7g}")
        is_output = genome.nodes[unit.node].kind == "output"
        nodes[unit.node] = f"label={label}" + ", peripheries=2" * is_output
        for source, weight in zip(unit.sources, unit.weights):
            colour, width = "#0072b2" if weight >= 0 else "#d55e00", 0.5 + min(abs(weight), 4)
            look = f'label="{weight:.7g}", color="{colour}", penwidth={width:.2f}'
            edges.append(f"  n{source} -> n{unit.node} [{look}];")
    title = _quoted(policy.env.id, f"actions: {outline(policy.action_space, bounds=True)}")
    lines = ["digraph champion {", f"  rankdir=LR; labelloc=t; label={title};"]
    for number, region in enumerate((None, *genome.regions)):
        members = [
            f"  n{at} [{look}];" for at, look in nodes.items() if genome.nodes[at].region == region
        ]
        if region is not None and members:
            inner = [f"  {member}" for member in members]
            members = [
                f"  subgraph cluster_{number} {{",
                f"    label={_quoted(region)};",
                *inner,
                "  }",
            ]
        lines += members
    return "\n".join([*lines, *edges, "}", ""])
