"""Compiles an environment's scalar functions into one C function over SIMD lanes.

That function is `advance(world, params, count, resetting)`, and returns 1 unless it raised.
`world` is float32 rows: the three below, then the observation, the state and the action.
"""

import re
from collections import namedtuple
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError, TypingError, UnsupportedBytecodeError
from numba.extending import intrinsic

from neatgym.compiler.fingerprint import fingerprint
from neatgym.compiler.random_stream import COUNTER, open_stream
from neatgym.errors import InputError
from neatgym.native.jit import callback, inlined
from neatgym.native.lanes import ROW, VECTOR, lane_loop
from neatgym.native.pointers import Pointer, PointerType, viewed
from neatgym.native.single import single

REWARD, TERMINATED, STREAM, OBSERVATION = range(4)
_FLOATS = PointerType(types.float32)
SIGNATURE = types.int64(_FLOATS, _FLOATS, types.int64, types.int64)
_WIDTH = 2 * VECTOR  # two vectors hide each other's latency
_each_lane = lane_loop(_WIDTH, independent=False)
_FUSED: dict[tuple[str, str], Any] = {}


class Blueprint(NamedTuple):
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

    @property
    def state_row(self) -> int:
        return OBSERVATION + self.n_observations

    @property
    def action_row(self) -> int:
        return self.state_row + self.state_size


def _reader(kind: Any, stride: int) -> Any:
    """An intrinsic that reads a tuple of float32."""

    @intrinsic
    def read(_: Any, first: Any) -> tuple:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            places = [builder.gep(args[0], [cgutils.intp_t(n * stride)]) for n in range(len(kind))]
            return context.make_tuple(builder, kind, [builder.load(place) for place in places])

        return kind(first), build

    return read


@intrinsic
def _write(_: Any, first: Any, numbers: Any) -> tuple:
    """Write a tuple of numbers down one lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for n, (item, kind) in enumerate(zip(cgutils.unpack_tuple(builder, args[1]), numbers)):
            place = builder.gep(args[0], [cgutils.intp_t(n * ROW)])
            builder.store(context.cast(builder, item, kind, types.float32), place)
        return context.get_dummy_value()

    return types.none(first, numbers), build


def _are_numbers(kind: Any, count: int) -> bool:
    scalars = types.Integer | types.Float | types.Boolean
    is_tuple = isinstance(kind, types.BaseTuple)
    return is_tuple and len(kind) == count and all(isinstance(item, scalars) for item in kind)


def _returns_of(function: Callable, compiled: Any, arguments: tuple) -> tuple[Any, str]:
    """The type that a user's function returns, and words that point at the function."""
    code = function.__code__
    where = f"{function.__name__}() at {code.co_filename}, line {code.co_firstlineno},"
    if code.co_argcount != len(arguments):
        raise InputError(
            f"{where} takes {code.co_argcount} arguments. The forms are reset(rng, params), "
            "observe(state, params) and step(state, action, rng, params)."
        )
    try:
        compiled.compile(arguments)
    except (NumbaError, UnsupportedBytecodeError, TypingError) as error:
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        lines = [line for line in text.splitlines() if line.strip() and "nopython mode" not in line]
        cause = re.sub(
            r"Function\(<intrinsic (\w+)>\)", r"\1", " ".join(lines[:3]).split("During")[0]
        )
        place = re.search(r'File ".*", line \d+:\n(.*\n){0,4}?.*\^', text)
        raise InputError(
            f"{where} does not compile: {cause}\n{place.group() + chr(10) if place else ''}"
            "A compiled environment can use numbers, tuples, math functions and other such "
            "functions, but no lists, arrays, strings or objects."
        ) from None
    return compiled.overloads[arguments].signature.return_type, where


def _check(plan: Blueprint, functions: list, state: Any, action: Any, params: Any) -> None:
    """Compile each function on its own, so that an error can say which one is at fault."""
    a_state = f"a tuple of state_size = {plan.state_size} numbers"
    forms = (
        ((COUNTER, params), a_state, lambda kind: _are_numbers(kind, plan.state_size)),
        (
            (state, params),
            f"a tuple of {plan.n_observations} numbers, as in observation_space",
            lambda kind: _are_numbers(kind, plan.n_observations),
        ),
        (
            (state, action, COUNTER, params),
            f"(state, reward, terminated), where state is {a_state}",
            lambda kind: (
                isinstance(kind, types.BaseTuple)
                and len(kind) == 3
                and _are_numbers(kind.types[0], plan.state_size)
                and _are_numbers(types.Tuple(kind.types[1:]), 2)
            ),
        ),
    )
    for function, compiled, (arguments, wanted, fits) in zip(plan[:3], functions, forms):
        kind, where = _returns_of(function, compiled, arguments)
        if not fits(kind):
            raise InputError(f"{where} must return {wanted}, but returns {kind}.")


def fuse(name: str, plan: Blueprint) -> Any:
    """The compiled `advance`, from memory or disk unless something in the plan has changed."""
    key = name, fingerprint(plan)
    if key not in _FUSED:
        _FUSED[key] = _fuse(*key, plan)
    return _FUSED[key]


def _fuse(name: str, stamp: str, plan: Blueprint) -> Any:
    shared: dict = {}
    reset, observe, step = (single(getattr(f, "py_func", f), shared) for f in plan[:3])
    fields = plan.params or ("none",)
    params_type = types.NamedUniTuple(types.float32, len(fields), namedtuple("params", fields))  # type: ignore[misc]
    state_type = types.UniTuple(types.float32, plan.state_size)
    action_type = types.UniTuple(types.float32, plan.n_actions)
    read_params, read_state = _reader(params_type, 1), _reader(state_type, ROW)
    state_at, action_at = plan.state_row * ROW, plan.action_row * ROW
    read_action = _reader(action_type, ROW)
    if plan.discrete:
        start = plan.first_action
        action_type = types.int32
        read_action = inlined(lambda first: np.int32(np.int32(first[0]) + start))

    @inlined
    def settle(cell: Pointer, rng: Pointer, params: Any) -> None:
        viewed(cell, np.uint32)[STREAM * ROW] = rng[0]
        _write(cell + OBSERVATION * ROW, observe(read_state(cell + state_at), params))

    @inlined
    def reset_lane(lane: int, world: Pointer, params: Any) -> None:
        cell = world + lane
        rng = open_stream(viewed(cell, np.uint32)[STREAM * ROW])
        _write(cell + state_at, reset(rng, params))
        settle(cell, rng, params)

    @inlined
    def step_lane(lane: int, world: Pointer, params: Any) -> None:
        cell = world + lane
        rng = open_stream(viewed(cell, np.uint32)[STREAM * ROW])
        result = step(read_state(cell + state_at), read_action(cell + action_at), rng, params)
        _write(cell + state_at, result[0])
        _write(cell + REWARD * ROW, (result[1], result[2]))
        settle(cell, rng, params)

    def advance(world: Pointer, values: Pointer, count: int, resetting: int) -> int:
        params = read_params(values)
        for lane in range(0, count, _WIDTH):
            if resetting:
                _each_lane(reset_lane, (world + lane, params))
            else:
                _each_lane(step_lane, (world + lane, params))
        return 1

    def check() -> None:
        _check(plan, [reset, observe, step], state_type, action_type, params_type)

    return callback(advance, SIGNATURE, re.sub(r"\W", "_", name), stamp, check)
