"""What to call the nodes of a policy in text, drawings and exports."""

import math
from typing import NamedTuple

from gymnasium.spaces import Discrete, MultiDiscrete, Space

from neatgym.environment.spaces import choices, leaves
from neatgym.evolution.genome import Genome
from neatgym.policy.neat_policy import NeatPolicy
from neatgym.sims.registry import task_id

_MAX_KEY_LENGTH = 24  # of each Dict key within a name


class _Names(NamedTuple):
    """The names of a task's inputs and outputs, with spaces between them."""

    inputs: str = ""
    outputs: str = ""


_LANDER_INPUTS = "x y vx vy angle spin right_foot left_foot"
_WALKER_LEG = "hip{0} hip{0}_speed knee{0} knee{0}_speed foot{0}"
_WALKER = _Names(
    f"angle spin vx vy {_WALKER_LEG.format(1)} {_WALKER_LEG.format(2)} "
    + " ".join(f"lidar{n}" for n in range(10)),
    "hip1_motor knee1_motor hip2_motor knee2_motor",
)
# By environment id, without its version.
_KNOWN_NAMES = {
    "CartPole": _Names("position speed angle spin", "push_left push_right"),
    "Pendulum": _Names("cos sin spin", "torque"),
    "Acrobot": _Names("cos1 sin1 cos2 sin2 spin1 spin2", "torque_minus rest torque_plus"),
    "MountainCar": _Names("position speed", "push_left coast push_right"),
    "MountainCarContinuous": _Names("position speed", "force"),
    "LunarLander": _Names(_LANDER_INPUTS, "idle left_engine main_engine right_engine"),
    "LunarLanderContinuous": _Names(_LANDER_INPUTS, "main_engine side_engines"),
    "InvertedPendulum": _Names("position angle speed spin", "force"),
    "Swimmer": _Names(
        "heading joint1 joint2 vx vy spin joint1_speed joint2_speed", "torque1 torque2"
    ),
    "BipedalWalker": _WALKER,
    "BipedalWalkerHardcore": _WALKER,
    "neatgym/DoublePole": _Names(
        "position speed long_angle long_spin short_angle short_spin", "force"
    ),
    "neatgym/MultiPendulum": _Names(
        " ".join(f"cos{n} sin{n} spin{n}" for n in range(4)),
        "torque0 torque1 torque2 torque3",
    ),
}


def printable(text: object, max_length: int = 200) -> str:
    """A user's text on one line, with control characters escaped, and cut to `max_length`."""
    start = str(text)[: max_length + 1]
    escaped = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in start)
    return escaped if len(escaped) <= max_length else escaped[: max_length - 1] + "…"


def node_names(policy: NeatPolicy | Genome) -> list[str]:
    """A name for each of the genome's nodes. Hidden nodes are h1, h2 and so on."""
    genome = policy if isinstance(policy, Genome) else policy.genome
    if isinstance(policy, Genome):
        names = [*genome.input_names] or [f"x{index}" for index in range(genome.n_inputs)]
        names += [*genome.output_names] or [f"y{index}" for index in range(genome.n_outputs)]
        names = [printable(name) for name in names]
    else:
        known = _known_names(policy)
        names = _space_names(policy.observation_space, "obs", known.inputs.split())
        names += _space_names(policy.action_space, "action", known.outputs.split())
    n_hidden = len(genome.nodes) - len(names)
    return names + [f"h{number}" for number in range(1, n_hidden + 1)]


def used_inputs(policy: NeatPolicy | Genome) -> list[int]:
    """The indices of the inputs that reach an output."""
    genome = policy if isinstance(policy, Genome) else policy.genome
    sources = {source for unit in genome.network.units(0) for source in unit.sources}
    return sorted(source for source in sources if source < genome.n_inputs)


def _known_names(policy: NeatPolicy) -> _Names:
    env = policy.env
    if not env.rebuildable:  # a wrapper may have changed what the numbers mean
        return _Names()
    task = task_id(env.id, env.kwargs)
    return _KNOWN_NAMES.get(task.rpartition("-v")[0], _Names())


def _space_names(space: Space, stem: str, known: list[str]) -> list[str]:
    """The known names if their number fits the flattened space, or else such as "obs.goal[0]"."""
    names = []
    for path, leaf in leaves(space):
        base = ".".join(printable(key, _MAX_KEY_LENGTH) for key in (stem, *path))
        items = [f"{base}[{n}]" for n in range(math.prod(leaf.shape))] if leaf.shape else [base]
        if isinstance(leaf, Discrete | MultiDiscrete):
            sizes, starts = choices(leaf)
            for item, size, start in zip(items, sizes.tolist(), starts.tolist()):
                names += [f"{item}:{value}" for value in range(start, start + size)]
        else:
            names += items
    return known if len(known) == len(names) else names
