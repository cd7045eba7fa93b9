"""Recurrent networks and last observations on the compiled engines."""

import gymnasium as gym
import numpy as np
import pytest
import toys
from compiled_loop import compiled_engines, play
from gymnasium import spaces

from neatgym import Sim
from neatgym.environment.preprocessor import Preprocessor
from neatgym.rollout.engine import RolloutOptions, last_observation


class ZeroedVelocities(gym.ObservationWrapper):
    hidden = {"CartPole-v1": np.array([1, 3]), "Pendulum-v1": np.array([2])}  # noqa: RUF012

    def __init__(self, env):
        super().__init__(env)
        self.mask = np.ones_like(env.observation_space.sample())
        self.mask[self.hidden[env.unwrapped.spec.id]] = 0.0

    def observation(self, observation):
        return observation * self.mask


class Sliced(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = spaces.Box(-5, 5, (2,))

    def observation(self, observation):
        return observation[::2] if len(observation) == 4 else observation[:2]


def transformed(env):
    return gym.wrappers.TransformObservation(env, lambda x: x[[0, 2]], spaces.Box(-9, 9, (2,)))


def check(make, env, count, seeds, max_steps, tolerance=0):
    with compiled_engines(env, count, workers=2) as (engines, genomes, agents):
        options = RolloutOptions(max_steps, behaviour=last_observation)
        played = engines.rollout(engines.search, agents, np.arange(seeds), options)
        assert not engines.search.note
    made = make(engines)
    for row, column in np.ndindex(count, seeds):
        total, observation, _ = play(genomes[row], made, column, max_steps)
        np.testing.assert_allclose(played.returns[row, column], total, tolerance)
        np.testing.assert_allclose(played.behaviours[row, column], observation, 0, tolerance)
    return played


@pytest.mark.parametrize(("env", "max_steps"), [("CartPole-v1", 25), ("InvertedPendulum-v5", 6)])
def test_memory_follows_its_episode_as_lanes_end_and_move(env, max_steps):
    played = check(lambda engines: engines.search._sim(), env, 12, 23, max_steps)
    assert played.lengths.min() < played.lengths.max() == max_steps


@pytest.mark.parametrize(
    ("env_id", "hide"),
    [("CartPole-v1", ZeroedVelocities), ("CartPole-v1", transformed), ("Pendulum-v1", Sliced)],
)
def test_the_usual_ways_to_hide_velocities_compile(env_id, hide):
    def make(engines=None):
        return hide(gym.make(env_id))

    check(make, lambda: make(), 6, 5, 25, tolerance=1e-5)


@pytest.mark.parametrize("last", [None, 7])
def test_a_last_observation_outside_the_space_is_nan(last):
    class Careless(toys.Follow):
        def __init__(self):
            super().__init__()
            self.observation_space = spaces.Discrete(3)

        def reset(self, *, seed=None, options=None):
            self.steps = 0
            return 0, {}

        def step(self, action):
            self.steps += 1
            return last if self.steps == 3 else self.steps, 1.0, self.steps == 3, False, {}

    with compiled_engines(Careless) as (engines, _, agents):
        for max_steps, expected in ((2, [0, 0, 1]), (3, [np.nan] * 3)):
            options = RolloutOptions(max_steps, behaviour=last_observation)
            played = engines.search.rollout(agents, np.arange(1), options)
            np.testing.assert_array_equal(played.behaviours[:, 0], [expected] * 6)
        assert not engines.search.note


FAR = Sim(
    "Far-v0",
    lambda rng, params: (0.0,),
    lambda state, params: (4096 + state[0],),
    lambda state, action, rng, params: ((state[0] + action - 0.25,), state[0], False),
    state_size=1,
    observation_space=spaces.Box(0, 9999, (1,)),
    action_space=spaces.Discrete(2),
)


@pytest.mark.parametrize("env", [FAR, lambda: gym.Wrapper(FAR())], ids=["lanes", "class"])
def test_observations_far_from_zero_are_treated_as_on_the_gymnasium_engine(env):
    with compiled_engines(env) as (engines, _, agents):
        shifted = Preprocessor(FAR.observation_space, FAR.action_space, np.array([4096.0]))
        agents = agents._replace(preprocessor=shifted)
        options = RolloutOptions(9, behaviour=last_observation)
        found, expected = (
            (
                *engine.rollout(agents, np.arange(1), options),
                engine.sample_observations(np.arange(6), options, agents),
            )
            for engine in (engines.search, engines.real)
        )
    assert all(map(np.array_equal, found, expected))


def test_sampled_observations_come_episode_by_episode():
    with compiled_engines("CartPole-v1") as (engines, _, agents):
        for players in (None, agents):
            seen = engines.search.sample_observations(np.arange(6), RolloutOptions(200), players)
            follows = np.isclose(seen[1:, 0], seen[:-1, 0] + 0.02 * seen[:-1, 1], atol=1e-6)
            assert np.count_nonzero(~follows) == 5
