"""The activations that the search uses only if it is told to."""

import math

import numpy as np
import pytest
from reference import FUNCTIONS, build

from neatgym import Population
from neatgym.network.activations import ACTIVATIONS

OPTIONAL = {
    "sin": lambda x: math.sin(min(max(x, -60), 60)),
    "abs": abs,
    "clamped": lambda x: min(max(x, -1), 1),
    "elu": lambda x: x if x > 0 else math.expm1(x),
    "exp": lambda x: math.exp(min(max(x, -60), 60)),
    "log": lambda x: math.log(max(x, 1e-7)),
    "inv": lambda x: 1 / x if x else 0,
    "square": lambda x: x**2,
    "cube": lambda x: x**3,
}


def test_stored_numbers_keep_their_meaning():
    assert list(ACTIVATIONS) == [*FUNCTIONS, *OPTIONAL]


@pytest.mark.parametrize("name", OPTIONAL)
def test_each_is_accurate_wherever_float32_holds_the_result(name):
    sizes = np.concatenate((np.linspace(0, 70, 7001), np.geomspace(1e-37, 3e38, 2000)))
    x = np.concatenate((sizes, -sizes)).astype(np.float32)
    expected = np.array([OPTIONAL[name](value) for value in x.tolist()])
    fits = np.abs(expected) < 3e38
    genome = build(1, 1, {(0, 2): 1.0, (2, 1): 1.0}, [2], activation=name)
    found = genome.activate(x[:, None])[:, 0]
    np.testing.assert_allclose(found[fits], expected[fits], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("strategy", ["adaptive", "classic"])
def test_the_search_uses_those_that_it_is_given(strategy):
    settings = {"search": {"strategy": strategy}, "network": {"activations": ["sin", "abs"]}}
    population = Population(1, 1, settings, seed=0)
    x = np.linspace(-3, 3, 40)[:, None]
    seen = set()
    for _ in range(150):
        population.tell(-((population.ask().activate(x) - np.sin(2 * x)) ** 2).mean(axis=(1, 2)))
        seen.update(node.activation for node in population.best.nodes if node.kind == "hidden")
    assert seen and seen <= {"sin", "abs"}
