import collections
import math
import os
import queue
import signal
import threading
import time

import gymnasium as gym
import numpy as np
import psutil
import pytest
import toys
from agreement import agree_env, both_engines, random_agents
from gymnasium import spaces
from reference import plain_loop

from neatgym import InputError, RunError, Trainer
from neatgym.compiler.translator.registry import shim
from neatgym.compiler.translator.stops import NotCompilable
from neatgym.rollout.compiled.translated_engine import TranslatedEngine
from neatgym.rollout.engine import RolloutOptions

SMALL = {"population": {"size": 12}, "validation": {"test_episodes": 5}}
CALLS = []


class Walk(gym.Env):
    """Pays for standing near a goal. `extra` is called in each step."""

    observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float32)
    action_space = spaces.Discrete(3)
    length = 40

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.gap = float(self.np_random.uniform(-3, 3))
        self.steps = 0
        return np.array([self.gap], np.float32), {}

    def extra(self):
        return 0

    def step(self, action):
        self.gap += 0.3 * (int(action) - 1)
        self.steps += 1
        reward = self.extra() - abs(self.gap)
        return np.array([self.gap], np.float32), reward, False, self.steps >= self.length, {}


def walk(extra, **attributes):
    return type("Walk", (Walk,), {"extra": extra, **attributes})


def refusal(env):
    with pytest.raises(NotCompilable) as caught, both_engines(env):
        pass
    return str(caught.value)


def test_a_class_trains_on_the_compiled_engine_to_one_champion_for_any_workers(tmp_path):
    whole = Trainer(Walk, SMALL, workers=1).train(generations=6)
    Trainer(Walk, SMALL, workers=3, out=tmp_path / "run").train(generations=3)
    resumed = Trainer.resume(tmp_path / "run", Walk, workers=2).train(generations=6)
    assert whole.engine == resumed.engine == "compiled"
    assert np.array_equal(whole.test.returns, resumed.test.returns)
    assert [stats.best for stats in whole.history] == [stats.best for stats in resumed.history]
    seeds = range(whole.test.seed, whole.test.seed + 5)
    assert np.array_equal(whole.test.returns, plain_loop(whole.champion, Walk, seeds))


def test_a_ready_environment_compiles_and_trains_again_after_it_is_closed():
    trainer = Trainer(gym.wrappers.TimeLimit(Walk(), 30), SMALL)
    trainer.train(generations=1)
    assert trainer.train(generations=2).engine == "compiled"


class Mirror(gym.Env):
    """Its reward depends on the action's classes and values, and it shows prepared observations."""

    def __init__(self, space):
        self.observation_space = self.action_space = space

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.shown = [self.observation_space.sample() for _ in range(4)]
        return self.shown.pop(), {}

    def total(self, action):
        if isinstance(action, dict | tuple):
            parts = action.values() if isinstance(action, dict) else action
            return sum(2 * self.total(part) for part in parts)
        if np.ndim(action) > 0:
            return sum(self.total(part) for part in action)
        return float(action * 0.1)

    def step(self, action):
        return self.shown.pop(), self.total(action), not self.shown, False, {}


def test_every_space():
    kept = [space for space in toys.all_spaces() if space.dtype != np.float16]
    agree_env(Mirror, space=spaces.Tuple(kept))


def test_threads_and_collections_do_not_change_results():
    def keeps_a_window(self):
        if self.steps == 1:
            self.window = collections.deque(maxlen=30)
        self.window.append([np.array([self.gap] * 40), {"at": self.steps}])
        return self.window[0][0][-1] + self.window[0][1]["at"]

    with both_engines(walk(keeps_a_window, length=300)) as (environment, _, real):
        arguments = random_agents(environment, 12), np.arange(3), RolloutOptions(300)
        threaded = TranslatedEngine(environment, real, 3)
        assert np.array_equal(threaded.rollout(*arguments)[:2], real.rollout(*arguments)[:2])
        threaded.close()


def test_memory_stays_flat_over_a_long_episode():
    def churns(self):
        self.recent = [self.gap + index for index in range(100 + self.steps % 2)]
        return self.recent[self.steps % 100]

    with both_engines(walk(churns, length=math.inf)) as (environment, fast, _):
        agents = random_agents(environment, 2)
        fast.rollout(agents, np.arange(1), RolloutOptions(1000))
        before = psutil.Process().memory_info().rss
        played = fast.rollout(agents, np.arange(1), RolloutOptions(200_000))
        assert played.steps == fast.live_steps - 2000 == 400_000
        assert psutil.Process().memory_info().rss - before < 20e6


def test_a_rare_branch_that_cannot_compile_is_played_in_python_with_its_effects():
    def logs_late(self):
        if self.steps == 400:
            CALLS.append(self.gap)
            return len(os.getcwd()) * 0 + 1000
        return 0

    CALLS.clear()
    fast = agree_env(walk(logs_late, length=410), handed_back=True, steps=500)
    assert len(CALLS) == 2 * 6 * 3
    assert "Python played 100% of the steps" in fast.note and "CALLS.append" in fast.note


def test_starts_that_were_not_seen_are_learnt_and_at_last_left_to_python():
    class Odd(Walk):
        def reset(self, *, seed=None, options=None):
            self.bonus = ([1, 2], np.ones(2), (0.5,), {-1: 4}, (1, 2), np.ones(1, int))[
                min(seed, 6) % 6
            ]
            return super().reset(seed=seed)

        def extra(self):
            return self.bonus[-1]

    with both_engines(Odd) as (environment, fast, real):
        for count, note in ((5, ""), (6, "self.bonus is a ndarray")):
            arguments = random_agents(environment), np.arange(count), RolloutOptions(40)
            assert np.array_equal(fast.rollout(*arguments)[:2], real.rollout(*arguments)[:2])
            assert note in fast.note and bool(note) == bool(fast.note)


def test_an_exception_is_pythons_own():
    failing = walk(lambda self: [0][self.steps // 400], length=500)
    with (
        both_engines(failing) as (environment, fast, _),
        pytest.raises(RunError, match="IndexError"),
    ):
        fast.rollout(random_agents(environment), np.arange(1), RolloutOptions(500))


def test_an_endless_loop_ends_in_an_error():
    def spins_late(self):
        while self.steps > 400:
            self.gap += 1
        return 0

    trainer = Trainer(walk(spins_late, length=500)(), SMALL, workers=1)
    with pytest.raises(RunError, match=r"line \d+ \(`while self.steps > 400:`\).* does not end"):
        trainer.train(generations=1)


def test_a_difference_on_a_champions_episode_moves_the_run_to_python(capsys):
    def bonus(steps):
        return steps > 400

    shim(bonus)(lambda steps: False)
    env = walk(lambda self: bonus(self.steps), length=410)
    trainer = Trainer(env(), SMALL, workers=1)
    assert trainer.engine == "compiled"
    result = trainer.train(generations=5, progress=True)
    assert (result.engine, result.generations) == ("gymnasium", 5)
    assert "differs from Python for a champion: in step 401" in " ".join(
        capsys.readouterr().err.split()
    )


def writes_a_file(self):
    with open("log.txt", "a") as file:
        file.write("step")
    return 0


def counts_in_the_class(self):
    Walk.count = 1
    return 0


@pytest.mark.parametrize(
    ("extra", "construct"),
    [
        (writes_a_file, "calls open"),
        (counts_in_the_class, "assigns Walk.count"),
        (lambda self: CALLS.append(1) or 0, "outlives the episode"),
        (lambda self: time.sleep(0) or 0, "calls time.sleep"),
        (lambda self: len(str(self.gap)), "calls str"),
        (eval("lambda self: 0"), "whose source is in no file"),
    ],
)
def test_a_refusal_gives_the_file_the_line_the_construct_and_advice(extra, construct):
    reason = refusal(walk(extra))
    assert "test_translated_engine.py, line " in reason and construct in reason
    assert ". " in reason.partition(construct)[2] and "\n" not in reason


def test_a_list_that_the_user_passed_in_is_not_copied_in_silence():
    class Logging(Walk):
        def __init__(self, log):
            self.log = log

        def extra(self):
            self.log.append(self.gap)
            return 0

    with pytest.raises(
        InputError, match=r"cannot run on the compiled engine: .*outlives the episode"
    ):
        Trainer(Logging, engine="compiled", env_kwargs={"log": []}, workers=1)


def test_info_printing_and_logs_that_nothing_reads_need_not_compile():
    class Chatty(Walk):
        def reset(self, *, seed=None, options=None):
            self.history = []
            return super().reset(seed=seed)

        def describe(self):
            info = {"text": f"{self.gap:.2f}", "when": time.time()}
            if str(self.gap).endswith("1"):
                info["odd"] = np.linalg.svd(np.array([[self.gap]]))
            return info

        def step(self, action):
            *result, _ = super().step(action)
            info = self.describe()
            info["steps"] = self.steps
            self.history.append("at %d" % self.steps)  # noqa: UP031
            print(info, len(self.history))
            return *result, info

    agree_env(Chatty)


def test_a_changed_constant_or_an_edit_takes_effect_and_the_same_code_is_cached(
    tmp_path, monkeypatch
):
    from neatgym.native import machine_code

    monkeypatch.setattr(machine_code, "cache_folder", lambda: tmp_path)
    table = [1.0, 2.0]
    env = walk(lambda self: table[self.steps % 2] * self.scale, scale=2)
    agree_env(env)
    table[0] = 5.0
    agree_env(env)
    (file,) = tmp_path.glob("translated-*")
    file.write_bytes(file.read_bytes()[:-9])
    agree_env(env)
    env.scale = 3
    agree_env(env)
    env.extra = lambda self: -self.scale
    agree_env(env)
    assert len(list(tmp_path.glob("translated-*"))) == 3


def test_what_reset_changes_in_place_is_no_constant():
    shared = {"bonus": 0.0}

    class Refilled(Walk):
        def __init__(self):
            self.grid = np.zeros((20, 20))
            self.rows = [[0], [0]]

        def reset(self, *, seed=None, options=None):
            self.grid[3, 4] = self.rows[1][0] = shared["bonus"] = seed % 5
            return super().reset(seed=seed)

        def extra(self):
            return self.grid[3, 4] + self.rows[self.steps % 2][0] + shared["bonus"]

    agree_env(Refilled)


def test_parts_that_refer_back_to_the_environment():
    class Sensor:
        def __init__(self, env):
            self.env = env

    class Sensing(Walk):
        def __init__(self):
            self.sensors = [Sensor(self)]
            self.read = lambda: self.gap
            self.method = self.twice

        def twice(self):
            return 2 * self.steps

        def extra(self):
            return self.sensors[0].env.gap + self.read() + self.method()

    agree_env(Sensing)


def test_ctrl_c_ends_an_episode_that_would_take_hours():
    def slow(self):
        return sum(math.sin(self.gap + index) for index in range(300))

    with both_engines(walk(slow, length=math.inf)) as (environment, fast, _):
        agents = random_agents(environment, 2)
        threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            fast.rollout(agents, np.arange(1), RolloutOptions(10**9))
        assert fast.rollout(agents, np.arange(1), RolloutOptions(5)).steps == 10


def test_a_call_with_effects_is_not_dropped_with_info():
    class Polling(Walk):
        def __init__(self):
            self.inbox = queue.SimpleQueue()

        def step(self, action):
            return *super().step(action)[:4], {"text": str(self.gap), "sent": self.report()}

        def report(self):
            return str(self.gap)[-1] == "x" and self.inbox.get()

    assert "calls str" in refusal(Polling)


def test_reset_may_choose_among_many_strings_and_make_new_ones_for_a_log():
    class Named(Walk):
        def __init__(self):
            self.prices = {f"stock {index}": index for index in range(40)}

        def reset(self, *, seed=None, options=None):
            self.stock, self.title, self.log = list(self.prices)[seed % 40], f"run {seed}", []
            return super().reset(seed=seed)

        def extra(self):
            self.log.append(self.title)
            return self.prices[self.stock]

    agree_env(Named)


def test_differences_of_rounding_do_not_add_up_in_the_check():
    def mixed(value):
        return 3.9 * value * (1 - value)

    def chaotic(self):
        self.value = mixed(self.value if self.steps > 1 else 0.3)
        return self.value

    shim(mixed)(lambda value: 3.9 * value - 3.9 * value * value)
    with both_engines(walk(chaotic, length=200)) as (environment, fast, real):
        arguments = random_agents(environment, 2), np.arange(1), RolloutOptions(200)
        assert not np.allclose(fast.rollout(*arguments)[:2], real.rollout(*arguments)[:2])
        assert fast.compare(arguments[0].take(np.arange(1)), 0, 200) == 200
