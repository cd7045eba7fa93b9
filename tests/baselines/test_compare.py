import csv
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats
from stable_baselines3 import PPO

from neatgym import InputError, evaluate
from neatgym.baselines import compare, versus
from neatgym.baselines.results import Comparison
from neatgym.baselines.sb3_build import open_model
from neatgym.baselines.sb3_settings import ALGORITHMS, settings_for, zoo_settings
from neatgym.baselines.spec import TEST_SEED, ComparisonSpec, Point, Run
from neatgym.common.statistics import interval
from neatgym.environment.environment import Environment


def test_real_ppo_and_dqn_train_beside_both_neat_rows_and_it_can_go_on(cli):
    words = "compare CartPole-v1 --algos neat,ppo,dqn --steps 9000 --episodes 3 --workers 1 --out c"
    words += " --set neat.population.size=20 --set dqn.gradient_steps=4"
    result = json.loads(cli(*words.split(), "--seeds", 1, "--json").stdout)
    rows = {row["method"]: row for row in result["methods"]}
    assert list(rows) == ["neat-compiled", "neat-gymnasium", "ppo", "dqn"]
    assert [rows[name]["settings_from"] for name in ("ppo", "dqn")] == [
        "RL Zoo",
        "RL Zoo, overridden",
    ]
    assert rows["ppo"]["mean"] > 100 and rows["ppo"]["parameters"] == 4610
    assert all(8000 < row["steps"] < 9500 for row in rows.values())
    assert (
        evaluate("c/neat-gymnasium-seed0", episodes=3, seed=TEST_SEED).mean
        == rows["neat-gymnasium"]["mean"]
    )
    assert [
        row["method"] for row in csv.DictReader(Path("c/comparison.csv").read_text().splitlines())
    ] == list(rows)
    assert "neat-compiled" in Path("c/comparison.html").read_text()

    kept = Path("c/ppo-seed0/model.zip").stat().st_mtime_ns
    Path("c/neat-gymnasium-seed0.json").unlink()  # as if it had been interrupted
    again = cli(*words.split(), "--seeds", 1)
    assert "1 of 4 runs to do" in again.stderr and "Steps to threshold" in again.stdout
    assert Path("c/ppo-seed0/model.zip").stat().st_mtime_ns == kept
    assert "other steps" in cli(*words.replace("9000", "5000").split(), status=2).stderr


def test_schedules_follow_the_share_of_the_budget():
    cartpole = Environment.open("CartPole-v1")
    settings = settings_for("ppo", cartpole.task, {})
    with open_model("ppo", cartpole, settings, used=lambda: 0.75) as ppo:
        assert ppo.learn(256).policy.optimizer.param_groups[0]["lr"] == pytest.approx(0.25e-3)
    settings = settings_for("dqn", cartpole.task, {})
    with open_model("dqn", cartpole, settings, used=lambda: 0.08) as dqn:
        assert dqn.learn(10).exploration_rate == pytest.approx(0.52)


@pytest.mark.parametrize(
    "env",
    [
        "CartPole-v1",
        "LunarLander-v3",
        "LunarLanderContinuous-v3",
        "Acrobot-v1",
        "MountainCar-v0",
        "MountainCarContinuous-v0",
        "Pendulum-v1",
        "BipedalWalker-v3",
        "Swimmer-v5",
    ],
)
def test_every_setting_builds_a_model(env):
    known = Environment.open(env)
    discrete = isinstance(known.action_space, gym.spaces.Discrete)
    for name in set(ALGORITHMS) - ({"sac", "td3"} if discrete else {"dqn"}):
        settings = settings_for(name, known.task, {})
        assert zoo_settings(name, known.task)
        with open_model(name, known, settings) as model:
            assert model.n_envs == settings.get("n_envs", 1)
            assert model.gamma == settings.get("gamma", 0.99)
            assert name != "td3" or set(model.action_noise._sigma) == {settings["noise_std"]}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algos": "neat,dqn"}, "dqn cannot train on Pendulum-v1"),
        ({"algos": "neat,pop"}, "Did you mean 'ppo'"),
        ({"overrides": {"ppo": {"learning_rat": 1}}}, "Did you mean 'learning_rate'"),
        ({"overrides": {"sac": {"tau": 1}}}, "not 'sac'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_training(options, cause):
    with pytest.raises(InputError, match=cause):
        compare("Pendulum-v1", **options)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("count", [2, 3, 5, 6, 10, 100])
def test_the_interval_is_students(count):
    values = np.random.default_rng(count).normal(size=count)
    np.testing.assert_allclose(
        interval(values), stats.ttest_1samp(values, 0).confidence_interval(), rtol=2e-3
    )


def test_unsolved_seeds_stay_in_the_statistics():
    def run(seed, steps):
        reached = steps and Point(steps=steps, seconds=1, score=9)
        rest = {
            "settings": {},
            "test_episodes": 1,
            "steps": 99,
            "seconds": 9,
            "curve": [],
            "parameters": 1,
            "action_seconds": 1,
        }
        return Run(method="m", seed=seed, score=9 if steps else 0, reached=reached, **rest)

    spec = ComparisonSpec(
        env="E", env_kwargs="{}", seconds=9, steps=None, workers=1, episodes=1, threshold=5
    )
    runs = {
        "most": [run(0, 10), run(1, 30), run(2, None)],
        "few": [run(0, 10), run(1, None), run(2, None)],
    }
    most, few = Comparison(spec, runs, dict.fromkeys(runs, ""), Path()).table()
    assert (most["Steps to threshold"], most["Solved"], most["Mean score"]) == (
        "30",
        "2 of 3",
        "6.000",
    )
    assert few["Steps to threshold"] == few["Time to threshold"] == "over budget"
    short = spec.model_copy(update={"steps": 20})
    (late,) = Comparison(short, {"m": [run(0, 30)]}, {"m": ""}, Path()).table()
    assert (late["Steps to threshold"], late["Solved"]) == ("over budget", "0 of 1")


def test_a_users_model_meets_a_champion_on_paired_episodes(cli, cartpole_run):
    model = PPO("MlpPolicy", "CartPole-v1", seed=0)
    model.save("mine.zip")
    paired = versus(cartpole_run, model, episodes=5, seed=3)
    assert np.array_equal(paired.model.returns, evaluate(model, "CartPole-v1", 5, 3).returns)
    printed = json.loads(
        cli("versus", cartpole_run, "mine.zip", "--episodes", 5, "--seed", 3, "--json").stdout
    )
    assert printed["difference"]["mean"] == pytest.approx(paired.champion.mean - paired.model.mean)
    with pytest.raises(InputError, match=r"\(4,\).*\(6,\)"):
        versus(cartpole_run, PPO("MlpPolicy", "Acrobot-v1"))
