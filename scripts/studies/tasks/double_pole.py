"""The double pole with velocities, for the experiments `paper` and `unmatched`."""

from neatgym import Config, Trainer
from neatgym.storage.metrics import Stats
from neatgym.training.search import OBSERVED_EPISODES
from studies.arms import UNSOLVED, Outcome

ENV_ID = "neatgym/DoublePole-v0"
# The registered threshold applies only to the registered start, so runs are given this target.
BALANCED_STEPS = 100_000
MAX_EVALUATIONS = 60_000
CONFIRMING_EVALUATIONS = 1
THINNING_EVALUATIONS = 5  # the most that the adaptive strategy spends on pruning the solution


def solve_double_pole(config: Config, seed: int, start_degrees: float) -> Outcome:
    """Solved when the poles stay up for 100,000 steps. The score is the champion's hidden nodes.

    Each generation counts its population, the most that validation could add, and the episodes
    that show the adaptive strategy its inputs.
    """
    config = config.updated({"env": {"deterministic": True}})
    evaluations = CONFIRMING_EVALUATIONS
    if config.is_adaptive:
        evaluations += THINNING_EVALUATIONS + OBSERVED_EPISODES

    def is_over_budget(stats: Stats) -> bool:
        nonlocal evaluations
        evaluations += sum(stats.species_sizes.values()) + config.validation.candidates
        adaptive = trainer.population.adaptive
        if adaptive and adaptive.active.is_due_for_whitening:
            evaluations += OBSERVED_EPISODES
        return evaluations > MAX_EVALUATIONS

    trainer = Trainer(
        ENV_ID, config, seed, workers=1, env_kwargs={"start_degrees": start_degrees}, recipe=False
    )
    result = trainer.train(MAX_EVALUATIONS, target=BALANCED_STEPS, callback=is_over_budget)
    hidden_nodes, _ = result.champion.genome.size
    is_solved = result.solved and evaluations <= MAX_EVALUATIONS
    return Outcome(evaluations if is_solved else UNSOLVED, hidden_nodes)
