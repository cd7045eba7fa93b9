"""Credit for Discrete observations, against a plain loop and against the best possible policy."""

import gymnasium as gym
import numpy as np
import pytest
from reference import plain_loop

from neatgym import InputError, NeatPolicy, Population, Trainer
from neatgym.environment.environment import Environment
from neatgym.rollout.engine import RolloutOptions
from neatgym.rollout.engines import open_engines

ROWS = 200


class Quiz(gym.Env):
    """Asks three of many questions, each of which has its own answer."""

    observation_space = gym.spaces.Discrete(ROWS)
    action_space = gym.spaces.Discrete(4)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.question = int(self.np_random.integers(ROWS))
        return self.question, {}

    def step(self, action):
        reward = float(action == self.question**2 % 13 % 4)
        self.steps += 1
        self.question = int(self.np_random.integers(ROWS))
        return self.question, reward, self.steps == 3, False, {}


@pytest.mark.parametrize("engine", ["compiled", "gymnasium", "vector"])
def test_every_engine_reports_the_observations_that_were_acted_on(engine):
    env = gym.vector.SyncVectorEnv([Quiz] * 3) if engine == "vector" else Quiz
    engines = open_engines(
        Environment.open(env), engine=engine.replace("vector", "auto"), workers=1
    )
    agents = NeatPolicy.from_genome(Population(ROWS, 4).genomes[1], Quiz).to_agents()
    visits = engines.search.rollout(agents, np.arange(20), RolloutOptions(9, visits=True)).visits
    engines.close()
    for seed in range(20):
        quiz = Quiz()
        asked = {quiz.reset(seed=seed)[0], quiz.step(0)[0], quiz.step(0)[0]}
        assert set(np.flatnonzero(visits[0, seed])) == asked


def test_credit_moves_only_the_weights_of_its_inputs():
    population = Population(3, 2)
    sample = population.genomes[1]
    credit = np.zeros((len(population), 3))
    credit[1, 2] = 1
    population.tell(np.arange(len(population)), credit=credit)
    for moved, drawn in zip(population.genomes[0].connections, sample.connections):
        assert np.sign(moved.weight) == (np.sign(drawn.weight) if moved.source == 2 else 0)
    with pytest.raises(InputError, match="credit"):
        population.tell(np.arange(len(population)), credit=credit * np.nan)


def test_a_table_is_learnt_far_sooner_with_credit():
    def score(**arguments):
        result = Trainer(Quiz, workers=1, **arguments).train(steps=100_000)
        return plain_loop(result.champion, Quiz, range(200)).mean()

    assert score() > 2.9
    assert score(fitness=lambda returns, lengths, size: returns.mean()) < 2.5
