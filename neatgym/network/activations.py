"""The eight activation functions."""

from typing import get_args

from neatgym.config import Activation
from neatgym.native.jit import helper
from neatgym.native.lanes import VECTOR, each_lane
from neatgym.native.maths import clip, exp, log, tanh
from neatgym.native.pointers import Pointer
from neatgym.native.single import single

ACTIVATIONS: tuple[str, ...] = get_args(Activation)  # genes store the index
SIGMOID, TANH, RELU, LEAKY_RELU, STEP, GAUSSIAN, LINEAR, SOFTPLUS = range(len(ACTIVATIONS))
LEAK = 0.01


@single
def _apply(lane: int, row: Pointer, kind: int) -> None:
    x = row[lane]
    if kind == TANH:
        x = tanh(x)
    elif kind == SIGMOID:
        x = 1.0 / (1.0 + exp(clip(-x, -80.0, 80.0)))
    elif kind == RELU:
        x = x if x > 0.0 else 0.0
    elif kind == LEAKY_RELU:
        x = x if x > 0.0 else LEAK * x
    elif kind == STEP:
        x = 1.0 if x > 0.0 else 0.0
    elif kind == GAUSSIAN:
        x = exp(-x * x)
    elif kind == SOFTPLUS:
        x = (x if x > 0.0 else 0.0) + log(1.0 + exp(-abs(x)))
    row[lane] = x


@helper
def activate_row(kind: int, row: Pointer, count: int) -> None:
    """Apply an activation in place to the first `count` lanes of a row."""
    for lane in range(0, count, VECTOR):
        # A constant kind leaves one function in each loop; a variable one would compute all.
        if kind == TANH:
            each_lane(_apply, (row + lane, TANH))
        elif kind == SIGMOID:
            each_lane(_apply, (row + lane, SIGMOID))
        elif kind == RELU:
            each_lane(_apply, (row + lane, RELU))
        elif kind == LEAKY_RELU:
            each_lane(_apply, (row + lane, LEAKY_RELU))
        elif kind == STEP:
            each_lane(_apply, (row + lane, STEP))
        elif kind == GAUSSIAN:
            each_lane(_apply, (row + lane, GAUSSIAN))
        elif kind == SOFTPLUS:
            each_lane(_apply, (row + lane, SOFTPLUS))
