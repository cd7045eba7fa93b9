"""Whole runs on tasks that need memory or exploration, scored in a plain loop."""

import gymnasium as gym
import numpy as np
import pytest

from neatgym import InputError, NeatPolicy, Trainer
from neatgym.pruning import prune

ENGINES = ["compiled", "gymnasium"]
RECURRENT = {"network": {"recurrent": True}}


class Recall(gym.Env):
    """Pays for naming, at the end, a sign that shows only at the start."""

    observation_space = gym.spaces.Box(-1, 1, (1,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = int(self.np_random.integers(2))
        self.steps = 0
        return np.array([2 * self.sign - 1], np.float32), {}

    def step(self, action):
        self.steps += 1
        is_over = self.steps == 12
        return np.zeros(1, np.float32), float(is_over and action == self.sign), is_over, False, {}


class Lock(gym.Env):
    """Six right answers in a row pay 10. Each one short of that costs a little."""

    observation_space = gym.spaces.Discrete(7)
    action_space = gym.spaces.Discrete(6)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.depth = 0
        return 0, {}

    def step(self, action):
        is_right = action == (5 * self.depth + 2) % 6
        self.depth += int(is_right)
        reward = 10.0 if self.depth == 6 else -0.1 * is_right
        return self.depth, reward, self.depth == 6 or not is_right, False, {"depth": self.depth}


def depth(observation, info):
    return [info["depth"]]


def mean_return(policy, env, episodes=20):
    total = 0.0
    for seed in range(episodes):
        observation, _ = env.reset(seed=seed)
        state = None
        is_over = False
        while not is_over:
            action, state = policy.predict(observation, state)
            observation, reward, terminated, truncated, _ = env.step(action)
            total += reward
            is_over = terminated or truncated
    return total / episodes


@pytest.mark.parametrize("engine", ENGINES)
def test_memory_is_learnt_saved_pruned_and_trained_further(engine, tmp_path):
    trainer = Trainer(Recall, RECURRENT, engine=engine, workers=1, out=tmp_path)
    assert trainer.train(300, target=0.95).solved
    champion = NeatPolicy.load(tmp_path)
    assert mean_return(champion, Recall()) == 1
    pruned = prune(champion, Recall, episodes=16)
    assert pruned.genome.size[1] <= 8
    assert mean_return(pruned, Recall()) == 1
    further = Trainer(Recall, engine=engine, workers=1, start_from=pruned)
    assert further.config.network.recurrent
    assert further.train(2, target=None).test.mean == 1
    with pytest.raises(InputError, match="has memory"):
        Trainer(Recall, {"network": {"recurrent": False}}, start_from=pruned)


def test_the_double_pole_without_velocities_is_balanced_by_default():
    env_id = "neatgym/DoublePoleNoVelocity-v0"
    result = Trainer(env_id, env_kwargs={"max_episode_steps": 2000}).train(200, target=2000)
    assert mean_return(result.champion, gym.make(env_id, max_episode_steps=2000), 1) == 2000


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("behaviour", [None, depth])
def test_novelty_opens_a_lock_that_returns_lead_away_from(engine, behaviour):
    trainer = Trainer(Lock, engine=engine, workers=1, behaviour=behaviour)
    assert mean_return(trainer.train(400, target=9).champion, Lock(), 1) == 9.5
    assert trainer.population.archive.behaviours.shape[1] == (1 if behaviour else 7)


def test_returns_alone_do_not_open_it():
    assert not Trainer(Lock, {"search": {"novelty": False}}).train(400, target=9).solved


def test_a_run_resumes_in_the_midst_of_novelty_and_needs_its_behaviour(tmp_path):
    straight = Trainer(Lock, RECURRENT, behaviour=depth)
    straight.train(30)
    stopped = Trainer(Lock, RECURRENT, behaviour=depth, out=tmp_path)
    stopped.train(30, callback=lambda _: stopped.population.adaptive.exploration.is_on)
    assert stopped.population.generation < 30
    with pytest.raises(InputError, match="behaviour function"):
        Trainer.resume(tmp_path, Lock)
    resumed = Trainer.resume(tmp_path, Lock, behaviour=depth)
    resumed.train(30)
    assert list(resumed.population.genomes) == list(straight.population.genomes)
