"""MultiPendulum, for the experiment `pendulums`."""

from neatgym import Config, Trainer, evaluate
from studies.arms import UNSOLVED, Outcome

ENV_ID = "neatgym/MultiPendulum-v0"
MAX_STEPS = 20_000_000
TEST_EPISODES = 1000


def solve_pendulums(config: Config, seed: int) -> Outcome:
    """Solved when the trainer confirms the registered threshold.

    The run then uses up its budget, and the score is the last champion's mean return.
    """
    trainer = Trainer(ENV_ID, config, seed, workers=1, recipe=False)
    until_solved = trainer.train(steps=MAX_STEPS)
    champion = trainer.train(target=None).champion
    scores = evaluate(champion, episodes=TEST_EPISODES, workers=1)
    return Outcome(until_solved.env_steps if until_solved.solved else UNSOLVED, scores.mean)
