import math
import time

import pytest
from toys import Follow

from neatgym import Config, InputError, NeatPolicy, Trainer


def test_each_budget_ends_a_run():
    assert Trainer("Pendulum-v1").train(generations=3).generations == 3
    assert Trainer("Pendulum-v1").train(seconds=0.2).stopped_by == "seconds"
    assert Trainer("Pendulum-v1", {"budget": {"generations": 2}}).train().generations == 2
    assert Config().budget.seconds > 0


@pytest.mark.parametrize("steps", [2000, 50_000, 3_000_000])
@pytest.mark.parametrize(("env", "episode"), [("CartPole-v1", 500), ("Pendulum-v1", 200)])
def test_steps_are_kept_within_a_few_percent_or_one_episode(env, episode, steps):
    result = Trainer(env, {"validation": {"test_episodes": 1}}).train(steps=steps, target=None)
    assert result.stopped_by == "steps"
    assert 0.95 * steps <= result.env_steps <= max(1.01 * steps, steps + episode)


class Counting(Follow):
    total = 0

    def step(self, action):
        self.total += 1
        return super().step(action)


def test_the_steps_that_are_reported_are_those_that_the_environment_took():
    env = Counting(length=7)
    trainer = Trainer(env, {"validation": {"test_episodes": 3}}, engine="gymnasium")
    before = env.total
    result = trainer.train(steps=5000)
    scaling_and_test = (8 + 3) * 7
    assert (
        env.total - before - scaling_and_test == result.env_steps == pytest.approx(5000, rel=0.05)
    )


def test_a_tiny_budget_gives_a_champion_but_no_claim():
    result = Trainer("CartPole-v1", out="run").train(steps=800)
    assert (result.solved, result.generations, len(result.history)) == (False, 0, 0)
    assert NeatPolicy.load("run").test.mean == result.test.mean > 30
    assert Trainer("CartPole-v1").train(seconds=1e-9).champion.test


def test_stopping_at_a_step_budget_and_raising_it_changes_nothing():
    whole = Trainer("MountainCar-v0").train(steps=6e6, target=None)
    first = Trainer("MountainCar-v0", out="run").train(steps=2.5e6, target=None)
    again = Trainer.resume("run").train()
    assert (again.champion.genome, again.env_steps) == (first.champion.genome, first.env_steps)
    resumed = Trainer.resume("run").train(steps=6e6)
    assert (resumed.champion.genome, resumed.env_steps) == (whole.champion.genome, whole.env_steps)


class Slow(Follow):
    """Each step takes a twentieth of a second on a clock that the test keeps."""

    now = 0.0

    def step(self, action):
        Slow.now += 0.05
        return super().step(action)


def test_a_slow_environment_shows_progress_and_has_a_champion_when_time_is_up(monkeypatch, capsys):
    for clock in ("perf_counter", "monotonic"):
        monkeypatch.setattr(time, clock, lambda: Slow.now)
    settings = {"population": {"size": 150}, "validation": {"test_episodes": 6}}
    started = Slow.now
    trainer = Trainer(Slow(length=20), settings)
    assert Slow.now - started < 3
    started = Slow.now
    result = trainer.train(seconds=30, progress=True)
    episode = 1.0
    assert 0.95 * 30 <= Slow.now - started - 6 * episode <= 30 + episode
    assert result.test.mean > 12
    shown = capsys.readouterr().err
    assert "of 150 episodes" in shown
    assert "Testing the champion" in shown


@pytest.mark.parametrize(
    "budget", [{"generations": 0}, {"seconds": -1}, {"steps": 1.5}, {"target": math.nan}]
)
def test_an_impossible_budget_is_refused(budget):
    with pytest.raises(InputError, match=next(iter(budget))):
        Trainer("CartPole-v1").train(**budget)
