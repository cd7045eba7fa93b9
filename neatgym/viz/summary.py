"""A champion in words and equations."""

import textwrap

from gymnasium.spaces import Discrete

from neatgym.common.formatting import counted, with_arguments
from neatgym.environment.spaces import outline
from neatgym.policy.names import formula, node_names, printable, used_inputs
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike, as_policy

MOST_CONNECTIONS = 80  # in a network whose equations are shown


def _nodes(inputs: int, hidden: int, outputs: int) -> str:
    return f"{counted(inputs, 'input')}, {hidden} hidden, {counted(outputs, 'output')}"


def facts(policy: NeatPolicy) -> dict[str, str]:
    genome, origin = policy.genome, policy.origin
    hidden, connections = genome.size
    rows = {
        "Environment": with_arguments(policy.env.id, policy.env.kwargs),
        "Test score": str(policy.test or "not tested yet"),
        "Network": f"{_nodes(genome.n_inputs, hidden, genome.n_outputs)}, "
        + counted(connections, "connection"),
    }
    if origin.seed is not None:
        rows["Trained"] = (
            f"seed {origin.seed}, generation {origin.generation}, {origin.engine} engine"
        )
    for region in genome.regions:
        kinds = [node.kind for node in genome.nodes if node.region == region]
        if kinds:
            counts = (kinds.count(kind) for kind in ("input", "hidden", "output"))
            rows[f"Region {region}"] = _nodes(*counts)
    return {printable(key): printable(value) for key, value in rows.items()}


def equations(policy: NeatPolicy) -> list[str]:
    """The whole policy as lines of arithmetic; none if the network is large."""
    if policy.genome.size[1] > MOST_CONNECTIONS or policy.genome.n_outputs > MOST_CONNECTIONS:
        return []
    names, preprocessor, lines = node_names(policy), policy.preprocessor, []
    for index in used_inputs(policy):
        shift, scale, raw = preprocessor.shift[index], preprocessor.scale[index], names[index]
        if shift or scale != 1:
            names[index] = f"{raw}'"
            shifted = f"({raw} {'-' if shift > 0 else '+'} {abs(shift):.3g})" if shift else raw
            lines.append(f"{raw}' = {scale:.3g}·{shifted}")
    for unit in policy.genome.network.units(0):
        lines.append(f"{names[unit.node]} = {formula(unit, names, 3, '·')}")
    if isinstance(policy.action_space, Discrete):
        return [*lines, "The action is the output with the largest value."]
    actions = printable(outline(policy.action_space, bounds=True))
    return [*lines, f"Actions are {actions}. An output's ±1 maps to its bounds, if it has both."]


def summary(policy: PolicyLike) -> str:
    """What `neatgym show` prints."""
    champion = as_policy(policy)
    rows = facts(champion)
    width = min(max(map(len, rows)), 24) + 2
    lines = [f"{key + '  ':{width}}{value}" for key, value in rows.items()] + [""]
    for line in equations(champion) or ["Too large for equations. Draw it with --out FILE.svg."]:
        lines += textwrap.wrap(line, 100, subsequent_indent="    ", break_on_hyphens=False)
    return "\n".join(lines)
