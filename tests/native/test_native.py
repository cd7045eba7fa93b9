"""The maths of lane loops, their machine code, and the cache."""

import math
import os
import platform
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Discrete

import neatgym
from neatgym import Sim
from neatgym.compiler.sim import box
from neatgym.sims import acrobot, cartpole, double_pole, lander, mountain_car, multi_pendulum


def test_the_stand_ins_agree_with_libm():
    def observe(state, params):
        x = state[0]
        return math.sin(x), np.cos(x), math.exp(x / 8), math.log(abs(x)), math.tanh(x), x % 3

    sim = Sim(
        "Maths",
        lambda r, p: (1.0,),
        observe,
        lambda s, a, r, p: (s, 0, False),
        1,
        box([1] * 6),
        Discrete(1),
    )
    env = sim()
    for x in np.random.default_rng(0).uniform(-400, 400, 3000).astype(np.float32).tolist():
        env.state[0] = x
        np.testing.assert_allclose(env.step(0)[0], observe((x,), None), rtol=2e-6, atol=2e-6)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 assembly")
@pytest.mark.parametrize(
    "module", [cartpole, mountain_car, acrobot, lander, double_pole, multi_pendulum]
)
def test_lane_loops_are_vectorised_in_float32(module, monkeypatch):
    from numba.core.caching import NullCache

    monkeypatch.setattr("neatgym.native.jit._cache_for", lambda *_: NullCache())
    monkeypatch.setattr("neatgym.compiler.fusion._FUSED", {})
    assembly = module.SIM.compile()._library.get_asm_str()
    kinds = re.findall(r"\bv?(?:add|sub|mul|div|fn?madd\d+)([sp][sd])\b", assembly)
    assert kinds.count("ps") > 20
    assert kinds.count("ps") > 0.95 * len(kinds)


PROBE = """
from neatgym import Genome
nodes = [{"id": 0, "kind": "input"}, {"id": 1, "kind": "output", "activation": "leaky_relu"}]
connection = {"source": 0, "target": 1, "weight": 1}
print(Genome.from_dict({"nodes": nodes, "connections": [connection]}).activate([-100.0])[0])
"""


def test_an_edit_to_a_callee_reaches_its_cached_callers(python):
    shutil.copytree(Path(neatgym.__file__).parent, "neatgym")
    assert float(python("-c", PROBE).stdout) == pytest.approx(-1)
    source = Path("neatgym/network/activations.py")
    source.write_text(source.read_text().replace("LEAK = 0.01", "LEAK = 0.125"))
    assert float(python("-c", PROBE).stdout) == pytest.approx(-12.5)


def test_it_compiles_where_no_cache_can_be_written(python):
    shutil.copytree(
        Path(neatgym.__file__).parent, "neatgym", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in [Path("neatgym"), *Path("neatgym").glob("*/")]:
        (folder / "__pycache__").touch()  # a file in the way stops even root
    blocked = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), os.devnull)
    assert float(python("-c", PROBE, env=os.environ | blocked).stdout) == pytest.approx(-1)
    assert not list(Path().rglob("*.nbi"))
