"""Compiled environments as users write them."""

import copy
import json
import math
import shutil
from dataclasses import replace
from pathlib import Path

import compiled_target
import gymnasium as gym
import numpy as np
import plain_target
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import check_env
from reference import plain_loop
from scipy.stats import kstest

from neatgym import InputError, Sim, Trainer, evaluate
from neatgym.compiler.sim import box
from neatgym.sims import cartpole


@pytest.mark.filterwarnings("ignore:.*Box")
@pytest.mark.parametrize(
    ("name", "engine"), [("CompiledTarget-v0", "compiled"), ("PlainTarget-v0", "gymnasium")]
)
def test_the_examples_pass_check_env_and_are_solved(name, engine):
    check_env(gym.make(name).unwrapped)
    result = Trainer(name).train(generations=100)
    assert (result.engine, result.solved) == (engine, True)
    seeds = range(result.test.seed, result.test.seed + 100)
    assert np.array_equal(plain_loop(result.champion, name, seeds), result.test.returns)


def test_the_two_examples_are_one_task():
    plain, compiled = plain_target.Target(wind=0), gym.make("CompiledTarget-v0", wind=0).unwrapped
    compiled.state[:] = plain.reset(seed=0)[0]
    for action in np.random.default_rng(0).uniform(-1, 1, (30, 2)):
        np.testing.assert_allclose(compiled.step(action)[0], plain.step(action)[0], atol=1e-5)


def test_the_random_stream():
    def step(state, action, rng, params):
        return (
            (rng.random(), rng.uniform(2, 5), rng.normal(1, 2), rng.integers(-1, 3)),
            action,
            False,
        )

    sim = replace(cartpole.SIM, id="Dice", step=step, action_space=Discrete(2, start=5))
    env = sim()
    env.reset(seed=0)
    draws = np.array([env.step(6)[0] for _ in range(5000)])
    for column, law, arguments in ((0, "uniform", ()), (1, "uniform", (2, 3)), (2, "norm", (1, 2))):
        assert kstest(draws[:, column], law, arguments).pvalue > 1e-3
    assert np.bincount(draws[:, 3].astype(int) + 1) == pytest.approx([1250] * 4, rel=0.1)
    assert np.abs(np.corrcoef(np.hstack((draws[1:], draws[:-1])).T) - np.eye(8)).max() < 0.06
    twin = copy.deepcopy(env)
    assert np.array_equal(twin.step(5)[0], env.step(5)[0])
    assert env.step(6)[1] == 6


def test_an_edit_to_the_file_or_to_a_helper_takes_effect(python):
    shutil.copy(compiled_target.__file__, "mine.py")
    source = Path("mine.py").read_text().replace("import math", "import math, prices")
    Path("mine.py").write_text(
        source.replace("-100.0 if lost else -distance, lost", "prices.pay(), False")
    )

    def train(wage):
        Path("prices.py").write_text(f"WAGE = {wage}\ndef pay():\n    return WAGE\n")
        words = "-B -m neatgym train mine:CompiledTarget-v0 --generations 1 --json"
        done = python(*words.split())
        return json.loads(done.stdout)["test_mean"], "Compiling" in done.stderr

    assert [train(1.0), train(1.0), train(2.0)] == [(50, True), (50, False), (100, True)]


def test_functions_without_a_file_work_and_follow_their_globals():
    cell = {}
    exec("PAY = 1.0\ndef step(s, a, r, p):\n    return s, PAY, True", cell)
    replace(cartpole.SIM, id="Notebook-v0", step=cell["step"], max_episode_steps=9).register()
    champion = Trainer("Notebook-v0").train(generations=1).champion
    cell["PAY"] = 3.0
    assert (champion.test.mean, evaluate(champion, "Notebook-v0").mean) == (1, 3)


def test_loops_and_branches_that_cannot_vectorise_still_work(capfd):
    def step(state, action, rng, params):
        count, n = 0, int(state[0])
        while n > 1:
            n, count = (n // 2 if n % 2 == 0 else 3 * n + 1), count + 1
        return state, count + math.atan(state[1]), True

    env = replace(cartpole.SIM, id="Collatz", step=step)()
    env.state[:2] = 27, 1
    assert env.step(0)[1] == pytest.approx(111 + math.pi / 4)
    assert not capfd.readouterr().err


def uses_a_list(state, action, rng, params):
    history = [state[0]]
    return state, history[0], False


def mistypes_a_name(state, action, rng, params):
    return state, params.gravty, False


def returns_too_little(state, action, rng, params):
    return state[:3], 0.0, False


def takes_too_little(state, action):
    return state, 0.0, False


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (uses_a_list, "no lists"),
        (mistypes_a_name, "gravty"),
        (returns_too_little, "state_size = 4"),
        (takes_too_little, r"step\(state, action, rng, params\)"),
    ],
)
def test_a_function_that_does_not_compile_is_pointed_at(step, cause):
    where = rf"{step.__name__}\(\) at .*test_sim.py, line {step.__code__.co_firstlineno}"
    with pytest.raises(InputError, match=f"(?s){where}.*{cause}") as caught:
        replace(cartpole.SIM, id="Broken", step=step)()
    assert len(str(caught.value)) < 900


def test_bad_declarations_and_arguments_are_refused():
    with pytest.raises(InputError, match="float32 Box"):
        Sim("Bad", *cartpole.SIM.blueprint[:3], 4, Discrete(3), box([1]))
    with pytest.raises(InputError, match="Did you mean 'wind'"):
        gym.make("CompiledTarget-v0", wnd=1)
