"""The activation functions."""

from typing import get_args

import numpy as np

from neatgym.config import Activation
from neatgym.native.jit import helper, inlined
from neatgym.native.lanes import VECTOR, each_lane
from neatgym.native.maths import at_least, clip, exp, log, sin, tanh
from neatgym.native.pointers import Pointer
from neatgym.native.single import single
from neatgym.network.program import ROW_OFFSET, next_node

ACTIVATIONS: tuple[str, ...] = get_args(Activation)  # a node gene holds an index
SIGMOID = ACTIVATIONS.index("sigmoid")
TANH = ACTIVATIONS.index("tanh")
RELU = ACTIVATIONS.index("relu")
LEAKY_RELU = ACTIVATIONS.index("leaky_relu")
STEP = ACTIVATIONS.index("step")
GAUSSIAN = ACTIVATIONS.index("gaussian")
LINEAR = ACTIVATIONS.index("linear")
SOFTPLUS = ACTIVATIONS.index("softplus")
SIN = ACTIVATIONS.index("sin")
ABS = ACTIVATIONS.index("abs")
CLAMPED = ACTIVATIONS.index("clamped")
ELU = ACTIVATIONS.index("elu")
EXP = ACTIVATIONS.index("exp")
LOG = ACTIVATIONS.index("log")
INV = ACTIVATIONS.index("inv")
SQUARE = ACTIVATIONS.index("square")
CUBE = ACTIVATIONS.index("cube")

LEAK = 0.01  # the slope of leaky_relu below zero
_SIGMOID_LIMIT = 80.0  # 1 / (1 + e**80) is still a normal float32, and denormals are slow
# These two are neat-python's, so that its networks give the same outputs here.
ARGUMENT_LIMIT = 60.0  # of sin and exp
LOG_FLOOR = 1e-7


@single
def _apply(lane: int, row: Pointer, kind: int) -> None:
    x = row[lane]
    if kind == TANH:
        x = tanh(x)
    elif kind == SIGMOID:
        x = 1.0 / (1.0 + exp(clip(-x, -_SIGMOID_LIMIT, _SIGMOID_LIMIT)))
    elif kind == RELU:
        x = at_least(x, 0.0)
    elif kind == LEAKY_RELU:
        x = at_least(x, LEAK * x)
    elif kind == STEP:
        x = 1.0 if x > 0.0 else 0.0
    elif kind == GAUSSIAN:
        x = exp(-x * x)
    elif kind == SOFTPLUS:
        x = at_least(x, 0.0) + log(1.0 + exp(-abs(x)))
    row[lane] = x


@single
def _apply_optional(lane: int, row: Pointer, kind: int) -> None:
    """Those that the search uses only if it is told to. One loop for all compiles quickly."""
    x = row[lane]
    if kind == SIN:
        x = sin(clip(x, -ARGUMENT_LIMIT, ARGUMENT_LIMIT))
    elif kind == ABS:
        x = abs(x)
    elif kind == CLAMPED:
        x = clip(x, -1.0, 1.0)
    elif kind == ELU:
        x = x if x > 0.0 else exp(x) - 1.0
    elif kind == EXP:
        x = exp(clip(x, -ARGUMENT_LIMIT, ARGUMENT_LIMIT))
    elif kind == LOG:
        x = log(at_least(x, LOG_FLOOR)) if x < np.inf else x
    elif kind == INV:
        x = 1.0 / x if x != 0.0 else 0.0
    elif kind == SQUARE:
        x = x * x
    elif kind == CUBE:
        x = x * x * x
    row[lane] = x


@inlined
def _apply_to_all(kind: int, node: Pointer, size: int, values: Pointer, count: int) -> None:
    for _ in range(size):
        row = values + node[ROW_OFFSET]
        lane = 0
        while lane < count:
            each_lane(_apply, (row + lane, kind))
            lane += VECTOR
        node = next_node(node)


@helper
def activate_group(kind: int, node: Pointer, size: int, values: Pointer, count: int) -> None:
    """Apply an activation in place to `count` lanes of `size` nodes, from `node` on."""
    # With a constant `kind`, each inlined loop holds one function. With a variable one, the
    # vectorised loop would compute all eight and then select.
    if kind == TANH:
        _apply_to_all(TANH, node, size, values, count)
    elif kind == SIGMOID:
        _apply_to_all(SIGMOID, node, size, values, count)
    elif kind == RELU:
        _apply_to_all(RELU, node, size, values, count)
    elif kind == LEAKY_RELU:
        _apply_to_all(LEAKY_RELU, node, size, values, count)
    elif kind == STEP:
        _apply_to_all(STEP, node, size, values, count)
    elif kind == GAUSSIAN:
        _apply_to_all(GAUSSIAN, node, size, values, count)
    elif kind == SOFTPLUS:
        _apply_to_all(SOFTPLUS, node, size, values, count)
    else:
        for _ in range(size):
            row = values + node[ROW_OFFSET]
            for lane in range(0, count, VECTOR):
                each_lane(_apply_optional, (row + lane, kind))
            node = next_node(node)
