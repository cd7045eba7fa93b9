"""Small random environments give the same episodes compiled as in Python."""

import importlib
from pathlib import Path

import pytest
import random_environments
from agreement import agree_env


@pytest.mark.parametrize("seed", [*range(7), 47])
def test_a_random_environment_agrees(seed, monkeypatch):
    Path(f"generated{seed}.py").write_text(random_environments.source(seed))
    monkeypatch.syspath_prepend(Path.cwd())
    agree_env(importlib.import_module(f"generated{seed}").Generated)
