"""A user's behaviour function on the compiled engines."""

import collections
import contextlib
import enum
import functools
import time

import gymnasium as gym
import numpy as np
import pytest
from agreement import assert_same
from compiled_loop import compiled_engines, play
from gymnasium import spaces

from neatgym.environment.environment import Environment
from neatgym.rollout.compiled.info_keys import keys_read
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.engines import open_engines

Place = collections.namedtuple("Place", "x steps")


class Side(enum.IntEnum):
    LEFT = 0
    RIGHT = 1


class Stroll(gym.Env):
    observation_space = spaces.Dict(x=spaces.Box(-9, 9, (1,), float), side=spaces.Discrete(2))
    action_space = spaces.Discrete(2)

    def observe(self):
        return {"x": np.array([self.x]), "side": int(self.x > 0)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(-1, 1)
        self.moves = []
        return self.observe(), {}

    def info(self):
        info = {
            "place": Place(self.x, len(self.moves)),
            "moves": self.moves,
            "side": Side.RIGHT if self.x > 0 else Side.LEFT,
            "nested": {"grid": np.full((2, 2), len(self.moves), np.uint8), "nothing": None},
            "share": 0 if self.x < 0 else np.float32(self.x),
        }
        if abs(self.x) > 1:
            info["fell"] = "left" if self.x < 0 else "right"
        return info

    def step(self, action):
        self.moves.append(bool(action))
        self.x += 0.2 * action - 0.1
        return self.observe(), 1.0, abs(self.x) > 1, False, self.info()


class Timed(Stroll):
    def info(self):
        return {"x": self.x, "at": time.time(), "text": f"{self.x:.2f}"}


def as_pairs(value):
    if isinstance(value, dict):
        return [(key, as_pairs(item)) for key, item in value.items()]
    return value


def rollout(env, behaviour, max_steps):
    with compiled_engines(env, 4, behaviour=behaviour) as (engines, genomes, agents):
        options = RolloutOptions(max_steps, behaviour=behaviour)
        played = engines.search.rollout(agents, np.arange(5), options)
        assert engines.search.live_steps == played.steps
        return played, genomes, engines.search


def reason(env, behaviour):
    engines = open_engines(Environment.open(env), workers=1, behaviour=behaviour)
    with contextlib.closing(engines):
        return engines.reason


def test_the_function_gets_what_plain_python_gives():
    given = []

    def keep(observation, info):
        given.append((observation, info))
        return len(given)

    played, genomes, _ = rollout(Stroll, keep, 8)
    assert played.lengths.min() < played.lengths.max() == 8
    for row, seed in np.ndindex(4, 5):
        found = given[int(played.behaviours[row, seed, 0]) - 1]
        expected = play(genomes[row], Stroll(), seed, 8)[1:]
        assert_same([*map(as_pairs, found)], [*map(as_pairs, expected)])


def test_keys_that_the_function_does_not_read_need_not_compile():
    def place(observation, info):
        return info["x"], info.get("missing", 3), observation["side"]

    played, genomes, _ = rollout(Timed, place, 8)
    expected = [[place(*play(g, Timed(), seed, 8)[1:]) for seed in range(5)] for g in genomes]
    assert np.array_equal(played.behaviours, np.float32(expected))


@pytest.mark.parametrize(
    ("env", "behaviour", "cause"),
    [
        (Timed, lambda _, info: info["at"], "depends on time.time"),
        (
            lambda: gym.wrappers.RecordEpisodeStatistics(Stroll()),
            lambda _, info: info.get("episode"),
            "RecordEpisodeStatistics",
        ),
        ("Hopper-v5", lambda _, info: info["x_velocity"], "has only info['x_position']"),
    ],
)
def test_an_info_that_cannot_be_had_leaves_the_search_to_gymnasium(env, behaviour, cause):
    line = reason(env, behaviour)
    assert line.startswith("Engine: gymnasium, because the behaviour function") and cause in line


def test_a_built_in_model_gives_an_observation_of_the_space_and_an_empty_info():
    def ends(observation, info):
        assert observation in gym.make("CartPole-v1").observation_space and info == {}
        return observation[::2]

    played, genomes, engine = rollout("CartPole-v1", ends, 12)
    expected = [[play(g, engine._sim(), seed, 12)[1][::2] for seed in range(5)] for g in genomes]
    assert np.array_equal(played.behaviours, expected)


def test_compiled_physics_gives_mujocos_position():
    def place(observation, info):
        return info["x_position"], info["y_position"], observation[0], observation.itemsize

    played, genomes, engine = rollout("Swimmer-v5", place, 10)
    real = gym.make("Swimmer-v5").unwrapped
    model = engine._sim()
    for seed in range(5):
        model.reset(seed=seed)
        real.reset()
        real.set_state(model.state[:5].astype(float), model.state[5:10].astype(float))
        real.reset = lambda seed=None: (real._get_obs(), {})
        expected = place(*play(genomes[2], real, seed, 10)[1:])
        np.testing.assert_allclose(played.behaviours[2, seed], expected, atol=1e-3)


def reassigns(observation, info):
    info = {"a": 1}
    return info["a"]


@pytest.mark.parametrize(
    ("behaviour", "keys"),
    [
        (lambda o, i: o, ()),
        (lambda o, i: (o, i["a"][0], i.get("b"), i.get("a", 0), i.get("c", "d")), ("a", "b", "c")),
        (lambda o, i: i["a" + o], None),
        (lambda o, i: i.get("a" + o), None),
        (lambda o, i: i["a" if o else "b"], None),
        (lambda o, i: [i[key] for key in "ab"], None),
        (lambda o, i: (i["a"], len(i)), None),
        (lambda o, i: locals(), None),
        (lambda *given: given, None),
        (functools.partial(lambda n, o, i: o, 1), None),
        (reassigns, None),
    ],
)
def test_only_lookups_of_literal_keys_narrow_the_info(behaviour, keys):
    assert keys_read(behaviour) == keys
