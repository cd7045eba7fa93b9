"""Evolve feed-forward networks with NEAT and run them as Gymnasium agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from neatgym.sims.registry import register_with_gymnasium

__version__ = "0.2.0"

# Names load on first use, so that `neatgym --help` does not wait for numba.
_HOMES = {
    "Config": "config",
    "Genome": "evolution.genome",
    "InputError": "errors",
    "NeatPolicy": "policy.neat_policy",
    "Population": "evolution.population",
    "RunError": "errors",
    "Sim": "compiler.sim",
    "Trainer": "training.trainer",
    "evaluate": "policy.evaluation",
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
    "evaluate",
]

if TYPE_CHECKING:
    from neatgym.compiler.sim import Sim
    from neatgym.config import Config
    from neatgym.errors import InputError, RunError
    from neatgym.evolution.genome import Genome
    from neatgym.evolution.population import Population
    from neatgym.policy.evaluation import evaluate
    from neatgym.policy.neat_policy import NeatPolicy
    from neatgym.training.trainer import Trainer


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neatgym' has no attribute {name!r}")
    return getattr(import_module(f"neatgym.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


register_with_gymnasium()
