"""Compiled environments as users write them."""

import copy
import json
import math
import os
import shutil
from dataclasses import replace
from pathlib import Path

import compiled_target
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import check_env
from reference import plain_loop
from scipy.stats import kstest

from neatgym import InputError, RunError, Sim, Trainer, check, evaluate
from neatgym.compiler.sim import box
from neatgym.sims import cartpole


def declare(step, reset=cartpole.reset, id="Mine-v0", **fields):
    """A user's Sim, with CartPole's start and spaces."""
    spaces = box([math.inf] * 4), Discrete(2)
    return Sim(id, reset, cartpole.observe, step, 4, *spaces, max_episode_steps=60, **fields)


@pytest.mark.filterwarnings("ignore:.*Box")
def test_a_sim_passes_check_env_and_is_solved():
    name = "CompiledTarget-v0"
    check_env(gym.make(name).unwrapped)
    result = Trainer(name, workers=1).train(generations=1000)
    assert (result.engine, result.solved) == ("compiled", True)
    seeds = range(result.test.seed, result.test.seed + 100)
    assert np.array_equal(plain_loop(result.champion, name, seeds), result.test.returns)


def test_the_random_stream():
    def step(state, action, rng, params):
        return (
            (rng.random(), rng.uniform(2, 5), rng.normal(1, 2), rng.integers(-1, 3)),
            action,
            False,
        )

    sim = replace(declare(step, id="Dice"), action_space=Discrete(2, start=5))
    assert check(sim).engine == "compiled"  # so the compiled stream gives the same numbers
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
    source = (
        Path("mine.py").read_text().replace("import math", "import math, numba_prices as prices")
    )
    Path("mine.py").write_text(
        source.replace("-100.0 if lost else -distance, lost", "prices.pay(), False")
    )

    def train(wage):
        Path("numba_prices.py").write_text(f"WAGE = {wage}\ndef pay():\n    return WAGE\n")
        words = "-B -m neatgym train mine:CompiledTarget-v0 --generations 1 --json"
        done = python(*words.split())
        result = json.loads(done.stdout)
        assert result["engine"] == "compiled"
        return result["test_mean"], "Compiling" in done.stderr

    assert [train(1.0), train(1.0), train(2.0)] == [(50, True), (50, False), (100, True)]


def test_functions_without_a_file_work_and_follow_their_globals():
    cell = {}
    exec("PAY = 1.0\ndef step(s, a, r, p):\n    return s, PAY, True", cell)
    declare(cell["step"], id="Notebook-v0").register()
    champion = Trainer("Notebook-v0").train(generations=1).champion
    cell["PAY"] = 3.0
    again = Trainer("Notebook-v0").train(generations=1)
    assert (champion.test.mean, evaluate(champion, "Notebook-v0").mean) == (1, 3)
    assert (again.engine, again.history[0].best) == ("compiled", 3)


def trained(sim, generations=2):
    result = Trainer(sim.register().id, {"population": {"size": 30}}).train(generations)
    seeds = range(result.test.seed, result.test.seed + len(result.test.returns))
    return result, plain_loop(result.champion, sim.id, seeds)


def at_zero(rng, params):
    return 0.0, 0.0, 0.0, 0.0


def test_loops_and_conversions_that_cannot_vectorise_still_compile(capfd):
    def step(state, action, rng, params):
        count = 0
        n = 27 + int(state[0])
        while n > 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            count += 1
        return state, count + math.atan(state[1] + 1) + float(count > 5), True

    result, _ = trained(declare(step, at_zero, id="Collatz-v0"))
    assert result.engine == "compiled"
    assert result.history[0].best == pytest.approx(112 + math.pi / 4)
    assert not capfd.readouterr().err


def small_sums(state, action, rng, params):
    cash = (state[0] or 1e6) + 0.01
    return (cash, state[1] + 1, 0, 0), cash - 1e6 if state[1] == 59 else 0.0, False


def low_bits(state, action, rng, params):
    return state, params.large % 10, False


def wide_integers(state, action, rng, params):
    return state, rng.integers(0, 2**31) % 2, False


def global_generator(state, action, rng, params):
    return state, np.random.random(), False


@pytest.mark.parametrize(
    ("step", "mean", "cause"),
    [
        (small_sums, 0.6, "as a class, which is slower, because its float32 code differs"),
        (low_bits, 540, "the reward is 0 compiled and 9 in Python"),
        (wide_integers, 30, "Engine: gymnasium"),
        (global_generator, 30, "as a class, which is slower, because"),
    ],
)
def test_float32_code_that_disagrees_with_python_gives_way_to_a_translation(step, mean, cause):
    sim = declare(step, at_zero, id="Differs-v0", params={"large": 123456789})
    result, _ = trained(sim)
    assert cause in check(sim).reason
    assert result.history[0].validation == pytest.approx(mean, rel=0.15)
    assert result.test.mean == pytest.approx(mean, rel=0.05)


TABLE = np.arange(60.0)


@pytest.mark.parametrize("ends_early", [True, False], ids=["terminated", "at the step limit"])
def test_an_episode_is_never_stepped_after_its_end(ends_early, capfd):
    def step(state, action, rng, params):
        done = ends_early and (state[0] == 59 or rng.random() < 0.05)
        return (state[0] + 1, rng.random(), 0, 0), TABLE[int(state[0])] * action, done

    result, expected = trained(declare(step, at_zero, id="Table-v0"))
    assert result.engine == "compiled"
    assert np.array_equal(result.test.returns, expected)
    assert not capfd.readouterr().err


def test_an_index_out_of_range_that_only_training_reaches_is_pythons_error(capfd):
    def step(state, action, rng, params):
        return (state[0] + 1, 1, 0, 0), TABLE[2 * int(state[0])], action == 0

    sim = declare(step, lambda rng, params: (0, 1, 0, 0), id="Overrun-v0").register()
    assert check(sim.id).engine == "compiled"
    with pytest.raises(RunError, match=r"(?s)test_sim.py.*IndexError: index 60"):
        Trainer(sim.id, {"network": {"scale_observations": False}}).train(generations=2)
    assert not capfd.readouterr().err


PRICES = {0: [1.5, 2.0], 1: [0.5]}


def uses_arrays_and_tables(state, action, rng, params):
    moved = np.array(state) + 0.1 * rng.random()
    return tuple(moved), sum(PRICES[action]) * moved.mean(), False


def asks_the_system(state, action, rng, params):
    return state, len(os.getcwd()) * 0.0, False


def returns_too_little(state, action, rng, params):
    return state[:3], 0.0, False


def takes_too_little(state, action):
    return state, 0.0, False


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (returns_too_little, "state_size = 4"),
        (takes_too_little, r"step\(state, action, rng, params\)"),
    ],
)
def test_a_function_of_the_wrong_form_is_pointed_at(step, cause):
    where = rf"{step.__name__}\(\) at .*test_sim.py, line {step.__code__.co_firstlineno}"
    with pytest.raises(InputError, match=f"(?s){where}.*{cause}") as caught:
        Trainer(declare(step), engine="compiled")
    assert len(str(caught.value)) < 900


@pytest.mark.parametrize(
    ("step", "engine"), [(uses_arrays_and_tables, "compiled"), (asks_the_system, "gymnasium")]
)
def test_a_function_beyond_numbers_and_tuples_is_translated_or_else_played(step, engine):
    result, expected = trained(declare(step, id="Lists-v0"))
    assert result.engine == engine
    assert np.array_equal(result.test.returns, expected)


def test_a_mistyped_name_is_pythons_error():
    with pytest.raises(RunError, match=r"(?s)test_sim.py.*gravty"):
        Trainer(declare(lambda state, action, rng, params: (state, params.gravty, False)))


def test_bad_declarations_and_arguments_are_refused():
    with pytest.raises(InputError, match="float32 Box"):
        Sim("Bad", *cartpole.SIM.layout[:3], 4, Discrete(3), box([1]))
    with pytest.raises(InputError, match="Did you mean 'wind'"):
        gym.make("CompiledTarget-v0", wnd=1)
