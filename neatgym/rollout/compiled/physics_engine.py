"""The compiled engine for a task of the compiled physics."""

import math

from neatgym.compiler.translator.stops import NotCompilable
from neatgym.native.lanes import LANES, VECTOR
from neatgym.physics.vector_sim import VectorSim
from neatgym.physics.vectors import WIDTH
from neatgym.rollout.compiled.driver import Work
from neatgym.rollout.compiled.info_keys import keys_read
from neatgym.rollout.compiled.sim_engine import SimEngine
from neatgym.rollout.engine import Behaviour


class PhysicsEngine(SimEngine):
    """Raises NotCompilable if a user's `behaviour` may read more of `info` than the task has."""

    words_a_step = 1000

    def __init__(self, sim: VectorSim, workers: int, behaviour: Behaviour | None = None) -> None:
        modelled = sim.task.info_states
        keys = keys_read(behaviour) if behaviour else ()
        if modelled is not None and (keys is None or not set(keys) <= set(modelled)):
            names = " and ".join(f"info[{key!r}]" for key in modelled)
            has = f"only {names}" if names else "none"
            raise NotCompilable(
                f"the behaviour function uses the last info, and the compiled physics has {has}"
            )
        super().__init__(sim, {}, workers)
        self._info_states = modelled or {}
        # A step with contacts costs more than a network, which is all that episodes can share.
        self.lanes = 1 if sim.task.has_contacts else VECTOR

    def _threads_worth(self, n_jobs: int) -> int:
        return math.ceil(n_jobs / WIDTH)

    def _drive_on_threads(self, work: Work, n_value_rows: int, n_jobs: int, is_long: bool) -> None:
        """A thread takes no more than its share of few jobs, so that the others get some."""
        vectors = max(1, math.ceil(n_jobs / (WIDTH * self._workers)))
        world = work.world._replace(width=min(LANES, WIDTH * vectors))
        super()._drive_on_threads(work._replace(world=world), n_value_rows, n_jobs, is_long)
