"""The double pole's tests in the memory experiment, against plain loops over the built-in task."""

import itertools

import gymnasium as gym
import numpy as np
from studies.tasks.blind_double_pole import FRACTIONS, RANGES, STEPS, DampedDoublePole, engines

from neatgym import Trainer
from neatgym.rollout.engine import RolloutOptions

ENV_ID = "neatgym/DoublePoleNoVelocity-v0"


def test_the_damped_task_moves_as_the_built_in_one():
    damped = DampedDoublePole()
    built_in = gym.make(ENV_ID)
    np.testing.assert_allclose(damped.reset()[0], built_in.reset()[0])
    for action in np.random.default_rng(0).uniform(-3, 3, (8, 1)).astype(np.float32):
        np.testing.assert_allclose(damped.step(action)[0], built_in.step(action)[0], atol=1e-5)


def test_the_grid_holds_each_start_of_the_test():
    policy = Trainer(ENV_ID, env_kwargs={"max_episode_steps": 200}).train(10).champion
    _, grid = engines()
    lengths = grid.rollout(policy.to_agents(), np.arange(625), RolloutOptions(STEPS)).lengths[0]
    starts = list(itertools.product(FRACTIONS, repeat=4))
    for index in range(0, 625, 39):
        start = {name: (2 * x - 1) * RANGES[name] for name, x in zip(RANGES, starts[index])}
        env = gym.make(ENV_ID, max_episode_steps=STEPS, **start)
        observation, _ = env.reset()
        state = None
        for steps in itertools.count(1):  # noqa: B007
            action, state = policy.predict(observation, state)
            observation, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                break
        assert lengths[index] == steps
    assert len(set(lengths)) > 5
