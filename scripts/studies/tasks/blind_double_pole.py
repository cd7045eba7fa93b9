"""The double pole without velocities, with the fitness and the tests of Gruau et al. (1996)."""

import functools
import itertools

import gymnasium as gym
import numpy as np

from neatgym import Config, Trainer
from neatgym.rollout.compiled.driver import World
from neatgym.rollout.compiled.sim_engine import SimEngine
from neatgym.rollout.engine import Agents, RolloutOptions
from neatgym.sims import double_pole
from neatgym.storage.metrics import Stats
from studies.arms import UNSOLVED, Outcome
from studies.tasks.evaluations import EvaluationCounter

MAX_EVALUATIONS = 50_000
STEPS = 1000
DAMPED_STEPS = 100  # the last ones, in which swinging lowers the fitness
LONG_STEPS = 100_000
GENERAL_STARTS = 200  # of 625, from which the poles must stay up for STEPS
FRACTIONS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
RANGES = {"start_x": 2.16, "start_velocity": 1.35, "start_degrees": 3.6, "start_spin": 8.6}
SIM = double_pole.NO_VELOCITY


def integrated(state, force):
    """The built-in task's Runge-Kutta step, which exists only as compiled code."""
    dt = double_pole.INTEGRATION_STEP
    k1 = np.array(double_pole.derivatives(state, force))
    k2 = np.array(double_pole.derivatives(state + dt / 2 * k1, force))
    k3 = np.array(double_pole.derivatives(state + dt / 2 * k2, force))
    k4 = np.array(double_pole.derivatives(state + dt * k3, force))
    return state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


class DampedDoublePole(gym.Env):
    """The return is 0.1 for staying up, and more for keeping still at the end."""

    observation_space = SIM.observation_space
    action_space = SIM.action_space

    def observe(self):
        return np.array(double_pole.observe_positions(self.state, None), np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.array([0, 0, np.radians(SIM.params["start_degrees"]), 0, 0, 0])
        self.swings = np.zeros(DAMPED_STEPS)
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        force = float(action[0])
        self.state = integrated(integrated(self.state, force), force)
        x, velocity, angle, spin, short_angle, _ = self.state
        tilt = max(abs(angle), abs(short_angle))
        fell = bool(abs(x) > double_pole.MAX_X or tilt > double_pole.MAX_ANGLE)
        self.swings[self.steps % DAMPED_STEPS] = abs(x) + abs(velocity) + abs(angle) + abs(spin)
        self.steps += 1
        is_late = self.steps == STEPS
        reward = 0.1 / STEPS
        if (fell or is_late) and self.steps >= DAMPED_STEPS:
            reward += 0.9 * 0.75 / self.swings.sum()
        return self.observe(), reward, fell, is_late, {}


class GridOfStarts(SimEngine):
    """Plays the 625 starts of the test, in place of as many seeds."""

    def __init__(self) -> None:
        super().__init__(SIM, dict(SIM.params), 1)
        worlds = []
        for fractions in itertools.product(FRACTIONS, repeat=len(RANGES)):
            start = {name: (2 * share - 1) * RANGES[name] for name, share in zip(RANGES, fractions)}
            worlds.append(SimEngine(SIM, SIM.settings(start), 1)._world(np.zeros(1), None, STEPS))
        self.world = worlds[0]._replace(starts=np.vstack([world.starts for world in worlds]))

    def _world(self, *arguments: object) -> World:
        return self.world


@functools.cache
def engines() -> tuple[SimEngine, GridOfStarts]:
    return SimEngine(SIM, dict(SIM.params), 1), GridOfStarts()


def passes_tests(agents: Agents) -> bool:
    usual, grid = engines()
    if usual.rollout(agents, np.arange(1), RolloutOptions(LONG_STEPS)).returns < LONG_STEPS:
        return False
    balanced = grid.rollout(
        agents, np.arange(len(grid.world.starts)), RolloutOptions(STEPS)
    ).returns
    return np.count_nonzero(balanced == STEPS) >= GENERAL_STARTS


def solve_blind_double_pole(config: Config, seed: int) -> Outcome:
    """As in the papers, the fittest of each generation takes the tests, which are not counted.

    The score is its number of hidden nodes.
    """
    trainer = Trainer(DampedDoublePole, config, seed, workers=1)
    counter = EvaluationCounter(trainer)
    population = trainer.population
    tell = population.tell
    fittest = population.genomes[0]
    is_solved = False

    def note_fittest(fitness: np.ndarray, *arguments: object, **keywords: object) -> None:
        nonlocal fittest
        fittest = population.genomes[int(fitness.argmax())]
        tell(fitness, *arguments, **keywords)

    def is_over(stats: Stats) -> bool:
        nonlocal is_solved
        is_solved = passes_tests(Agents(trainer.champion.preprocessor, fittest.network))
        return counter.add(stats) > MAX_EVALUATIONS or is_solved

    population.tell = note_fittest  # a callback sees only the next generation
    trainer.train(MAX_EVALUATIONS, callback=is_over)
    return Outcome(counter.count if is_solved else UNSOLVED, fittest.size[0])
