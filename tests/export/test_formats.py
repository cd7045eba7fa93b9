"""What each exported file holds, and what `export` refuses."""

import ast
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple, flatdim
from reference import enabled, random_genome

from neatgym import InputError, NeatPolicy
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.export import export

UNIT = Box(-1, 1, (1,))


def make_policy(observation_space=UNIT, action_space=UNIT, shift=None):
    genome = random_genome(flatdim(observation_space), flatdim(action_space), 3, seed=0)
    preprocessor = Preprocessor(observation_space, action_space, shift)
    return NeatPolicy(genome, preprocessor, EnvRecord(id="Toy"))


def test_the_python_export_imports_only_math(cli):
    make_policy().save("champion.json")
    cli("export", "champion.json", "--out", "policy.py")
    nodes = ast.walk(ast.parse(Path("policy.py").read_text()))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports == ["import math"]


def test_onnx_ports_have_distinct_names():
    space = Dict([("a.b", UNIT), ("a", Dict(b=UNIT)), ("a.b#2", UNIT), (1, UNIT), ("1", UNIT)])
    export(make_policy(space, space), "policy.onnx")
    session = onnxruntime.InferenceSession("policy.onnx")
    keys = ["a.b", "a.b#3", "a.b#2", "1", "1#2"]
    assert [port.name for port in session.get_inputs()] == [f"observation.{key}" for key in keys]
    assert [port.name for port in session.get_outputs()] == [f"action.{key}" for key in keys]


def test_only_an_onnx_input_with_a_large_offset_is_float64():
    wide = Box(0, 2e9, (1,), np.float64)
    policy = make_policy(Tuple([wide, wide, Discrete(2)]), shift=[5, 1.7e9, 0, 0])
    export(policy, "policy.onnx")
    types = [port.type for port in onnxruntime.InferenceSession("policy.onnx").get_inputs()]
    assert types == ["tensor(float)", "tensor(double)", "tensor(int64)"]


def test_a_dot_graph_holds_the_weights_and_the_whole_shift():
    policy = make_policy(Box(0, 2e9, (1,), np.float64), shift=1_700_000_123.25)
    export(policy, "policy.dot")
    text = Path("policy.dot").read_text()
    edges = re.findall(r'n(\d+) -> n(\d+) \[label="(.*?)"', text)
    weights = {(int(source), int(target)): float(weight) for source, target, weight in edges}
    assert weights == pytest.approx(enabled(policy.genome))
    assert "shift 1700000123.25," in text


@pytest.mark.parametrize(
    "part", [Box(0, 1, (0, 3)), MultiDiscrete(3)], ids=["empty rows", "scalar choices"]
)
def test_actions_that_lists_cannot_express_need_onnx(part):
    policy = make_policy(action_space=Tuple([UNIT, part]))
    with pytest.raises(InputError, match="only a NumPy array"):
        export(policy, "policy.py")
    assert not list(Path().iterdir())
    export(policy, "policy.onnx")
    session = onnxruntime.InferenceSession("policy.onnx")
    actions = session.run(None, {"observation": np.float32([[0.5]])})
    assert part.contains(actions[1][0, ...])


@pytest.mark.skipif(np.dtype(np.longdouble).itemsize == 8, reason="longdouble is float64 here")
def test_onnx_refuses_a_type_that_it_lacks():
    with pytest.raises(InputError, match="ONNX has no type"):
        export(make_policy(action_space=Box(0, 1, (1,), np.longdouble)), "policy.onnx")


def test_an_unknown_suffix_is_refused():
    with pytest.raises(InputError, match=r"\.onnx, \.py or \.dot"):
        export(make_policy(), "policy.txt")


@pytest.mark.parametrize("name", ["policy.py", "policy.dot", "policy.onnx"])
def test_an_earlier_export_is_replaced_unless_it_is_read_only(name):
    path = Path(name)
    export(make_policy(), path)
    first = path.read_bytes()
    export(make_policy(shift=0.5), path)
    assert path.read_bytes() != first
    path.chmod(0o400)
    with pytest.raises(InputError, match="read-only"):
        export(make_policy(), path)


@pytest.mark.parametrize("name", ["maze.py", "maze.dot"])
def test_a_users_source_is_not_replaced(name):
    Path(name).write_text("# mine\n")
    with pytest.raises(InputError, match="did not write"):
        export(make_policy(), name)
    assert Path(name).read_text() == "# mine\n"
