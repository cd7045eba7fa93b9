import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from neatgym import Trainer
from neatgym.cli import app

# Child processes find the toy environments, and nothing opens a window or takes every core.
os.environ["PYTHONPATH"] = str(Path(__file__).parent)
os.environ["OMP_NUM_THREADS"] = "1"
for name in ("DISPLAY", "WAYLAND_DISPLAY"):
    os.environ.pop(name, None)
# A shell's background job ignores Ctrl-C, and a test of that would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Runs a command in this process, and insists on its exit status."""

    def run(*words, status=0):
        result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def python():
    """Runs Python in another process, and insists on its exit status."""

    def run(*words, status=0, **options):
        command = [sys.executable, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def cartpole_run(tmp_path_factory):
    """A finished run's folder. Tests that change it copy it first."""
    folder = tmp_path_factory.mktemp("cartpole")
    Trainer("CartPole-v1", out=folder).train(generations=4, target=None)
    return folder
