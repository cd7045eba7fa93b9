"""The classic fourth-order Runge-Kutta step, for states that are tuples."""

from collections.abc import Callable

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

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
from neatgym.sims.protocols import Floats


@intrinsic
def _add_scaled(
    _: TypingContext, a: types.UniTuple, b: types.UniTuple, factor: NumbaType
) -> Implementation:
    """a + factor * b, item by item, for float32 tuples of any one length."""

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        first, second, scale = args
        pairs = zip(cgutils.unpack_tuple(builder, first), cgutils.unpack_tuple(builder, second))
        items = [builder.fadd(x, builder.fmul(scale, y)) for x, y in pairs]
        return context.make_tuple(builder, a, items)

    return a(a, a, a.dtype), build


def runge_kutta(
    derivatives: Callable[[Floats, float], Floats], dt: float
) -> Callable[[Floats, float], Floats]:
    """Make a function `(state, control) -> state` that integrates over `dt` seconds.

    Args:
        derivatives: `derivatives(state, control)` gives the rate of change of each item.
        dt: The length of the step.
    """

    def integrate(state: Floats, control: float) -> Floats:
        k1 = derivatives(state, control)
        k2 = derivatives(_add_scaled(state, k1, dt / 2), control)
        k3 = derivatives(_add_scaled(state, k2, dt / 2), control)
        k4 = derivatives(_add_scaled(state, k3, dt), control)
        outer = _add_scaled(k1, k4, 1.0)
        inner = _add_scaled(k2, k3, 1.0)
        return _add_scaled(state, _add_scaled(outer, inner, 2.0), dt / 6)

    return integrate
