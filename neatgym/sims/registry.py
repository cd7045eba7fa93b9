"""Registers neatgym's own environments as soon as Gymnasium is loaded, and no sooner.

Importing Gymnasium takes longer than all the rest of `neatgym --help`, so `import neatgym`
leaves it alone. Either order of the two imports gives the same registry.
"""

import sys
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# id: (module under neatgym.sims, step limit, reward threshold)
OWN_ENVS = {
    "neatgym/DoublePole-v0": ("double_pole", 100_000, 100_000.0),
    "neatgym/MultiPendulum-v0": ("multi_pendulum", 200, -800.0),
}
# The registry as neatgym first found it. An id that is added or replaced later is the user's.
STANDARD_SPECS: dict[str, Any] = {}


def _register(gymnasium: ModuleType) -> None:
    for env_id, (module, limit, threshold) in OWN_ENVS.items():
        entry_point = f"neatgym.sims.{module}:SIM"
        gymnasium.register(env_id, entry_point, threshold, max_episode_steps=limit)
    STANDARD_SPECS.update(gymnasium.registry)


class _AfterGymnasium(MetaPathFinder):
    searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "gymnasium" or self.searching:
            return None
        self.searching = True
        try:
            spec: Any = find_spec(name)
        finally:
            self.searching = False
        load = spec.loader.exec_module

        def load_and_register(module: ModuleType) -> None:
            load(module)
            _register(module)

        spec.loader.exec_module = load_and_register
        return spec


def register_with_gymnasium() -> None:
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _AfterGymnasium())
