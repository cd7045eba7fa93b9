"""SciPy's solvers of ordinary differential equations."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import integrate

from neatgym.compiler.library.values import Array, Value
from neatgym.compiler.translator.primitives import unsupported
from neatgym.compiler.translator.registry import folded, shim

_SAFETY = 0.9
_LEAST_FACTOR, _MOST_FACTOR = 0.2, 10.0  # by which a step's length changes
_MAX_STEPS = 100_000  # a system that needs more is stiff, and is left to SciPy
_ODEINT_TOLERANCE = 1e-9  # tighter than odeint's own, so that both are near the true solution


class Method(NamedTuple):
    """The tableau of a Runge-Kutta pair. Its last stage is at the end of the step."""

    weights: Array
    times: Array
    error: Array
    interpolation: Array
    exponent: float


class Solution(NamedTuple):
    t: Array
    y: Array
    success: bool = True
    status: int = 0


@folded
def _method(name: str) -> Method:
    solver = getattr(integrate, name)
    weights = np.zeros((solver.n_stages + 1, solver.n_stages))
    weights[:-1, : solver.A.shape[1]] = solver.A
    weights[-1] = solver.B
    exponent = 1 / (solver.error_estimator_order + 1)
    return Method(weights, np.append(solver.C, 1), solver.E, solver.P, exponent)


def _rms(x: Array) -> float:
    return float(np.linalg.norm(x)) / len(x) ** 0.5


def _first_step(
    f: Callable, t: float, y: Array, slope: Array, scale: Array, span: float, exponent: float
) -> float:
    """Hairer, Nørsett and Wanner's estimate, which SciPy uses too."""
    size = _rms(y / scale)
    speed = _rms(slope / scale)
    trial = min(1e-6 if size < 1e-5 or speed < 1e-5 else 0.01 * size / speed, span)
    rate = max(speed, _rms((f(t + trial, y + trial * slope) - slope) / scale) / trial)
    return min(100 * trial, max(1e-6, trial * 1e-3) if rate <= 1e-15 else (0.01 / rate) ** exponent)


def _steps(
    f: Callable, span: tuple, y: Array, method: Method, rtol: Value, atol: Value, longest: float
) -> Value:
    """Yields each accepted step's start, end, first state, last state and stages."""
    t, end = span
    if not t < end:
        raise ValueError
    stages = np.empty((len(method.times), len(y)))
    stages[0] = f(t, y)
    length = _first_step(f, t, y, stages[0], atol + np.abs(y) * rtol, end - t, method.exponent)
    most_factor = _MOST_FACTOR
    for _ in range(_MAX_STEPS):
        later = min(t + min(length, longest), end)
        length = later - t
        reached = y
        for stage in range(1, len(stages)):
            reached = y + method.weights[stage, :stage] @ stages[:stage] * length
            stages[stage] = f(t + method.times[stage] * length, reached)
        scale = atol + np.maximum(np.abs(y), np.abs(reached)) * rtol
        error = _rms(method.error @ stages * length / scale)
        factor = _MOST_FACTOR if error == 0 else _SAFETY * error**-method.exponent
        if not error < 1:
            length *= max(_LEAST_FACTOR, factor)
            most_factor = 1.0
            continue
        yield t, later, y, reached, stages
        if later == end:
            return
        length *= min(most_factor, factor)
        most_factor = _MOST_FACTOR
        t = later
        y = reached
        stages[0] = stages[-1]
    raise OverflowError


@shim(integrate.solve_ivp)
def solve_ivp(
    fun: Callable,
    t_span: Value,
    y0: Value,
    method: str = "RK45",
    t_eval: Value = None,
    *,
    args: Value = (),
    rtol: Value = 1e-3,
    atol: Value = 1e-6,
    max_step: float = np.inf,
) -> Solution:
    if method not in ("RK45", "RK23"):
        unsupported("solve_ivp with a method other than RK45 or RK23")

    def f(t: float, y: Array) -> Array:
        return np.asarray(fun(t, y, *args), np.float64)

    span = float(t_span[0]), float(t_span[1])
    start = np.array(y0, np.float64)
    pair = _method(method)
    times = [span[0]] if t_eval is None else []
    states = [start] if t_eval is None else []
    for t, later, y, reached, stages in _steps(f, span, start, pair, rtol, atol, float(max_step)):
        if t_eval is None:
            times.append(later)
            states.append(reached)
            continue
        while len(times) < len(t_eval) and t_eval[len(times)] <= later:
            times.append(float(t_eval[len(times)]))
            powers = np.cumprod(np.full(pair.interpolation.shape[1], (times[-1] - t) / (later - t)))
            states.append(y + (later - t) * (pair.interpolation @ powers @ stages))
    return Solution(np.array(times), np.stack(states).T)


@shim(integrate.odeint)
def odeint(func: Callable, y0: Value, t: Value, args: Value = (), *, tfirst: bool = False) -> Array:
    def f(time: float, y: Array) -> Array:
        return np.atleast_1d(func(time, y, *args) if tfirst else func(y, time, *args))

    tolerance = _ODEINT_TOLERANCE
    start = np.atleast_1d(y0)
    return solve_ivp(f, (t[0], t[-1]), start, t_eval=t, rtol=tolerance, atol=tolerance).y.T
