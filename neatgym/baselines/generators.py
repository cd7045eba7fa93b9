"""Keeps the caller's global generators, which Stable-Baselines3 seeds when it makes a model."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def keeping_globals() -> Iterator[None]:
    """Restore `random` and `numpy.random`, and torch's generators and threads if it is loaded."""
    with contextlib.ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state(legacy=False))
        torch = sys.modules.get("torch")
        if torch is not None:
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                restore.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        yield
