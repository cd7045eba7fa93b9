"""Makes a `Sim` of a task that is written on vectors, and compiles it for the compiled engine."""

import functools
import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import gymnasium as gym
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from neatgym.compiler.fusion import OBSERVATION, REWARD, SIGNATURE, STREAM, TERMINATED
from neatgym.compiler.sim import MAX_NUMBERS, BuiltinSim, box
from neatgym.native.aliases import (
    Builder,
    Context,
    Implementation,
    NumbaType,
    Signature,
    TypingContext,
    Value,
    Values,
)
from neatgym.native.jit import callback, helper
from neatgym.native.lanes import ROW
from neatgym.native.pointers import Pointer, viewed
from neatgym.physics import vectors
from neatgym.physics.flow import if_any
from neatgym.physics.model import NotModelled
from neatgym.physics.vectors import WIDTH, Condition, Mask, Number, Numbers


class Draws(Protocol):
    """From the random stream of each lane's episode."""

    def uniform(self, low: float, high: float) -> Number: ...

    def normal(self) -> Number: ...


class Outcome(NamedTuple):
    state: Numbers
    observation: Numbers
    reward: Number
    terminated: Condition


class VectorTask(Protocol):
    """Its methods run once, to generate code. Its repr must hold all that the code depends on."""

    @property
    def state_size(self) -> int: ...

    @property
    def has_contacts(self) -> bool: ...

    @property
    def info_states(self) -> Mapping[str, int] | None:
        """The keys of the original's `info` that the state has, and where. None if it is {}."""

    def reset(self, draws: Draws) -> tuple[Numbers, Numbers]:
        """The state and the observation."""

    def step(self, state: Numbers, action: Numbers, live: Mask) -> Outcome:
        """`live` is false in the lanes whose episode has ended."""


@dataclass(frozen=True, eq=False, kw_only=True)
class VectorSim(BuiltinSim):
    """Only `compile` calls its functions, whose forms are those of `VectorTask`."""

    task: VectorTask

    @classmethod
    def of(cls, task: VectorTask, env: gym.Env) -> Self:
        """With the name and the spaces of the environment that the task models."""
        if task.state_size > MAX_NUMBERS:
            raise NotModelled(f"its state would have more than {MAX_NUMBERS} numbers")
        assert isinstance(env.observation_space, gym.spaces.Box)
        assert isinstance(env.action_space, gym.spaces.Box)
        return cls(
            id=type(env).__name__,
            reset=task.reset,
            observe=task.step,  # which gives the observation too
            step=task.step,
            state_size=task.state_size,
            observation_space=box(env.observation_space.high, env.observation_space.low),
            action_space=env.action_space,
            task=task,
        )

    def compile(self) -> CFunc:
        stamp = hashlib.sha256(repr((self.task, gym.__version__)).encode()).hexdigest()
        if stamp not in _COMPILED:
            _COMPILED[stamp] = _compile(self, stamp)
        return _COMPILED[stamp]


_COMPILED: dict[str, CFunc] = {}


@helper
def _draw(world: Pointer, is_normal: int) -> None:
    """Fill the row of rewards, which a reset does not need."""
    for lane in range(WIDTH):
        stream = viewed(world, np.uint32) + (STREAM * ROW + lane)
        world[REWARD * ROW + lane] = stream.normal() if is_normal else stream.random()


class _Rows:
    """The rows of WIDTH lanes, while code is generated."""

    def __init__(self, context: Context, builder: Builder, world: Value) -> None:
        self._context = context
        self._builder = builder
        self._world = world

    def _address(self, row: int) -> Value:
        return self._builder.gep(self._world, [cgutils.intp_t(row * ROW)])

    def read(self, first: int, count: int = 1) -> list[vectors.Vector]:
        return [vectors.load(self._address(first + n)) for n in range(count)]

    def write(self, first: int, numbers: Numbers) -> None:
        for row, number in enumerate(numbers, first):
            vectors.store(self._address(row), number)

    def _drawn(self, is_normal: bool) -> Number:
        signature = types.none(SIGNATURE.args[0], types.intp)
        _draw.compile(signature.args)
        compiled = _draw.overloads[signature.args]
        self._context.add_linking_libs([compiled.library])
        arguments = [self._world, cgutils.intp_t(int(is_normal))]
        self._context.call_internal(self._builder, compiled.fndesc, signature, arguments)
        return self.read(REWARD)[0]

    def uniform(self, low: float, high: float) -> Number:
        return low + (high - low) * self._drawn(is_normal=False)

    def normal(self) -> Number:
        return self._drawn(is_normal=True)


def _reset(sim: VectorSim, rows: _Rows) -> None:
    state, observation = sim.task.reset(rows)
    _write(sim, rows, state, observation)


def _step(sim: VectorSim, rows: _Rows) -> None:
    layout = sim.layout
    live = vectors.equal(rows.read(TERMINATED)[0], 0.0)
    with if_any(live):
        state = rows.read(layout.state_row, layout.state_size)
        outcome = sim.task.step(state, rows.read(layout.action_row, layout.n_actions), live)
        _write(sim, rows, outcome.state, outcome.observation)
        rows.write(REWARD, [outcome.reward])
        rows.write(TERMINATED, [vectors.where(~live | outcome.terminated, 1.0, 0.0)])


def _write(sim: VectorSim, rows: _Rows, state: Numbers, observation: Numbers) -> None:
    assert (len(state), len(observation)) == (sim.state_size, sim.layout.n_observations)
    rows.write(OBSERVATION, [*observation, *state])


def _on_lanes(generate: Callable[[_Rows], None]) -> Callable:
    """An intrinsic that runs generated code on the WIDTH lanes at a pointer."""

    @intrinsic
    def run(_: TypingContext, world: NumbaType) -> Implementation:
        def build(context: Context, builder: Builder, _: Signature, args: Values) -> Value:
            with vectors.generating(builder):
                generate(_Rows(context, builder, args[0]))
            return context.get_dummy_value()

        return types.none(world), build

    return run


def _compile(sim: VectorSim, stamp: str) -> CFunc:
    reset = _on_lanes(functools.partial(_reset, sim))
    step = _on_lanes(functools.partial(_step, sim))

    def advance(world: Pointer, _: Pointer, count: int, resetting: int) -> int:
        for lane in range(0, count, WIDTH):
            if resetting:
                reset(world + lane)
            else:
                step(world + lane)
        return 1

    # The cache keeps one version under each name, so this keeps up to 16 variants of a task.
    name = re.sub(r"\W", "_", f"{sim.id}_{stamp[0]}")
    return callback(advance, SIGNATURE, name, stamp, lambda: None)
