"""Gymnasium's spaces, wrappers and own environments, against themselves."""

import gymnasium as gym
import numpy as np
import pytest
from agreement import agree, agree_env
from gymnasium import spaces, wrappers
from gymnasium.envs.classic_control import PendulumEnv

DISCRETE = spaces.Discrete(3, start=1)
BOX = spaces.Box(-1, 1, (2,))
NESTED = spaces.Dict(a=spaces.MultiDiscrete([2, 3]), b=spaces.Tuple([BOX, spaces.MultiBinary(2)]))


def test_membership_and_flattening():
    def use(n, x):
        pair = np.array([x, 0], np.float32)
        nested = {"a": np.array([1, n % 3]), "b": (pair, np.array([n, 0], np.int8))}
        return (
            (DISCRETE.contains(n), np.int8(n) in DISCRETE, DISCRETE.contains(x)),
            (BOX.contains(pair), BOX.contains(pair.astype(float)), BOX.contains(pair[:1])),
            (NESTED["a"].contains([1, n]), NESTED["b"].contains(nested["b"])),
            (spaces.flatten(NESTED, nested), spaces.flatten(DISCRETE, 1 + n % 3)),
        )

    agree(use, (0, 0.5), (1, -1.0), (3, 1.5), (4, 0.0))


@pytest.mark.parametrize("space", [DISCRETE, BOX, NESTED["a"]], ids=repr)
def test_samples(space):
    def sample(space):
        return [space.sample() for _ in range(20)]

    space.seed(0)
    agree(sample, (space,))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake-v1", {}),
        ("CliffWalkingSlippery-v1", {"max_episode_steps": 100}),
        ("Taxi-v4", {"is_rainy": True, "fickle_passenger": True}),
        ("Blackjack-v1", {"sab": False, "natural": True}),
    ],
)
def test_toy_text(name, options):
    agree_env(lambda: gym.make(name, **options))


class Penalty(gym.Wrapper):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward - abs(self.unwrapped.state[0]), *rest


@pytest.mark.parametrize(
    "name", ["CartPole-v1", "Acrobot-v1", "MountainCar-v0", "MountainCarContinuous-v0"]
)
def test_classic_control_under_a_users_wrapper(name):
    agree_env(lambda: Penalty(gym.make(name)))


def test_a_subclass_of_classic_control():
    class Windy(PendulumEnv):
        def step(self, u):
            return super().step(u + self.np_random.normal(0, 0.3))

    agree_env(lambda: wrappers.TimeLimit(Windy(), 50))


def around_a_pendulum():
    env = wrappers.RecordEpisodeStatistics(gym.make("Pendulum-v1"))
    env = wrappers.ClipAction(wrappers.RescaleAction(env, np.float32(0), np.float32(1)))
    env = wrappers.ClipReward(wrappers.TransformReward(env, lambda reward: reward / 4), -2)
    env = wrappers.RescaleObservation(env, np.float32(0), np.float32(1))
    env = wrappers.ReshapeObservation(wrappers.DtypeObservation(env, np.float64), (3, 1))
    return wrappers.FlattenObservation(wrappers.FrameStackObservation(env, 3))


def around_a_cart():
    env = wrappers.StickyAction(wrappers.DelayObservation(gym.make("CartPole-v1"), 2), 0.25)
    env = wrappers.TimeAwareObservation(wrappers.MaxAndSkipObservation(env, 2), flatten=False)
    return wrappers.FlattenObservation(wrappers.FilterObservation(env, ["obs", "time"]))


@pytest.mark.parametrize("make", [around_a_pendulum, around_a_cart])
def test_gymnasiums_wrappers(make):
    agree_env(make)
