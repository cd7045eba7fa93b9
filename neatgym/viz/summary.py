"""A champion or a genome in words and equations."""

import math
import textwrap
from collections import Counter

from gymnasium.spaces import Discrete

from neatgym.common.formatting import counted
from neatgym.environment.spaces import outline
from neatgym.evolution.genome import Genome
from neatgym.network.networks import Unit
from neatgym.policy.loading import PolicyOrGenomeLike, as_policy_or_genome
from neatgym.policy.names import node_names, printable, used_inputs
from neatgym.policy.neat_policy import NeatPolicy

MAX_EQUATION_CONNECTIONS = 80  # the equations of a larger network fill more than a screen
_DIGITS = 3
_FLOAT64_DIGITS = 17
_MAX_KEY_WIDTH = 24
_LINE_WIDTH = 100


def summary(policy: PolicyOrGenomeLike) -> str:
    """Describe a policy or a genome, as `neatgym show` does.

    Args:
        policy: A NeatPolicy or a Genome, the file of either, or a run's folder.

    Returns:
        Lines with its environment, score and size, and the equations of a small network.

    Raises:
        InputError: The policy cannot be read.
    """
    network = as_policy_or_genome(policy)
    rows = facts(network)
    key_width = min(max(map(len, rows)), _MAX_KEY_WIDTH)
    lines = [f"{key:{key_width}}  {value}" for key, value in rows.items()]
    lines.append("")
    for line in equations(network) or ["Too large for equations. Draw it with --out FILE.svg."]:
        lines += textwrap.wrap(line, _LINE_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    return "\n".join(lines)


def facts(network: NeatPolicy | Genome) -> dict[str, str]:
    """Headings and one-line values that describe a policy or a genome."""
    if isinstance(network, Genome):
        return _genome_facts(network)
    origin = network.origin
    rows = {"Environment": network.env.describe()}
    if network.env.max_steps is not None:
        rows["Step limit"] = f"episodes are cut at {counted(network.env.max_steps, 'step')}"
    rows["Test score"] = "not tested yet" if network.test is None else str(network.test)
    if origin.seed is not None:
        rows["Trained"] = (
            f"seed {origin.seed}, generation {origin.generation}, {origin.engine} engine"
        )
    if network.preprocessor.masked:
        rows["Masks"] = "it needs an action mask at every step"
    return {key: printable(value) for key, value in rows.items()} | _genome_facts(network.genome)


def _genome_facts(genome: Genome) -> dict[str, str]:
    n_hidden, n_connections = genome.size
    nodes = _node_counts(genome.n_inputs, n_hidden, genome.n_outputs)
    rows = {"Network": f"{nodes}, {counted(n_connections, 'connection')}"}
    if genome.recurrent:
        n_recurrent = sum(sum(unit.recurrent) for unit in genome.network.units(0))
        rows["Network"] += f", {n_recurrent:,} of them recurrent"
    counts = Counter((node.region, node.kind) for node in genome.nodes)
    for region in genome.regions:
        by_kind = [counts[region, kind] for kind in ("input", "hidden", "output")]
        if any(by_kind):
            rows[printable(f"Region {region}")] = _node_counts(*by_kind)
    return rows


def equations(network: NeatPolicy | Genome) -> list[str]:
    """The whole policy or genome as lines of arithmetic; none if the network is large."""
    genome = network if isinstance(network, Genome) else network.genome
    _, n_connections = genome.size
    if max(n_connections, genome.n_outputs) > MAX_EQUATION_CONNECTIONS:
        return []
    names = node_names(network)
    if isinstance(network, Genome):
        return _network_equations(genome, names)
    lines = []
    for index in used_inputs(network):
        shift = float(network.preprocessor.shift[index])
        scale = float(network.preprocessor.scale[index])
        if shift or scale != 1:
            lines.append(f"{names[index]}' = {_scaling_formula(names[index], shift, scale)}")
            names[index] += "'"
    return [*lines, *_network_equations(genome, names), _action_rule(network)]


def _network_equations(genome: Genome, names: list[str]) -> list[str]:
    units = genome.network.units(0)
    lines = [f"{names[unit.node]} = {_node_formula(unit, names)}" for unit in units]
    if genome.recurrent:
        lines.append("previous(a) is the value that a had one step earlier, and 0 at the start.")
    return lines


def _action_rule(policy: NeatPolicy) -> str:
    if isinstance(policy.action_space, Discrete):
        allowed = "allowed " if policy.preprocessor.masked else ""
        return f"The action is the {allowed}output with the largest value."
    actions = printable(outline(policy.action_space, bounds=True))
    return f"Actions are {actions}. An output's ±1 maps to its bounds, if it has both."


def _node_counts(n_inputs: int, n_hidden: int, n_outputs: int) -> str:
    return f"{counted(n_inputs, 'input')}, {n_hidden} hidden, {counted(n_outputs, 'output')}"


def _scaling_formula(name: str, shift: float, scale: float) -> str:
    """Such as `0.5·(speed - 2)`."""
    if not shift:
        return f"{scale:.{_DIGITS}g}·{name}"
    # The leading digits of a large shift, such as a Unix time, cancel against the observation.
    cancelled_digits = int(math.log10(max(abs(shift * scale), 1)))
    digits = min(_DIGITS + cancelled_digits, _FLOAT64_DIGITS)
    sign = "-" if shift > 0 else "+"
    return f"{scale:.{_DIGITS}g}·({name} {sign} {abs(shift):.{digits}g})"


def _node_formula(unit: Unit, names: list[str]) -> str:
    """Such as `tanh(0.5·a - 2·previous(b) + 0.1)`."""
    terms = [
        f"{weight:.{_DIGITS}g}·" + (f"previous({names[source]})" if recurrent else names[source])
        for source, weight, recurrent in zip(unit.sources, unit.weights, unit.recurrent)
    ]
    if unit.bias or not terms:
        terms.append(f"{unit.bias:.{_DIGITS}g}")
    total = terms[0]
    for term in terms[1:]:
        total += f" - {term[1:]}" if term.startswith("-") else f" + {term}"
    return total if unit.activation == "linear" else f"{unit.activation}({total})"
