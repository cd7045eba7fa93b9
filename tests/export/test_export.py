import ast
import copy
import runpy
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array
from reference import build, random_genome
from toys import Echo, all_spaces

from neatgym import NeatPolicy
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.environment.spaces import leaves
from neatgym.export import export


def scaled_policy(seen, acted, genome):
    rng, n = np.random.default_rng(0), spaces.flatdim(seen)
    return NeatPolicy(
        genome,
        Preprocessor(seen, acted, rng.normal(size=n), rng.uniform(0.2, 2, n)),
        EnvRecord(id="Toy"),
    )


def parts(space, value):
    found = []
    for path, _ in leaves(space):
        found.append(value)
        for key in path:
            found[-1] = found[-1][key]
    return found


def disagreement(policy, count):
    """The share of observations on which each export differs from the policy."""
    seen, acted = policy.observation_space, policy.action_space
    seen.seed(0)
    samples = [seen.sample() for _ in range(count)]
    batch = concatenate(seen, samples, create_empty_array(seen, count))
    for name in ("policy.py", "policy.onnx"):
        export(policy, name)
    predict, session = (
        runpy.run_path("policy.py")["predict"],
        onnxruntime.InferenceSession("policy.onnx"),
    )
    onnx.checker.check_model("policy.onnx", full_check=True)
    feed = {
        port.name: part.astype(np.int64 if "int" in port.type else np.float32)
        for port, part in zip(session.get_inputs(), parts(seen, batch))
    }
    from_python = [np.array(column) for column in zip(*(parts(acted, predict(s)) for s in samples))]
    shares = []
    for found in (from_python, session.run(None, feed)):
        wrong = np.zeros(count, bool)
        for theirs, ours in zip(found, parts(acted, policy.predict(batch)[0]), strict=True):
            assert theirs.shape == ours.shape
            wrong |= ~np.isclose(theirs, ours, 1e-3, 1e-3).reshape(count, -1).all(axis=1)
        shares.append(wrong.mean())
    return max(shares)


@pytest.mark.parametrize("acted", [spaces.Discrete(4), spaces.Box(-2, 5, (4,))])
def test_exports_of_a_large_network_give_its_actions(acted):
    policy = scaled_policy(spaces.Box(-3, 3, (12,)), acted, random_genome(12, 4, 120, seed=1))
    assert len({node.activation for node in policy.genome.nodes}) == 8
    assert disagreement(policy, 10_000) <= 0.0005  # near-ties, and sums next to a step's edge


@pytest.mark.parametrize("space", all_spaces(), ids=str)
def test_exports_cover_every_space(space):
    n = spaces.flatdim(space)
    assert (
        disagreement(
            scaled_policy(space, copy.deepcopy(space), random_genome(n, n, 8, seed=0)), 200
        )
        <= 0.005
    )


def test_very_wide_and_unfed_nodes():
    genome = build(4000, 2, {(n, 4000): 0.001 * (-1) ** n for n in range(4000)})
    policy = NeatPolicy.from_genome(
        genome, Echo(spaces.Box(-1, 1, (4000,)), spaces.Box(-1, 1, (2,)))
    )
    assert disagreement(policy, 20) == 0


def test_the_python_export_imports_only_math(cli, cartpole_run):
    cli("export", cartpole_run, "--out", "policy.py")
    tree = ast.parse(Path("policy.py").read_text())
    assert [
        ast.unparse(n) for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom)
    ] == ["import math"]
    assert (
        ".onnx, .py or .dot" in cli("export", cartpole_run, "--out", "policy.txt", status=2).stderr
    )
