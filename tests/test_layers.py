"""Imports point one way."""

import ast
from pathlib import Path

import pytest

import neatgym

ROOT = Path(neatgym.__file__).parent
# From the bottom up. A module may import from its own package, and from those before it.
ORDER = """errors common config native network compiler physics sims environment storage evolution
rollout policy training pruning catalog export importing viz baselines cli __main__
__init__""".split()
FORBIDDEN = {
    "common": {"gymnasium", "numba"},
    "native": {"gymnasium"},
    "network": {"gymnasium"},
    "evolution": {"gymnasium", "environment", "compiler", "physics", "sims"},
    "rollout": {"evolution"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("name", ORDER)
def test_a_layer_imports_only_from_below(name):
    paths = [*ROOT.glob(f"{name}.py"), *ROOT.glob(f"{name}/**/*.py")]
    found = {module for path in paths for module in imports(path)}
    own = {module.split(".")[1] for module in found if module.startswith("neatgym.")}
    outside = {module.split(".")[0] for module in found}
    assert paths
    assert own <= set(ORDER[: ORDER.index(name) + 1])
    assert not (own | outside) & FORBIDDEN.get(name, set())
    assert name == "baselines" or not outside & {"torch", "stable_baselines3"}


def test_every_module_has_a_layer():
    layers = {path.relative_to(ROOT).parts[0].removesuffix(".py") for path in ROOT.rglob("*.py")}
    assert layers == set(ORDER)
