"""Workers play the environment that the caller has, or the episodes stay with the caller."""

import importlib
import os
import sys
import textwrap
import threading
from pathlib import Path

import gymnasium as gym
import pytest
import toys

from neatgym import InputError, Trainer

SMALL = {
    "population": {"size": 10},
    "validation": {"test_episodes": 5},
    "network": {"scale_observations": False},
}
SOURCE = """
import os
import gymnasium as gym
import numpy as np
from . import settings

BONUS = {"pay": 1.0}
MISSING = object()

def fee():
    return 0.0

class Streak(gym.Env):
    '''It pays only after 20 right answers in a row, which random actions never give.'''

    observation_space = gym.spaces.Box(0, 2, (1,))
    action_space = gym.spaces.Discrete(2)
    FACTOR = 1.0

    def __init__(self, extra=MISSING):
        self.extra = 0.0 if extra is MISSING else extra

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.np_random.uniform(1, 2, 1).astype(np.float32), {}

    def step(self, action):
        self.steps += 1
        open(f"played-in-{os.getpid()}", "w").close()
        pay = BONUS["pay"] * self.FACTOR * settings.RATE - fee() + self.extra
        done = self.steps == 20
        return np.ones(1, np.float32), pay if done else 0.0, done or action == 0, False, {}
"""


@pytest.fixture
def game(monkeypatch):
    Path("gamepack").mkdir()
    Path("gamepack/__init__.py").touch()
    Path("gamepack/settings.py").write_text("RATE = 1.0")
    Path("gamepack/game.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(os.getcwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield importlib.import_module("gamepack.game")
    for name in [name for name in sys.modules if name.startswith("gamepack")]:
        del sys.modules[name]


def test_patches_that_no_trial_episode_shows_reach_the_workers(game, capsys):
    game.BONUS["pay"] = 2.0
    game.Streak.FACTOR = 3.0
    game.settings.RATE = 5.0
    game.fee = lambda: 7.0
    result = Trainer(game.Streak, SMALL, engine="gymnasium", workers=1).train(
        generations=2, progress=True
    )
    assert result.history[-1].validation == result.test.mean == 23
    assert len(list(Path().glob("played-in-*"))) == 2
    assert "not in workers" not in capsys.readouterr().err


def test_a_file_that_was_edited_after_its_import_is_played_as_imported(game, capsys):
    Path("gamepack/game.py").write_text(SOURCE.replace("pay if done else 0.0", "-1.0"))
    result = Trainer(game.Streak, SMALL, engine="gymnasium", workers=1).train(
        generations=2, progress=True
    )
    assert result.history[-1].validation == 1
    assert "runs in this process and not in workers" in capsys.readouterr().err


def test_what_cannot_be_pickled_runs_in_this_process():
    lock = threading.Lock()
    result = Trainer(lambda: lock and toys.Follow(), SMALL, engine="gymnasium").train(generations=2)
    assert result.generations == 2


def test_an_id_that_the_user_replaced_is_replaced_in_workers(monkeypatch):
    spec = gym.envs.registration.EnvSpec("CartPole-v1", toys.Follow)
    monkeypatch.setitem(gym.registry, "CartPole-v1", spec)
    trainer = Trainer(lambda: gym.make("CartPole-v1"), SMALL, engine="gymnasium", workers=1)
    assert trainer.train(generations=1).history[0].best <= 5
    assert not trainer._engines.why_no_workers


def test_an_environment_may_start_processes_of_its_own(python):
    script = """
        import multiprocessing, time, neatgym, toys

        class WithSimulator(toys.Follow):
            def __init__(self):
                super().__init__()
                simulator = multiprocessing.Process(target=time.sleep, args=(0,))
                simulator.start()
                simulator.join()

        if __name__ == "__main__":
            neatgym.Trainer(WithSimulator, workers=1).train(generations=1, progress=True)
    """
    Path("script.py").write_text(textwrap.dedent(script))
    assert "not in workers" not in python("script.py").stderr


def test_a_resumed_run_notices_a_changed_environment_but_not_a_new_comment(game):
    def resume():
        return Trainer.resume("run", importlib.reload(game).Streak, workers=1)

    Trainer(game.Streak, SMALL, engine="gymnasium", out="run", workers=1).train(generations=2)
    for old, new, evidence in (
        ("uniform(1, 2, 1)", "uniform(0, 2, 1)", "same seeds and actions give other episodes"),
        ("FACTOR = 1.0", "FACTOR = 2.0", "its champion now scores 2 where it scored 1"),
    ):
        Path("gamepack/game.py").write_text(SOURCE.replace(old, new))
        with pytest.raises(InputError, match=evidence):
            resume()
    Path("gamepack/game.py").write_text("# A comment.\n" + SOURCE)
    assert resume().train(generations=3).generations == 3
