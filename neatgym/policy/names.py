"""What to call the nodes of a policy in text, drawings and exports."""

import itertools
import math

from gymnasium.spaces import Discrete, MultiDiscrete, Space, flatdim

from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.environment.spaces import choices, leaves
from neatgym.evolution.genome import Genome
from neatgym.policy.known_names import known_names
from neatgym.policy.neat_policy import NeatPolicy

_MAX_KEY_LENGTH = 24  # of each Dict key within a name


def printable(text: object, max_length: int = 200) -> str:
    """A user's text on one line, with control characters escaped, and cut to `max_length`."""
    start = str(text)[: max_length + 1]
    escaped = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in start)
    return escaped if len(escaped) <= max_length else escaped[: max_length - 1] + "…"


def node_names(policy: NeatPolicy | Genome) -> list[str]:
    """A printable name for each of the genome's nodes. Hidden nodes are h1, h2 and so on.

    An output that has the name of an input, such as "left", is called "action.left".
    """
    if isinstance(policy, Genome):
        genome = policy
        inputs = [*genome.input_names] or [f"x{index}" for index in range(genome.n_inputs)]
        outputs = [*genome.output_names] or [f"y{index}" for index in range(genome.n_outputs)]
        stem = "output"
    else:
        genome = policy.genome
        inputs, outputs = input_and_output_names(policy.env, policy.preprocessor)
        stem = "action"
    taken = set(inputs)
    outputs = [f"{stem}.{name}" if name in taken else name for name in outputs]
    taken.update(outputs)
    numbered = (f"h{number}" for number in itertools.count(1))
    names = itertools.chain(inputs, outputs, (name for name in numbered if name not in taken))
    return [printable(name) for name in itertools.islice(names, len(genome.nodes))]


def input_and_output_names(
    env: EnvRecord, preprocessor: Preprocessor
) -> tuple[list[str], list[str]]:
    """The user's names, or else those of a built-in task, or else such as "obs.goal[0]"."""
    known = known_names(env)
    known_inputs = known.inputs.split(), known.older_inputs.split()
    return (
        _flat_names(preprocessor.observation_space, "obs", env.input_names, *known_inputs),
        _flat_names(preprocessor.action_space, "action", env.action_names, known.outputs.split()),
    )


def used_inputs(policy: NeatPolicy | Genome) -> list[int]:
    """The indices of the inputs that reach an output."""
    genome = policy if isinstance(policy, Genome) else policy.genome
    sources = {source for unit in genome.network.units(0) for source in unit.sources}
    return sorted(source for source in sources if source < genome.n_inputs)


def _flat_names(space: Space, stem: str, given: list[str], *known: list[str]) -> list[str]:
    """One for each number of the flattened space, where a choice has one for each of its values."""
    if len(given) == flatdim(space):
        return list(given)
    items = []
    values: list[range | None] = []
    for path, leaf in leaves(space):
        base = ".".join(printable(key, _MAX_KEY_LENGTH) for key in (stem, *path))
        size = math.prod(leaf.shape or ())
        items += [f"{base}[{n}]" for n in range(size)] if leaf.shape else [base]
        if isinstance(leaf, Discrete | MultiDiscrete):
            values += [range(int(start), int(start) + int(n)) for n, start in zip(*choices(leaf))]
        else:
            values += [None] * size
    names = []
    for item, options in zip(given if len(given) == len(items) else items, values):
        names += [item] if options is None else [f"{item}:{value}" for value in options]
    return next((each for each in known if len(each) == len(names) and not given), names)
