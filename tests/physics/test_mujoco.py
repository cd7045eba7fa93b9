"""The compiled physics against MuJoCo itself."""

import gymnasium as gym
import numpy as np
import pytest

from neatgym import Trainer
from neatgym.compiler.lanes import SimLanes
from neatgym.compiler.random_stream import episode_keys
from neatgym.errors import InputError
from neatgym.physics import soft_forces
from neatgym.physics.comparison import step_errors
from neatgym.physics.model import NotModelled
from neatgym.physics.soft_model import Integrator
from neatgym.sims import mujoco_sims

# It has what Gymnasium's own models lack: a slide on a turning link, a tilted floor, a sphere, a
# fixed obstacle, limbs that rub on each other, servos, a bounded force, and a welded body.
CRAWLER = """
<mujoco>
  <option timestep="0.004" {option}/>
  <default><geom friction="0.6" solimp="0.5 0.9 0.01 0.4 3"/></default>
  <worldbody>
    <geom type="plane" size="9 9 1" euler="0 4 0" solref="0.03 0.9"/>
    <geom type="sphere" size="0.3" pos="0.5 0 -0.2" priority="1" friction="0.3"/>
    <body pos="0 0 0.5">
      <joint type="slide" axis="1 0 0"/>
      <joint type="slide" axis="0 0 1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom type="capsule" fromto="-0.3 0 0 0.3 0 0" size="0.05"/>
      <body pos="0.1 0 0.1"><geom type="sphere" size="0.07" {geom}/></body>
      <body pos="0.3 0 0" euler="0 30 0">
        <joint name="hip" axis="0 -1 0" range="-60 60" ref="10" damping="1" armature="0.05"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.04"/>
        <body pos="0 0 -0.3">
          <joint name="ram" type="slide" axis="1 0 -1" range="-0.1 0.1" stiffness="50"
                 springref="0.02" damping="2" {joint}/>
          <geom type="sphere" size="0.06" solref="-5000 -100"/>
        </body>
      </body>
      <body pos="-0.1 0 0">
        <joint name="tail" axis="0 1 0" damping="0.5" armature="0.05"/>
        <geom type="capsule" fromto="0 0 0 0.1 0 -0.35" size="0.04"/>
      </body>
    </body>
    {world}
  </worldbody>
  <actuator>
    <motor joint="hip" gear="30" ctrlrange="-1 1" forcerange="-0.7 0.7"/>
    <position joint="ram" kp="300" kv="3" ctrlrange="-0.2 0.2"/>
    <motor joint="tail" gear="10" ctrlrange="-1 1"/>
  </actuator>
  {rest}
</mujoco>
"""
ARGUMENTS = {
    "Hopper-v5": {
        "healthy_reward": 0.5,
        "healthy_angle_range": [-0.5, 0.4],
        "healthy_state_range": (-8, 8),
        "exclude_current_positions_from_observation": False,
    },
    "Walker2d-v5": {"terminate_when_unhealthy": False, "ctrl_cost_weight": 0.3, "frame_skip": 3},
    "HalfCheetah-v5": {"forward_reward_weight": -2, "reset_noise_scale": 0.05},
    "Swimmer-v5": {"ctrl_cost_weight": np.float32(0.5)},
    "Reacher-v5": {"reward_dist_weight": 3, "reward_control_weight": 0.1},
    "InvertedPendulum-v5": {"frame_skip": 1},
    "InvertedDoublePendulum-v5": {"healthy_reward": 4, "width": 100},
}


def crawler(folder, **parts):
    path = folder / "crawler.xml"
    blanks = dict.fromkeys(("option", "geom", "joint", "world", "rest"), "")
    path.write_text(CRAWLER.format(**blanks | parts))
    return {"xml_file": str(path)}


def modelled(env_id, arguments):
    env = gym.make(env_id, **arguments).unwrapped
    return env, mujoco_sims.build(env, arguments)


@pytest.mark.parametrize("env_id", ARGUMENTS)
def test_a_step_is_mujocos(env_id):
    env, sim = modelled(env_id, ARGUMENTS[env_id])
    errors = step_errors(env, sim, mujoco_sims.state_of, 1000)
    is_exact = not sim.task.model.contacts
    assert np.median(errors.observation) < (1e-4 if is_exact else 0.01)
    assert np.quantile(errors.observation, 0.9) < (1e-3 if is_exact else 0.1)
    assert np.quantile(errors.reward, 0.9) < (1e-4 if is_exact else 0.01)
    assert errors.terminated.mean() < 0.003


@pytest.mark.parametrize("env_id", ARGUMENTS)
def test_episodes_start_as_the_originals_do(env_id):
    env, sim = modelled(env_id, ARGUMENTS[env_id])
    real = np.array([env.reset(seed=seed)[0] for seed in range(2048)])
    lanes = SimLanes(sim, {})
    starts = []
    for keys in episode_keys(np.arange(2048)).reshape(-1, 64):
        lanes.reset(keys)
        starts.extend(lanes.observation[:, :64].T.copy())
    quantiles = [0.02, 0.25, 0.5, 0.75, 0.98]
    difference = np.quantile(starts, quantiles, axis=0) - np.quantile(real, quantiles, axis=0)
    assert (np.abs(difference) <= 0.5 * real.std(axis=0) + 1e-6).all()


@pytest.mark.parametrize(
    ("option", "integrator"),
    [("", Integrator.EULER), ('integrator="RK4" density="300"', Integrator.RUNGE_KUTTA)],
)
def test_a_users_own_model_is_read_in_full(tmp_path, option, integrator):
    env, sim = modelled("HalfCheetah-v5", crawler(tmp_path, option=option))
    assert sim.task.model.integrator is integrator
    touched = set()

    def state(env):
        touched.update(map(tuple, env.data.contact.geom.tolist()))
        return env.state_vector()

    errors = step_errors(env, sim, state, 2000)
    assert np.median(errors.observation) < 0.002
    assert np.quantile(errors.observation, 0.95) < 0.03
    assert {0, 1} <= {min(pair) for pair in touched}  # the floor and the obstacle
    assert any(min(pair) > 1 for pair in touched)  # two limbs


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"option": 'cone="elliptic"'}, "elliptic friction"),
        ({"option": 'integrator="implicitfast"'}, "implicit integrator"),
        ({"option": 'wind="1 0 0"'}, "wind"),
        ({"joint": 'frictionloss="0.1"'}, "dry friction"),
        ({"geom": 'condim="4"'}, "torsional"),
        ({"geom": 'pos="0 0.03 0"'}, "at an angle to the plane"),
        ({"world": '<geom type="box" size="1 1 1" pos="5 0 0"/>'}, "shape of type box"),
        ({"world": '<body><freejoint/><geom size="1"/></body>'}, "free or ball joint"),
        ({"world": '<body><joint axis="1 0 0"/><geom size="1"/></body>'}, "do not all move in"),
        ({"rest": '<equality><joint joint1="hip" joint2="tail"/></equality>'}, "equality"),
        ({"rest": '<tendon><fixed><joint joint="hip" coef="1"/></fixed></tendon>'}, "tendons"),
    ],
)
def test_what_is_not_modelled_is_refused_with_the_reason(tmp_path, parts, reason):
    with pytest.raises(NotModelled, match=reason):
        modelled("HalfCheetah-v5", crawler(tmp_path, **parts))


def test_a_model_that_differs_from_mujoco_is_refused(tmp_path, monkeypatch):
    arguments = crawler(tmp_path, option='gravity="0 0 -9.7"')  # which no other test compiles
    monkeypatch.setattr(soft_forces, "_MAX_PASSES", 0)
    monkeypatch.setattr("neatgym.native.cache.cache_folder", lambda: None)
    with pytest.raises(NotModelled, match="off by more than"):
        modelled("HalfCheetah-v5", arguments)


def test_a_refused_model_trains_on_the_gymnasium_engine(tmp_path):
    arguments = crawler(tmp_path, joint='frictionloss="0.1"')
    assert Trainer("HalfCheetah-v5", env_kwargs=arguments, workers=1).engine == "gymnasium"
    with pytest.raises(InputError, match="dry friction in a joint"):
        Trainer("HalfCheetah-v5", env_kwargs=arguments, engine="compiled", workers=1)


def test_a_champion_of_the_model_is_solved_on_mujoco():
    result = Trainer("InvertedPendulum-v5", {"validation": {"test_episodes": 20}}).train(steps=3e7)
    assert (result.engine, result.solved) == ("compiled", True)
    assert result.test.mean > 950
