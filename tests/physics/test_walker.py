"""The compiled walker against Box2D's."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from support.paths import AGENTS

from neatgym import NeatPolicy, Trainer
from neatgym.compiler.lanes import SimLanes
from neatgym.compiler.random_stream import episode_keys
from neatgym.physics.comparison import step_errors
from neatgym.sims import walker
from neatgym.sims.registry import find_task

LIDAR = slice(14, 24)


def modelled(hardcore):
    env = gym.make("BipedalWalker-v3", hardcore=hardcore).unwrapped
    return env, walker.build(env, {})


@pytest.mark.parametrize("hardcore", [False, True])
def test_a_step_is_close_to_box2ds(hardcore):
    env, sim = modelled(hardcore)
    policy = NeatPolicy.load(AGENTS / "BipedalWalker-v3.json")
    errors = step_errors(env, sim, walker.state_of, 2000, policy.predict, 500, walker.FIRST_SEED)
    assert np.median(errors.observation) < 0.02
    assert np.quantile(errors.reward, 0.9) < 0.01
    assert errors.terminated.mean() < 0.005


@pytest.mark.parametrize("hardcore", [False, True])
def test_the_lidar_sees_the_same_terrain(hardcore):
    env, sim = modelled(hardcore)
    lanes = SimLanes(sim, {})
    errors = []
    for number, x in itertools.product(range(4), range(8, 80, 3)):
        env.reset(seed=walker.FIRST_SEED + number)
        height = np.interp(x, env.terrain_x, env.terrain_y)
        shift = np.array([x, height + 3.5]) - env.hull.position
        for body in (env.hull, *env.legs):
            body.position = np.add(body.position, shift).tolist()
        lanes.reset(np.zeros(1, np.uint32))
        state = walker.state_of(env)
        lanes.state[: len(state), 0] = state
        lanes.step(1)
        errors.extend(np.abs(env.step(np.zeros(4))[0] - lanes.observation[:, 0])[LIDAR])
    assert np.quantile(errors, 0.98) < 0.01


def test_hardcore_is_compiled():
    assert Trainer("BipedalWalkerHardcore-v3", workers=1).engine == "compiled"


@pytest.mark.parametrize("env_id", ["BipedalWalker-v3", "Hopper-v5"])
def test_an_episode_does_not_depend_on_the_other_lanes(env_id):
    env = gym.make(env_id).unwrapped
    lanes = SimLanes(find_task(gym.spec(env_id), {}).load()(env, {}), {})
    keys = episode_keys(np.arange(40))
    actions = np.random.default_rng(0).uniform(-1, 1, (150, len(lanes.action), 40))

    def play(chosen):
        lanes.reset(keys[chosen])
        seen = []
        for action in actions:
            lanes.action[:, : len(chosen)] = action[:, chosen]
            has_ended = lanes.terminated[: len(chosen)] != 0
            lanes.step(len(chosen))
            seen.append(np.where(has_ended, 0, lanes.observation[:, : len(chosen)]))
        return np.array(seen)

    together = play(np.arange(40))
    for lane in range(0, 40, 3):
        np.testing.assert_array_equal(play(np.array([lane]))[..., 0], together[..., lane])
