"""The environments in envs/."""

import battery
import breakout
import gymnasium as gym
import numpy as np
import pytest
import racing
from gymnasium.utils.env_checker import check_env

EXAMPLES = {
    "Bricks-v0": breakout.Breakout,
    "Racing-v0": racing.Racing,
    "HomeBattery-v0": battery.HomeBattery,
}


@pytest.mark.filterwarnings("ignore:.*Box")
@pytest.mark.parametrize("name", EXAMPLES)
def test_each_follows_the_contract_and_draws_itself(name):
    env = gym.make(name, render_mode="rgb_array").unwrapped
    assert type(env) is EXAMPLES[name]
    check_env(env)
    env.reset(seed=0)
    first = env.render()
    for _ in range(5):
        env.step(np.ones_like(env.action_space.sample()))
    assert (env.render() != first).any()
