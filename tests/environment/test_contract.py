"""A broken contract is named, and whatever works under Stable-Baselines3 works here."""

import json
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3 import A2C
from toys import Follow

from neatgym import InputError, Trainer, check

SMALL = {"population": {"size": 20}, "validation": {"test_episodes": 20}}


class Altered(Follow):
    """`step` and `reset` return what these functions make of the right result."""

    def __init__(self, step=None, reset=None, space=None):
        super().__init__()
        self.alter_step = step or (lambda *result: result)
        self.alter_reset = reset or (lambda *result: result)
        self.observation_space = space or self.observation_space

    def _observe(self):
        self.seen = self.np_random.uniform(-1, 1, 2).astype(np.float32)
        return self.seen

    def reset(self, *, seed=None, options=None):
        return self.alter_reset(*super().reset(seed=seed))

    def step(self, action):
        return self.alter_step(*super().step(action))


def observing(change, space=None):
    def alter(observation, *rest):
        return change(observation), *rest

    return Altered(alter, alter, space)


class NoSeed(Follow):
    def reset(self):
        return super().reset()


class Quits(Follow):
    def close(self):
        sys.exit()


BROKEN = {
    "four values": (
        lambda: Altered(lambda o, r, t, _, i: (o, r, t, i)),
        "step.*4 values.*truncated",
    ),
    "no return": (lambda: Altered(lambda *_: None), "step.* returned None"),
    "no info": (lambda: Altered(reset=lambda o, _: o), r"reset.*shape \(2,\).*info"),
    "array reward": (lambda: Altered(lambda o, r, *rest: (o, np.ones(2), *rest)), "step.*reward"),
    "no reward": (lambda: Altered(lambda o, r, *rest: (o, None, *rest)), "None as its reward"),
    "order": (lambda: Altered(lambda o, r, t, u, i: (o, r, t, i, u)), "as truncated"),
    "too long": (lambda: observing(lambda o: np.append(o, 0)), r"reset.*\(2,\).*shape \(3,\)"),
    "scalar": (lambda: observing(lambda o: o[0]), r"reset.*shape \(\)"),
    "outside": (lambda: observing(lambda o: 3, spaces.Discrete(3)), "reset.*3 is outside"),
    "missing key": (
        lambda: observing(lambda o: {"a": o}, spaces.Dict(b=spaces.Box(-1, 1, (2,)))),
        r"no part \['b'\]",
    ),
    "infinite": (
        lambda: Altered(lambda o, *rest: (o * [1, np.inf], *rest)),
        "step.*inf as input 1",
    ),
    "no seed": (NoSeed, "reset.*takes no `seed`"),
    "exit": (Quits, r"close.*sys\.exit"),
}


@pytest.mark.parametrize("wrapped", [False, True], ids=["bare", "in a TimeLimit"])
@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_contract_is_named_before_training(name, wrapped):
    make, message = BROKEN[name]
    env = gym.wrappers.TimeLimit(make(), 9) if wrapped else make()
    with pytest.raises(InputError, match=message):
        Trainer((lambda: env) if name == "exit" else env)


def test_it_is_named_from_a_worker_and_under_an_id_too(monkeypatch):
    spec = gym.envs.registration.EnvSpec("Old-v0", BROKEN["four values"][0], max_episode_steps=9)
    monkeypatch.setitem(gym.registry, "Old-v0", spec)
    with pytest.raises(InputError, match=BROKEN["four values"][1]):
        Trainer("Old-v0", workers=1)


class LateNan(Follow):
    """Only a good policy gets as far as the NaN."""

    def reset(self, *, seed=None, options=None):
        self.streak = 0
        return super().reset(seed=seed)

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.streak = self.streak + 1 if reward else 0
        return observation * [1, np.nan if self.streak == 25 else 1], reward, *rest


@pytest.mark.parametrize("vector", [False, True])
def test_a_nan_that_only_training_reaches_is_named_too(vector):
    env = (
        gym.vector.SyncVectorEnv([lambda: LateNan(length=30)] * 3) if vector else LateNan(length=30)
    )
    trainer = Trainer(env)
    with pytest.raises(InputError, match=r"step\(\) of LateNan returned nan as input 1"):
        trainer.train(generations=20)


class WantsNumpy(Follow):
    def step(self, action):
        return super().step(action.item())


class SeedOnly(Follow):
    def reset(self, seed=None):
        return super().reset(seed=seed)


SLOPPY = {
    "list": lambda: observing(lambda o: o.tolist()),
    "float64 out of bounds": lambda: observing(lambda o: 5 * o.astype(float)),
    "leading axis": lambda: observing(lambda o: o[None]),
    "float for Discrete": lambda: observing(lambda o: float(o[0] > 0), spaces.Discrete(2)),
    "scalar for a Box of one": lambda: observing(lambda o: float(o[0]), spaces.Box(-1, 1, (1,))),
    "numbers as flags": lambda: Altered(lambda o, r, t, u, i: (o, np.float32(r), int(t), 0, i)),
    "NumPy action": WantsNumpy,
    "no options": SeedOnly,
}


@pytest.mark.parametrize("name", SLOPPY)
def test_what_stable_baselines3_takes_is_learnt(name):
    A2C("MlpPolicy", SLOPPY[name](), device="cpu").learn(10)
    assert Trainer(SLOPPY[name](), SMALL).train(generations=8).test.mean > 4.3


def test_check_gives_the_verdict_without_training(cli):
    good = json.loads(cli("check", "CartPole-v1", "--json").stdout)
    assert (good["ok"], good["engine"]) == (True, "compiled")
    words = "check", "toys:Follow-v0", "--env-kwarg", "fault=raise"
    bad = json.loads(cli(*words, "--json", status=2).stdout)
    assert not bad["ok"]
    assert "the gearbox is stuck" in bad["reason"]
    assert "ready to train" in cli("check", "toys:Follow-v0").stdout
    assert "no module" in check("nowhere:Thing-v0").reason
