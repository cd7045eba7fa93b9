"""Action masks in translated classes."""

import gymnasium as gym
import numpy as np
import pytest
from compiled_loop import compiled_engines, play
from gymnasium import spaces

from neatgym import InputError
from neatgym.rollout.engine import RolloutOptions


class Cards(gym.Env):
    """Each card can be played once. The last mask allows nothing."""

    observation_space = spaces.Box(0, 1, (5,))
    action_space = spaces.Discrete(5, start=1)

    def info(self):
        return {"action_mask": (self.cards > 0).astype(np.int8)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cards = self.np_random.uniform(0.1, 1, 5).astype(np.float32)
        self.cards[self.np_random.integers(5)] = 0
        return self.cards.copy(), self.info()

    def step(self, action):
        card = self.cards[action - 1]
        assert card > 0, "an illegal move"
        reward = float(card * np.count_nonzero(self.cards))
        self.cards[action - 1] = 0
        return self.cards.copy(), reward, not self.cards.any(), False, self.info()


class CardsWithMethod(Cards):
    def info(self):
        return {}

    def action_masks(self):
        return [card > 0 for card in self.cards]


class BestCardLast(gym.Wrapper):
    def action_masks(self):
        cards = self.unwrapped.cards
        return (cards > 0) & ((cards < cards.max()) | (np.count_nonzero(cards) == 1))


class Pairs(Cards):
    """The second choice is at times wholly masked, and must then be its first action."""

    action_space = spaces.MultiDiscrete([5, 3])

    def info(self):
        self.bets = (self.cards[:3] > 0.5).astype(np.int8)
        return {"action_mask": ((self.cards > 0).astype(np.int8), self.bets)}

    def step(self, action):
        assert self.bets[action[1]] or (action[1] == 0 and not self.bets.any())
        observation, reward, *rest = super().step(action[0] + 1)
        return observation, reward * (1 + action[1]), *rest


def from_info(env, info):
    return np.concatenate(info["action_mask"], axis=None)


def from_method(env, info):
    return env.get_wrapper_attr("action_masks")()


@pytest.mark.parametrize(
    ("make", "mask_of"),
    [
        (Cards, from_info),
        (Pairs, from_info),
        (lambda: gym.wrappers.RecordEpisodeStatistics(CardsWithMethod()), from_method),
        (lambda: gym.wrappers.TimeLimit(BestCardLast(CardsWithMethod()), 9), from_method),
        (lambda: gym.make("Taxi-v4"), from_info),
    ],
)
def test_masked_episodes_are_those_of_a_plain_loop(make, mask_of):
    with compiled_engines(make, masked=True) as (engines, genomes, agents):
        played = engines.search.rollout(agents, np.arange(7), RolloutOptions(30))
        assert engines.search.live_steps == played.steps
        assert engines.search.compare(agents.take([3]), 5, 30) == played.lengths[3, 5]
    env = make()
    expected = [[play(g, env, seed, 30, mask_of)[0] for seed in range(7)] for g in genomes]
    assert played.returns.tolist() == expected


def test_an_agent_that_is_not_masked_plays_as_if_there_were_no_masks():
    with compiled_engines(lambda: gym.make("Taxi-v4")) as (engines, genomes, agents):
        played = engines.search.rollout(agents, np.arange(2), RolloutOptions(20))
    expected = [[play(g, gym.make("Taxi-v4"), seed, 20)[0] for seed in range(2)] for g in genomes]
    assert played.returns.tolist() == expected
    assert played.returns.min() < -20  # the price of illegal moves


@pytest.mark.parametrize("late", [np.ones(4), np.full(5, 2), None])
def test_a_mask_that_goes_wrong_late_is_an_error_that_python_words(late):
    class Late(Cards):
        def info(self):
            return {"action_mask": np.ones(5)}

        def reset(self, *, seed=None, options=None):
            self.steps = 0
            return super().reset(seed=seed)

        def step(self, action):
            self.steps += 1
            info = {"action_mask": late} if self.steps == 900 else self.info()
            return self.cards, 0.0, self.steps == 1000, False, info

    with (
        compiled_engines(Late, 1, masked=True) as (engines, _, agents),
        pytest.raises(InputError, match="action mask"),
    ):
        engines.search.rollout(agents, np.arange(1), RolloutOptions(1000))
