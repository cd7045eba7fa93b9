"""The double pole with velocities, for the experiments `paper` and `unmatched`."""

from neatgym import Config, Trainer
from studies.arms import UNSOLVED, Outcome

ENV_ID = "neatgym/DoublePole-v0"
# The registered threshold applies only to the registered start, so runs are given this target.
BALANCED_STEPS = 100_000
MAX_EVALUATIONS = 60_000
CONFIRMING_EVALUATIONS = 1


def solve_double_pole(config: Config, seed: int, start_degrees: float) -> Outcome:
    """Solved when the poles stay up for 100,000 steps. The score is the champion's hidden nodes.

    Each generation counts its population, and the most that validation could add.
    """
    config = config.updated({"env": {"deterministic": True}})
    generation_cost = config.population.size + config.validation.candidates
    trainer = Trainer(
        ENV_ID, config, seed, workers=1, env_kwargs={"start_degrees": start_degrees}, recipe=False
    )
    result = trainer.train(generations=MAX_EVALUATIONS // generation_cost, target=BALANCED_STEPS)
    evaluations = result.generations * generation_cost + CONFIRMING_EVALUATIONS
    hidden_nodes, _ = result.champion.genome.size
    return Outcome(evaluations if result.solved else UNSOLVED, hidden_nodes)
