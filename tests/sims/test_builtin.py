"""The compiled environments against Gymnasium's own, and against independent physics."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from lander_fidelity import flight
from scipy.integrate import solve_ivp
from scipy.stats import ks_2samp

from neatgym.sims import acrobot, cartpole, lander, mountain_car, pendulum

CAR = [-1.2, -0.07], [0.6, 0.07]
CLASSIC = [
    ("CartPole-v1", cartpole.SIM, {}, [-2.5, -3, -0.25, -3], [2.5, 3, 0.25, 3]),
    (
        "CartPole-v1",
        cartpole.SIM,
        {"sutton_barto_reward": True},
        [-3, -3, -0.3, -3],
        [3, 3, 0.3, 3],
    ),
    ("Pendulum-v1", pendulum.SIM, {"g": 7.0}, [-7, -8], [7, 8]),
    ("Acrobot-v1", acrobot.SIM, {}, [-3.1, -3.1, -6, -12], [3.1, 3.1, 6, 12]),
    ("MountainCar-v0", mountain_car.SIM, {}, *CAR),
    ("MountainCarContinuous-v0", mountain_car.CONTINUOUS, {"goal_velocity": 0.02}, *CAR),
]


@pytest.mark.parametrize(("env_id", "sim", "kwargs", "low", "high"), CLASSIC)
def test_one_step_agrees_with_gymnasium(env_id, sim, kwargs, low, high):
    real = gym.make(env_id, **kwargs).unwrapped
    model = sim(**kwargs)
    rng = np.random.default_rng(0)
    assert real.observation_space == model.observation_space
    assert real.action_space == model.action_space
    real.action_space.seed(0)
    endings = 0
    for _ in range(3000):
        real.reset()
        model.state[:] = rng.uniform(low, high)
        real.state = model.state.astype(float)
        action = real.action_space.sample()
        action = action * 1.5 if isinstance(action, np.ndarray) else action  # past the limits too
        expected = real.step(action)
        found = model.step(action)
        tolerance = 2e-5 if sim is acrobot.SIM else 3e-6  # its one step is four of 0.2 s
        np.testing.assert_allclose(found[0], expected[0], rtol=tolerance, atol=tolerance)
        assert found[1] == pytest.approx(expected[1], rel=1e-5, abs=1e-5)
        assert found[2] == expected[2]
        endings += found[2]
    assert endings > 50 or sim is pendulum.SIM


def test_acrobot_limits_its_speeds():
    real = gym.make("Acrobot-v1").unwrapped
    model = acrobot.SIM()
    rng = np.random.default_rng(0)
    limited = 0
    for _ in range(1000):
        model.state[:] = rng.uniform(-1, 1, 4) * [3, 3, 4 * math.pi, 9 * math.pi]
        real.state = model.state.astype(float)
        expected = real.step(2)[0]
        found = model.step(2)[0]
        at_limit = np.abs(expected[4:]) == real.observation_space.high[4:]
        assert np.array_equal(found[4:][at_limit], expected[4:][at_limit])
        limited += at_limit.any()
    assert limited > 50


@pytest.mark.parametrize(
    ("env_id", "sim"), [case[:2] for case in CLASSIC[1:]] + [("LunarLander-v3", lander.SIM)]
)
def test_start_states_have_gymnasiums_distribution(env_id, sim):
    real, model = (
        np.array([e.reset(seed=n)[0] for n in range(1500)]) for e in (gym.make(env_id), sim())
    )
    for ours, theirs in zip(model.T, real.T):
        assert (
            ks_2samp(ours, theirs).pvalue > 1e-4
            or np.abs(np.sort(ours) - np.sort(theirs)).max() < 0.004
        )


@pytest.mark.parametrize("kwargs", [{}, flight.WIND, {"gravity": -4.0}])
@pytest.mark.parametrize("continuous", [False, True])
def test_the_lander_flies_like_box2d(continuous, kwargs):
    assert max(flight.flight_error(seed, continuous, kwargs) for seed in range(40)) < 0.02


@pytest.mark.parametrize("pilot", ["heuristic", "falling"])
def test_the_lander_lands_and_crashes_like_box2d(pilot):
    from gymnasium.envs.box2d.lunar_lander import heuristic

    real = gym.make("LunarLander-v3").unwrapped
    model = lander.SIM()

    def episode(env, observation):
        total = 0.0
        for _ in range(1000):
            observation, reward, ended, _, _ = env.step(
                heuristic(real, observation) if pilot == "heuristic" else 0
            )
            total += reward
            if ended:
                break
        return total, reward

    pairs = []
    for seed in range(40):
        real.np_random = flight.SameNoise(seed)
        pairs.append((episode(real, real.reset()[0]), episode(model, model.reset(seed=seed)[0])))
    theirs, ours = np.array(pairs).transpose(1, 0, 2)
    assert np.median(np.abs(theirs[:, 0] - ours[:, 0])) < 10
    assert (theirs[:, 1] == ours[:, 1]).mean() >= 0.85  # the same ending


def test_the_named_parts_of_the_landers_state_hold_what_they_say():
    env = lander.SIM()
    env.reset(seed=0)
    terrain = env.state[lander.TERRAIN].copy()
    assert terrain[4:7] == pytest.approx(3.3)  # the pad
    assert (env.state[lander.SEGMENTS] == lander.NO_SEGMENT).all()
    env.state[lander.POSITION] = 10, 4.1, 0  # just above the pad
    env.state[lander.VELOCITY] = 0
    for _ in range(500):
        observation, reward, terminated, _, _ = env.step(0)
        if terminated:
            break
    assert reward == 100
    assert env.state[lander.STEPS_STILL] == 26
    assert env.state[lander.CONTACT_FLAGS].tolist() == observation[6:].tolist() == [1, 1]
    assert env.state[lander.SEGMENTS].tolist() == [5, 4]
    support = env.state[lander.RIGHT_IMPULSE][0] + env.state[lander.LEFT_IMPULSE][0]
    assert support == pytest.approx(4.96 * 10 * 0.02, rel=0.02)  # its weight, over one step
    assert np.array_equal(env.state[lander.TERRAIN], terrain)


def test_the_double_pole_follows_lagrange():
    def rates(_, state, force):
        _, speed, *poles = state
        mass = np.diag([1.11, 0, 0])
        load = np.array([force, 0.0, 0.0])
        for row, (m, half) in enumerate(((0.1, 0.5), (0.01, 0.05)), 1):
            angle, spin = poles[2 * row - 2 : 2 * row]
            mass[0, row] = mass[row, 0] = m * half * math.cos(angle)
            mass[row, row] = 4 / 3 * m * half**2
            load[0] += m * half * spin**2 * math.sin(angle)
            load[row] = m * 9.8 * half * math.sin(angle) - 2e-6 * spin
        cart, long, short = np.linalg.solve(mass, load)
        return speed, cart, poles[1], long, poles[3], short

    env = gym.make("neatgym/DoublePole-v0", start_degrees=4).unwrapped
    rng = np.random.default_rng(0)
    assert env.reset()[0] == pytest.approx([0, 0, math.radians(4), 0, 0, 0])
    for _ in range(200):
        env.state[:] = rng.uniform(-0.7, 0.7, 6)
        force = rng.uniform(-10, 10)
        solution = solve_ivp(rates, (0, 0.02), env.state.astype(float), args=(force,), rtol=1e-9)
        seen, reward, fallen, _, _ = env.step([force])
        np.testing.assert_allclose(seen, solution.y[:, -1], atol=2e-4)
        assert fallen == (not reward) == (np.abs(seen[[2, 4]]).max() > math.radians(36))


def test_the_double_pole_without_velocities_shows_the_positions_of_the_same_poles():
    start = {"start_x": 0.5, "start_velocity": -0.25, "start_spin": 3}
    full = gym.make("neatgym/DoublePole-v0", start_degrees=4, **start)
    hidden = gym.make("neatgym/DoublePoleNoVelocity-v0", **start)
    assert full.reset()[0] == pytest.approx([0.5, -0.25, math.radians(4), math.radians(3), 0, 0])
    hidden.reset()
    for force in np.random.default_rng(0).uniform(-10, 10, (20, 1)).astype(np.float32):
        state, *outcome = full.step(force)
        seen, *same = hidden.step(force)
        assert seen == pytest.approx(state[::2], abs=1e-5) and same == outcome
        assert hidden.unwrapped.state == pytest.approx(state, abs=1e-4)


def test_the_multi_pendulum_is_four_of_gymnasiums():
    env = gym.make("neatgym/MultiPendulum-v0").unwrapped
    real = gym.make("Pendulum-v1").unwrapped
    env.reset(seed=3)
    states = env.state.reshape(4, 2).astype(float)
    action = np.float32([2, -1, 0.5, 0])
    seen, reward, *_ = env.step(action)
    for part, state, torque in zip(seen.reshape(4, 3), states, action):
        real.state = state
        expected, share, *_ = real.step([torque])
        np.testing.assert_allclose(part, expected, atol=1e-5)
        reward -= share
    assert reward == pytest.approx(0, abs=1e-4)
    assert len(set(states[:, 0])) == 4


@pytest.mark.filterwarnings("ignore:.*Box")
@pytest.mark.parametrize("env_id", ["neatgym/DoublePole-v0", "neatgym/MultiPendulum-v0"])
def test_our_own_environments_pass_check_env_and_render(env_id):
    env = gym.make(env_id, render_mode="rgb_array").unwrapped
    check_env(env)
    env.reset(seed=0)
    first = env.render()
    for _ in range(10):
        env.step(env.action_space.high)
    assert (env.render() != first).any()


@pytest.mark.parametrize("imports", ["neatgym, gymnasium", "gymnasium, neatgym"])
def test_either_order_of_imports_registers_them(python, imports):
    assert (
        python(
            "-c", f"import {imports}; print(gymnasium.spec('neatgym/DoublePole-v0').name)"
        ).stdout
        == "DoublePole\n"
    )
