"""Evolve networks with NEAT and run them as Gymnasium agents."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

# Names load on first use, so that nothing waits for numba unless it needs it.
_MODULES = {
    "Config": "config",
    "Genome": "evolution.genome",
    "InputError": "errors",
    "NeatPolicy": "policy.neat_policy",
    "Population": "evolution.population",
    "RunError": "errors",
    "Sim": "compiler.sim",
    "Trainer": "training.trainer",
    "check": "training.checking",
    "evaluate": "policy.evaluation",
    "resume_seeds": "training.study",
    "train_seeds": "training.study",
}
__all__ = [
    "Config",
    "Genome",
    "InputError",
    "NeatPolicy",
    "Population",
    "RunError",
    "Sim",
    "Trainer",
    "check",
    "evaluate",
    "resume_seeds",
    "train_seeds",
]

if TYPE_CHECKING:
    from neatgym.compiler.sim import Sim
    from neatgym.config import Config
    from neatgym.errors import InputError, RunError
    from neatgym.evolution.genome import Genome
    from neatgym.evolution.population import Population
    from neatgym.policy.evaluation import evaluate
    from neatgym.policy.neat_policy import NeatPolicy
    from neatgym.training.checking import check
    from neatgym.training.study import resume_seeds, train_seeds
    from neatgym.training.trainer import Trainer


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'neatgym' has no attribute {name!r}")
    return getattr(import_module(f"neatgym.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})


def _is_command_line() -> bool:
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":  # Python is still importing the package that is to be run
        program = sys.orig_argv[-len(sys.argv)]
    return os.path.basename(program) in ("neatgym", "neatgym.exe")


# This registers neatgym's own environments. A command does so when it first needs Gymnasium,
# whose import takes several times as long as all of `neatgym --help`.
if not _is_command_line():
    import_module("neatgym.sims.registry")
