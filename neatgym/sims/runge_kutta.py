"""The classic fourth-order Runge-Kutta step, for states that are tuples."""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def _moved(_: Any, state: Any, rates: Any, time: Any) -> tuple:
    """state + time * rates, item by item, for float32 tuples of any one length."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(cgutils.unpack_tuple(builder, args[0]), cgutils.unpack_tuple(builder, args[1]))
        items = [builder.fadd(value, builder.fmul(args[2], rate)) for value, rate in pairs]
        return context.make_tuple(builder, state, items)

    return state(state, state, state.dtype), build


def runge_kutta(rates: Callable, time: float) -> Callable:
    """A function `(state, control) -> state` that follows `rates(state, control)` for `time`."""

    def integrate(state: tuple, control: float) -> tuple:
        k1 = rates(state, control)
        k2 = rates(_moved(state, k1, time / 2), control)
        k3 = rates(_moved(state, k2, time / 2), control)
        k4 = rates(_moved(state, k3, time), control)
        return _moved(state, _moved(_moved(k1, k4, 1.0), _moved(k2, k3, 1.0), 2.0), time / 6)

    return integrate
