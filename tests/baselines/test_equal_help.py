"""A comparison gives the baselines NEAT's masks and memory, or says that it cannot."""

import json
from pathlib import Path

import pytest
import toys
from sb3_contrib import MaskablePPO, RecurrentPPO
from strict_toys import Picky

from neatgym import InputError
from neatgym.baselines import Baseline, compare
from neatgym.baselines.spec import TEST_SEED

PPO = {"n_steps": 32, "batch_size": 32, "n_epochs": 1}
SHORT = {"seeds": 1, "steps": 400, "episodes": 6, "workers": 1, "out": "out"}


def models_returns(model, env):
    """In the loop of sb3-contrib's own documentation."""
    returns = []
    for seed in range(TEST_SEED, TEST_SEED + 6):
        observation, info = env.reset(seed=seed)
        state = None
        done = False
        returns.append(0.0)
        while not done:
            more = {"action_masks": info["action_mask"]} if info else {}
            action, state = model.predict(observation, state, deterministic=True, **more)
            observation, reward, done, _, info = env.step(action + env.action_space.start)
            returns[-1] += reward
    return returns


@pytest.mark.parametrize(
    ("env", "kind", "neat"),
    [(Picky, MaskablePPO, {}), (toys.Follow, RecurrentPPO, {"network": {"recurrent": True}})],
)
def test_ppo_gets_the_same_help(env, kind, neat):
    result = compare(env, overrides={"ppo": PPO, "neat": neat}, **SHORT)
    assert kind.__name__ in str(result)
    model = Baseline.load("out/ppo-seed0", "ppo").model
    assert isinstance(model, kind)
    assert result.runs["ppo"][0].score == pytest.approx(sum(models_returns(model, env())) / 6)


def test_another_algorithm_is_said_to_lack_masks_and_older_runs_are_not_mixed_in():
    options = SHORT | {"algos": "a2c", "env_kwargs": {"max_episode_steps": 5}}
    with pytest.warns(UserWarning, match="NEAT has masks here, and a2c cannot"):
        assert "no masks" in str(compare("Taxi-v4", **options))
    record = json.loads(Path("out/a2c-seed0.json").read_text())
    del record["environment"]["masks"]
    Path("out/a2c-seed0.json").write_text(json.dumps(record))
    with pytest.warns(UserWarning), pytest.raises(InputError, match="without the action masks"):
        compare("Taxi-v4", **options)
