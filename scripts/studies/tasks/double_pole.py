"""The double pole with velocities, for the experiments `paper` and `unmatched`."""

from neatgym import Config, Trainer
from studies.arms import UNSOLVED, Outcome
from studies.tasks.evaluations import EvaluationCounter

ENV_ID = "neatgym/DoublePole-v0"
# The registered threshold applies only to the registered start, so runs are given this target.
BALANCED_STEPS = 100_000
MAX_EVALUATIONS = 60_000


def solve_double_pole(config: Config, seed: int, start_degrees: float) -> Outcome:
    """Solved when the poles stay up for 100,000 steps. The score is the champion's hidden nodes."""
    config = config.updated({"env": {"deterministic": True}})
    trainer = Trainer(
        ENV_ID, config, seed, workers=1, env_kwargs={"start_degrees": start_degrees}, recipe=False
    )
    counter = EvaluationCounter(trainer)
    result = trainer.train(
        MAX_EVALUATIONS,
        target=BALANCED_STEPS,
        callback=lambda stats: counter.add(stats) > MAX_EVALUATIONS,
    )
    hidden_nodes, _ = result.champion.genome.size
    is_solved = result.solved and counter.count <= MAX_EVALUATIONS
    return Outcome(counter.count if is_solved else UNSOLVED, hidden_nodes)
