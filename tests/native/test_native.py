"""The maths of lane loops, and their machine code."""

import math
import platform
import re
from dataclasses import replace

import numpy as np
import pytest
from gymnasium.spaces import Discrete

from neatgym.compiler.sim import BuiltinSim, box
from neatgym.sims import acrobot, cartpole, double_pole, lander, mountain_car, multi_pendulum


def test_the_stand_ins_agree_with_libm():
    def observe(state, params):
        x = state[0]
        return math.sin(x), np.cos(x), math.exp(x / 8), math.log(abs(x)), math.tanh(x), x % 3

    sim = BuiltinSim(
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
    # Only code that was compiled just now can show its assembly.
    monkeypatch.setattr("neatgym.native.cache.cache_folder", lambda: None)
    uncached = replace(module.SIM, id=f"Uncached{module.SIM.id}")
    assembly = uncached.compile()._library.get_asm_str()
    kinds = re.findall(r"\bv?(?:add|sub|mul|div|fn?madd\d+)([sp][sd])\b", assembly)
    assert kinds.count("ps") > 20
    assert kinds.count("ps") > 0.95 * len(kinds)
