"""The error of one step of the compiled physics, from the real simulator's state.

Measures the error of the observation as a share of how much the step changed it, along episodes
of the champion in agents/, or of random actions if the task has none.

    python scripts/fidelity.py steps
"""

import gymnasium as gym
import numpy as np
from shipped_agents.plans import PLANS, file_of
from support.tables import print_header, print_row

from neatgym import NeatPolicy
from neatgym.physics.comparison import step_errors
from neatgym.sims import mujoco_sims, walker
from physics_fidelity.models import PHYSICS_TASKS

STEPS = 2000
QUANTILES = (0.5, 0.9, 0.99)


def run() -> None:
    print_header(["Task", "Median", "90%", "99%"])
    for task in PHYSICS_TASKS:
        env = gym.make(task.id).unwrapped
        build = task.load()
        state_of = walker.state_of if build is walker.build else mujoco_sims.state_of
        predict = NeatPolicy.load(file_of(task.id)).predict if task.id in PLANS else None
        limit = gym.spec(task.id).max_episode_steps
        errors = step_errors(
            env, build(env, {}), state_of, STEPS, predict, limit, walker.FIRST_SEED
        )
        print_row([task.id, *(f"{x:.2%}" for x in np.quantile(errors.observation, QUANTILES))])
