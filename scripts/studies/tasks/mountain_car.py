"""MountainCar, for the experiment `unmatched`."""

from neatgym import Config, Trainer
from studies.arms import UNSOLVED, Outcome

MAX_STEPS = 50_000_000


def solve_mountain_car(config: Config, seed: int) -> Outcome:
    """Solved when the trainer confirms the registered threshold. The score is the test's mean."""
    trainer = Trainer("MountainCar-v0", config, seed, workers=1)
    result = trainer.train(steps=MAX_STEPS)
    return Outcome(result.env_steps if result.solved else UNSOLVED, result.test.mean)
