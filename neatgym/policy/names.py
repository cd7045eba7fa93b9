"""What to call the nodes of a policy in text, drawings and exports."""

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Space

from neatgym.environment.factory import task_of
from neatgym.environment.spaces import choices, leaves
from neatgym.network.networks import Unit
from neatgym.policy.neat_policy import NeatPolicy

_LANDER = "x y vx vy angle spin right_foot left_foot"
_LEG = "hip{0} hip{0}_speed knee{0} knee{0}_speed foot{0}"
# By id without its version: the inputs, then the outputs.
_KNOWN = {
    "CartPole": ("position speed angle spin", "push_left push_right"),
    "Pendulum": ("cos sin spin", "torque"),
    "Acrobot": ("cos1 sin1 cos2 sin2 spin1 spin2", "torque_minus rest torque_plus"),
    "MountainCar": ("position speed", "push_left coast push_right"),
    "MountainCarContinuous": ("position speed", "force"),
    "LunarLander": (_LANDER, "idle left_engine main_engine right_engine"),
    "LunarLanderContinuous": (_LANDER, "main_engine side_engines"),
    "InvertedPendulum": ("position angle speed spin", "force"),
    "Swimmer": ("heading joint1 joint2 vx vy spin joint1_speed joint2_speed", "torque1 torque2"),
    "BipedalWalker": (
        f"angle spin vx vy {_LEG.format(1)} {_LEG.format(2)} "
        + " ".join(f"lidar{n}" for n in range(10)),
        "hip1_motor knee1_motor hip2_motor knee2_motor",
    ),
    "neatgym/DoublePole": ("position speed long_angle long_spin short_angle short_spin", "force"),
    "neatgym/MultiPendulum": (
        " ".join(f"cos{n} sin{n} spin{n}" for n in range(4)),
        "torque0 torque1 torque2 torque3",
    ),
}


def printable(text: object, most: int = 200) -> str:
    """A user's text on one line, with control characters spelt out."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text)[: most + 1])
    return shown if len(shown) <= most else shown[: most - 1] + "…"


def _generic(space: Space, stem: str) -> list[str]:
    names = []
    for path, leaf in leaves(space):
        base = ".".join(printable(key, 24) for key in (stem, *path))
        count = int(np.prod(leaf.shape))
        parts = [f"{base}[{n}]" for n in range(count)] if leaf.shape else [base]
        if isinstance(leaf, Discrete | MultiDiscrete):
            options = zip(parts, *choices(leaf))
            parts = [f"{part}:{start + n}" for part, size, start in options for n in range(size)]
        names += parts
    return names


def node_names(policy: NeatPolicy) -> list[str]:
    """A name for each of `policy.genome.nodes`."""
    env = policy.env
    family = task_of(env.id, env.kwargs).rpartition("-v")[0] if env.rebuildable else ""
    names: list[str] = []
    roles = (policy.observation_space, "obs"), (policy.action_space, "action")
    for known, (space, stem) in zip(_KNOWN.get(family, ("", "")), roles):
        generic = _generic(space, stem)
        names += known.split() if len(known.split()) == len(generic) else generic
    return names + [f"h{n + 1}" for n in range(len(policy.genome.nodes) - len(names))]


def used_inputs(policy: NeatPolicy) -> list[int]:
    sources = {source for unit in policy.genome.network.units(0) for source in unit.sources}
    return sorted(source for source in sources if source < policy.genome.n_inputs)


def formula(unit: Unit, names: list[str], digits: int, times: str) -> str:
    """A node's value as text, such as `tanh(0.5 * a - 2 * b + 0.1)`."""
    terms = [f"{w:.{digits}g}{times}{names[s]}" for s, w in zip(unit.sources, unit.weights)]
    if unit.bias or not terms:
        terms.append(f"{unit.bias:.{digits}g}")
    total = terms[0] + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:])
    return total if unit.activation == "linear" else f"{unit.activation}({total})"
