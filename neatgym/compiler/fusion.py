"""Compiles the scalar functions of a `Sim` into one C function over SIMD lanes.

That function is `advance(world, params, count, resetting)`, and returns 1 unless it raised.
`world` is float32 rows: the three below, then the observation, the state and the action.
"""

import re
from collections import namedtuple
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from neatgym.compiler.fingerprint import fingerprint
from neatgym.compiler.random_stream import COUNTER, open_stream
from neatgym.compiler.signatures import are_numbers, check_function, is_step_result
from neatgym.native.aliases import (
    Builder,
    Context,
    Implementation,
    Signature,
    TypingContext,
    Value,
    Values,
)
from neatgym.native.jit import callback, helper, inlined
from neatgym.native.lanes import ROW, VECTOR, lane_loop
from neatgym.native.pointers import Pointer, PointerType, viewed
from neatgym.native.single import single

REWARD, TERMINATED, STREAM, OBSERVATION = range(4)
_FLOATS = PointerType(types.float32)
SIGNATURE = types.int64(_FLOATS, _FLOATS, types.int64, types.int64)
_WIDTH = 2 * VECTOR  # two vectors hide each other's latency
_each_lane = lane_loop(_WIDTH, independent=False)
_COMPILED: dict[tuple[str, str], CFunc] = {}


class SimLayout(NamedTuple):
    """All that the compiled code depends on."""

    reset: Callable
    observe: Callable
    step: Callable
    params: tuple[str, ...]
    n_observations: int
    state_size: int
    n_actions: int
    discrete: bool
    first_action: int  # of a Discrete space; the action's row counts from 0
    skips_ended_lanes: bool  # those whose TERMINATED is not 0

    @property
    def state_row(self) -> int:
        return OBSERVATION + self.n_observations

    @property
    def action_row(self) -> int:
        return self.state_row + self.state_size


def _reader(kind: types.BaseTuple, stride: int) -> Callable:
    """An intrinsic that reads a tuple of float32, `stride` numbers apart."""

    @intrinsic
    def read(_: TypingContext, first: types.Type) -> Implementation:
        def build(context: Context, builder: Builder, _: Signature, args: Values) -> Value:
            places = [builder.gep(args[0], [cgutils.intp_t(n * stride)]) for n in range(len(kind))]
            return context.make_tuple(builder, kind, [builder.load(place) for place in places])

        return kind(first), build

    return read


@intrinsic
def _write(_: TypingContext, first: types.Type, numbers: types.BaseTuple) -> Implementation:
    """Write a tuple of numbers down one lane."""

    def build(context: Context, builder: Builder, _: Signature, args: Values) -> Value:
        for n, (item, kind) in enumerate(zip(cgutils.unpack_tuple(builder, args[1]), numbers)):
            place = builder.gep(args[0], [cgutils.intp_t(n * ROW)])
            builder.store(context.cast(builder, item, kind, types.float32), place)
        return context.get_dummy_value()

    return types.none(first, numbers), build


def compile_sim(name: str, layout: SimLayout) -> CFunc:
    """The compiled `advance`, from memory or disk unless something in the layout has changed."""
    key = name, fingerprint(layout)
    if key not in _COMPILED:
        _COMPILED[key] = _compile(*key, layout)
    return _COMPILED[key]


def _compile(name: str, stamp: str, layout: SimLayout) -> CFunc:
    shared: dict = {}
    reset, observe, step = (
        single(getattr(function, "py_func", function), shared)
        for function in (layout.reset, layout.observe, layout.step)
    )
    fields = layout.params or ("none",)
    params_type = types.NamedUniTuple(types.float32, len(fields), namedtuple("params", fields))  # type: ignore[misc]
    state_type = types.UniTuple(types.float32, layout.state_size)
    action_type = types.UniTuple(types.float32, layout.n_actions)
    read_params = _reader(params_type, 1)
    read_state = _reader(state_type, ROW)
    read_action = _reader(action_type, ROW)
    if layout.discrete:
        start = layout.first_action
        action_type = types.int32
        read_action = inlined(lambda first: np.int32(np.int32(first[0]) + start))
    state_at = layout.state_row * ROW
    action_at = layout.action_row * ROW
    skips_ended_lanes = layout.skips_ended_lanes

    @inlined
    def finish_lane(cell: Pointer, rng: Pointer, params: tuple) -> None:
        viewed(cell, np.uint32)[STREAM * ROW] = rng[0]
        _write(cell + OBSERVATION * ROW, observe(read_state(cell + state_at), params))

    @inlined
    def reset_lane(lane: int, world: Pointer, params: tuple) -> None:
        cell = world + lane
        rng = open_stream(viewed(cell, np.uint32)[STREAM * ROW])
        _write(cell + state_at, reset(rng, params))
        finish_lane(cell, rng, params)

    @inlined
    def step_lane(lane: int, world: Pointer, params: tuple) -> None:
        cell = world + lane
        if skips_ended_lanes and cell[TERMINATED * ROW] != 0:
            return
        rng = open_stream(viewed(cell, np.uint32)[STREAM * ROW])
        state = read_state(cell + state_at)
        next_state, reward, terminated = step(state, read_action(cell + action_at), rng, params)
        _write(cell + state_at, next_state)
        _write(cell + REWARD * ROW, (reward, terminated))
        finish_lane(cell, rng, params)

    def advance_lanes(world: Pointer, values: Pointer, count: int, resetting: int) -> int:
        params = read_params(values)
        for lane in range(0, count, _WIDTH):
            if resetting:
                _each_lane(reset_lane, (world + lane, params))
            else:
                _each_lane(step_lane, (world + lane, params))
        return 1

    def check() -> None:
        state = f"a tuple of state_size = {layout.state_size} numbers"
        check_function(
            reset, (COUNTER, params_type), lambda kind: are_numbers(kind, layout.state_size), state
        )
        check_function(
            observe,
            (state_type, params_type),
            lambda kind: are_numbers(kind, layout.n_observations),
            f"a tuple of {layout.n_observations} numbers, as in observation_space",
        )
        check_function(
            step,
            (state_type, action_type, COUNTER, params_type),
            lambda kind: is_step_result(kind, layout.state_size),
            f"(state, reward, terminated), where state is {state}",
        )

    advance = _catching(advance_lanes) if skips_ended_lanes else advance_lanes
    return callback(advance, SIGNATURE, re.sub(r"\W", "_", name), stamp, check)


def _catching(function: Callable) -> Callable:
    """The same function, which returns 0 in silence if it raises. Python then shows the error."""
    compiled = helper(function)

    def advance(world: Pointer, values: Pointer, count: int, resetting: int) -> int:
        try:
            return compiled(world, values, count, resetting)
        except Exception:
            return 0

    return advance
