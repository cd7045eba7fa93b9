"""The environments in envs/."""

import battery
import breakout
import gymnasium as gym
import maze
import numpy as np
import pandas as pd
import pytest
import racing
from gymnasium.utils.env_checker import check_env
from reference import plain_loop

from neatgym import Trainer

EXAMPLES = {
    "Bricks-v0": breakout.Breakout,
    "Racing-v0": racing.Racing,
    "HomeBattery-v0": battery.HomeBattery,
    "Maze-v0": maze.Maze,
}
SHORT_TEST = {"validation": {"test_episodes": 10}}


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


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_compiles_and_is_solved(name):
    result = Trainer(name, SHORT_TEST, workers=1).train(steps=2e8)
    assert (result.engine, result.solved) == ("compiled", True)
    seeds = range(result.test.seed, result.test.seed + len(result.test.returns))
    assert np.array_equal(plain_loop(result.champion, name, seeds), result.test.returns)


def test_the_battery_takes_a_data_frame():
    table = pd.DataFrame(battery.made_up_year())
    runs = [
        Trainer("HomeBattery-v0", SHORT_TEST, workers=1, env_kwargs={"table": given})
        for given in (None, table)
    ]
    results = [trainer.train(generations=3) for trainer in runs]
    assert [result.engine for result in results] == ["compiled", "compiled"]
    assert results[0].test.mean == results[1].test.mean
