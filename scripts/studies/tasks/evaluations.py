"""Counts a run's episodes on a task in which every episode is the same, as papers do."""

from neatgym import Trainer
from neatgym.storage.metrics import Stats
from neatgym.training.scoring import OBSERVED_EPISODES

CONFIRMING_EVALUATIONS = 1
THINNING_EVALUATIONS = 5  # the most that the adaptive strategy spends on pruning the solution


class EvaluationCounter:
    """Each generation counts its population, the most that validation could add, and the episodes
    that show the adaptive strategy its inputs.
    """

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self.count = CONFIRMING_EVALUATIONS
        if trainer.config.is_adaptive:
            self.count += THINNING_EVALUATIONS + OBSERVED_EPISODES

    def add(self, stats: Stats) -> int:
        """Count a generation, and return the count so far."""
        self.count += sum(stats.species_sizes.values()) + self._trainer.config.validation.candidates
        adaptive = self._trainer.population.adaptive
        if adaptive and adaptive.uses_inputs:
            self.count += OBSERVED_EPISODES
        return self.count
