"""The disk cache: when it is used, where it lies, and what it deletes."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import neatgym

# A kernel in the copy of the package. It reads a constant from a file in a new, nested folder.
KERNEL = """
from neatgym.native.jit import kernel
from neatgym.new.nested.constants import ANSWER

@kernel
def answer():
    return ANSWER
"""
CONSTANTS = Path("neatgym/new/nested/constants.py")
PROBE = "from neatgym.probe import answer; print(answer(), len(answer.stats.cache_hits))"
USER_SIM = """
from gymnasium.spaces import Box, Discrete
from neatgym import Sim

def reset(rng, params):
    return (0.0,)

def observe(state, params):
    return state

def step(state, action, rng, params):
    return state, 0.0, False

Sim("Still", reset, observe, step, 1, Box(-1, 1, (1,)), Discrete(2)).compile()
"""


@pytest.fixture
def environ():
    """Copies the package to the working folder, and gives variables that put the home there."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(neatgym.__file__).parent, "neatgym", ignore=ignored)
    Path("neatgym/probe.py").write_text(KERNEL)
    CONSTANTS.parent.mkdir(parents=True)
    CONSTANTS.write_text("ANSWER = 1")
    home = str(Path("home").absolute())
    return os.environ | {
        "HOME": home,
        "LOCALAPPDATA": home,
        "XDG_CACHE_HOME": "",
        "NUMBA_CACHE_DIR": "",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


@pytest.fixture
def probe(python, environ):
    """Runs the kernel in a new process. Gives its answer, and whether it came from the cache."""

    def run(**changes):
        answer, hits = python("-c", PROBE, env=environ | changes).stdout.split()
        return int(answer), "cached" if int(hits) else "compiled"

    return run


def cache_files():
    return set(Path().rglob("*.nb[ic]"))


def top_folders(paths):
    return {path.parts[0] for path in paths}


def test_an_edit_in_a_nested_folder_reaches_a_cached_kernel(probe):
    assert probe() == (1, "compiled")
    assert probe() == (1, "cached")
    CONSTANTS.write_text("ANSWER = 2")
    assert probe() == (2, "compiled")


def test_nothing_is_cached_in_the_package_or_beside_a_users_source(probe, python, environ):
    Path("still.py").write_text(USER_SIM)
    python("still.py", env=environ)
    probe()
    names = " ".join(path.name for path in cache_files())
    assert "Still" in names and "answer" in names
    assert top_folders(cache_files()) == {"home"}
    assert not list(Path().rglob("__pycache__"))


def test_numba_cache_dir_comes_first(probe):
    probe(NUMBA_CACHE_DIR="chosen")
    assert top_folders(cache_files()) == {"chosen"}


@pytest.mark.skipif(sys.platform == "win32", reason="a path under NUL is not blocked")
def test_it_compiles_where_no_cache_can_be_written(probe):
    assert probe(HOME=os.devnull, NUMBA_CACHE_DIR=os.devnull) == (1, "compiled")
    assert not cache_files()


def test_only_a_kernels_own_outdated_files_are_deleted(probe):
    probe()
    outdated = cache_files()
    (index,) = (path for path in outdated if path.suffix == ".nbi")
    prefix, _, _ = index.name.rpartition("-")
    names = [f"{index.name}.bak", f"{prefix}-notes.nbi", f"other.{index.name}"]
    foreign = [index.with_name(name) for name in names]
    for path in foreign:
        path.touch()
    CONSTANTS.write_text("ANSWER = 2")
    probe()
    assert not any(path.exists() for path in outdated)
    assert all(path.exists() for path in foreign)


def test_a_damaged_cache_file_is_replaced(probe):
    probe()
    for path in cache_files():
        path.write_bytes(b"damaged")
    assert probe() == (1, "compiled")
    assert probe() == (1, "cached")


def test_a_sim_that_prints_runs_in_the_process_that_compiles_it(python, environ):
    printing = USER_SIM.replace("    return state, 0.0", "    print(7)\n    return state, 0.0")
    program = printing.replace('Sim("', 'env = BuiltinSim("').replace(".compile()", "()")
    imports = "from neatgym.compiler.sim import BuiltinSim"
    assert "7" in python("-c", f"{imports}{program}env.step(0)", env=environ).stdout


def test_a_kernel_is_compiled_in_the_background_only_while_the_cache_lacks_it(python, environ):
    Path("neatgym/probe.py").write_text(KERNEL + "\ndef warm_up():\n    answer()\n")
    program = """
import psutil
from neatgym.native.background import BackgroundCompile
from neatgym.probe import answer, warm_up
background = BackgroundCompile(answer, warm_up)
background.start()
started = len(psutil.Process().children())
background.wait()
print(started, answer(), len(answer.stats.cache_hits), len(psutil.Process().children()))
"""
    assert python("-c", program, env=environ).stdout == "1 1 1 0\n"
    assert python("-c", program, env=environ).stdout == "0 1 1 0\n"
