"""SciPy's solvers and distances, against SciPy."""

import numpy as np
import pytest
from agreement import Translated
from scipy.integrate import odeint, solve_ivp
from scipy.interpolate import interp1d
from scipy.spatial.distance import cdist, cityblock, euclidean
from scipy.special import softmax
from scipy.stats import norm


def oscillator(t, y, damping):
    place, speed = y
    return [speed, damping * (1 - place * place) * speed - place + np.sin(t)]


def free_steps(start, damping):
    solution = solve_ivp(oscillator, [0, 6], start, args=(damping,))
    return solution.t, solution.y, solution.success


def given_times(start, damping):
    return solve_ivp(oscillator, (0, 2), start, "RK23", [0.5, 2], args=(damping,), max_step=0.3).y


def older_solver(start, damping):
    return odeint(lambda y, t: oscillator(t, y, damping), start, [0, 0.5, 1])


def distances(start, x):
    points = [start, 2 * start]
    return euclidean(start, [x, 1]), cityblock(start, [x, 1]), cdist(points, [[x, 0]])


CURVES = [
    interp1d([0, 1, 5], [0, 2, 3], fill_value="extrapolate"),
    interp1d([0, 1, 5], [0, 2, 3], bounds_error=False, fill_value=(7, 9)),
]
PARABOLA = np.poly1d([1, 2, 3])


def curves(start, x):
    return CURVES[0](x), CURVES[0](start), CURVES[1](x), CURVES[1](start), PARABOLA(x)


def probabilities(start, x):
    return softmax(start * x), norm.cdf(x), norm.pdf(start, 1, x), norm.ppf(x / 10, scale=2)


@pytest.mark.parametrize(
    "function", [free_steps, given_times, older_solver, distances, curves, probabilities]
)
def test_it_is_close_to_scipy(function):
    cases = (np.array([1.0, 0.5]), 0.2), (np.array([-2.0, 0.3]), 8.0)
    translated = Translated(function, *cases)
    for case in cases:
        for found, expected in zip(translated(*case), function(*case), strict=True):
            np.testing.assert_allclose(found, expected, 1e-6, 1e-7, strict=True)
