"""Episodes that end by themselves are played whole, and endless ones are cut."""

import gymnasium as gym
import numpy as np
import pytest
from reference import build
from toys import Follow

from neatgym import NeatPolicy, Trainer, evaluate
from neatgym.rollout import engines
from neatgym.rollout.gymnasium import plain_loop

TINY = {"population": {"size": 3}, "validation": {"test_episodes": 2, "max_episodes": 2}}


class Vigil(gym.Env):
    """Action 0 ends it, so random actions never show how long it can last."""

    observation_space = gym.spaces.Box(1, 2, (1,))
    action_space = gym.spaces.Discrete(2)

    def __init__(self, length):
        self.length = length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.seen = self.np_random.uniform(1, 2, 1).astype(np.float32)
        return self.seen, {}

    def step(self, action):
        self.steps += 1
        return self.seen, 1.0, action == 0, self.steps == self.length, {}


@pytest.fixture
def keeper():
    return NeatPolicy.from_genome(build(1, 2, {}, biases={2: 5.0}), Vigil(1))


@pytest.fixture(autouse=True)
def _endless_sooner(monkeypatch):
    for module in (engines, plain_loop):
        monkeypatch.setattr(module, "ENDLESS_STEPS", 20_000)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("vector", [False, True])
def test_long_episodes_are_trained_on_and_scored_whole(keeper, vector):
    env = gym.vector.SyncVectorEnv([lambda: Vigil(5200)] * 3) if vector else Vigil(5200)
    assert evaluate(keeper, env, 2).mean == 5200
    settings = TINY | {"race": {"schedule": [[1, 1]]}}
    result = Trainer(env, settings, start_from=keeper).train(generations=1)
    assert result.history[0].best == result.history[0].validation == result.test.mean == 5200
    assert result.champion.env.max_steps is None


def test_endless_episodes_are_cut_and_the_champion_records_where(keeper, capsys, recwarn):
    with pytest.warns(UserWarning, match="ended after 5,000 steps"):
        assert evaluate(keeper, Vigil(-1), 2).mean == 5000
    result = Trainer(Vigil(-1), TINY, start_from=keeper).train(generations=1, progress=True)
    assert result.history[0].best == result.test.mean == result.champion.env.max_steps == 5000
    assert "were cut at 5,000 steps" in capsys.readouterr().err
    assert evaluate(result.champion, Vigil(-1), 2).mean == 5000
    assert not recwarn


def test_a_limit_that_the_user_sets_always_applies(capsys):
    settings = TINY | {"env": {"max_steps": 40}}
    result = Trainer(Follow(length=90), settings).train(generations=1, progress=True)
    assert set(result.test.lengths) == {40}
    assert result.champion.env.max_steps == 40
    assert "no step limit" in capsys.readouterr().err


class ThreeLives(gym.Wrapper):
    def reset(self, **arguments):
        self.lives = 3
        return self.env.reset(**arguments)

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        if (terminated or truncated) and self.lives > 1:
            self.lives -= 1
            return self.env.reset()[0], reward, False, False, info
        return observation, reward, terminated, truncated, info


def test_a_wrapper_may_play_on_past_the_limit_inside_it(keeper):
    assert evaluate(keeper, ThreeLives(gym.wrappers.TimeLimit(Vigil(-1), 10)), 2).mean == 30
