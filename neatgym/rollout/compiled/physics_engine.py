"""The compiled engine for a task of the compiled physics."""

import math

from neatgym.native.lanes import LANES, VECTOR
from neatgym.physics.vector_sim import VectorSim
from neatgym.physics.vectors import WIDTH
from neatgym.rollout.compiled.driver import Work
from neatgym.rollout.compiled.sim_engine import SimEngine


class PhysicsEngine(SimEngine):
    words_a_step = 1000

    def __init__(self, sim: VectorSim, workers: int) -> None:
        super().__init__(sim, {}, workers)
        # A step with contacts costs more than a network, which is all that episodes can share.
        self.lanes = 1 if sim.task.has_contacts else VECTOR

    def _threads_worth(self, n_jobs: int) -> int:
        return math.ceil(n_jobs / WIDTH)

    def _drive_on_threads(self, work: Work, n_value_rows: int, n_jobs: int, is_long: bool) -> None:
        """A thread takes no more than its share of few jobs, so that the others get some."""
        vectors = max(1, math.ceil(n_jobs / (WIDTH * self._workers)))
        world = work.world._replace(width=min(LANES, WIDTH * vectors))
        super()._drive_on_threads(work._replace(world=world), n_value_rows, n_jobs, is_long)
