"""What each exported file holds, and what `export` refuses."""

import ast
import json
import re
import runpy
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from exports import RUNNERS, WARNINGS, run
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple, flatdim
from reference import build, enabled, random_genome, with_memory

from neatgym import InputError, NeatPolicy
from neatgym.environment.preprocessor import Preprocessor
from neatgym.environment.record import EnvRecord
from neatgym.export import export

UNIT = Box(-1, 1, (1,))
AWKWARD_NAMES = [
    *[
        "*/ oops /*",
        "what??/",
        "ends in \\",
        "two\nlines",
        "a\u2028b",
        "</script><!--",
        '"""\'',
        "é",
    ],
    *["if", "int", "tanh", "y1", "x1", "h1", "memory", "NAN", "a b", "a_b", "$x", "\u202e", "1"],
]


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
    with pytest.raises(InputError, match=r"\.c, .*\.js, .*\.onnx, \.dot, not 'policy.txt'"):
        export(make_policy(), "policy.txt")


@pytest.mark.parametrize("name", ["a.py", "a.dot", "a.onnx", "a.c", "a.h", "a.js"])
def test_an_earlier_export_is_replaced_unless_it_is_read_only(name):
    path = Path(name)
    export(make_policy(), path)
    first = path.read_bytes()
    export(make_policy(shift=0.5), path)
    assert path.read_bytes() != first
    path.chmod(0o400)
    with pytest.raises(InputError, match="read-only"):
        export(make_policy(), path)


@pytest.mark.parametrize("name", ["maze.py", "maze.dot", "maze.c", "maze.js"])
def test_a_users_source_is_not_replaced(name):
    Path(name).write_text("# mine\n")
    with pytest.raises(InputError, match="did not write"):
        export(make_policy(), name)
    assert Path(name).read_text() == "# mine\n"


def test_an_export_of_an_earlier_release_is_replaced():
    Path("policy.py").write_text('"""A policy evolved by neatgym."""\n')
    export(make_policy(), "policy.py")


@pytest.mark.parametrize("runner", RUNNERS)
def test_names_stay_text(runner):
    size = len(AWKWARD_NAMES)
    regions = dict(zip(range(2 * size), 2 * AWKWARD_NAMES))
    connections = {(n, size + n): n + 1.0 for n in range(size)}
    genome = build(size, size, connections, regions=regions)
    genome = genome.named(AWKWARD_NAMES, [f"to{name}" for name in AWKWARD_NAMES])
    assert runner(genome, [np.ones(size)])[0].tolist() == [list(range(1, size + 1))]
    (path,) = Path().glob("policy.*")
    if path.suffix == ".onnx":
        metadata = onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map
        assert json.loads(metadata["input_names"])[-5:-3] == ["a b", "a_b"]
    else:
        text = path.read_text(encoding="utf-8")
        assert all(
            part in text for part in ("x_if", "x_tanh", "y_toint", "x_a_b", "a b", "é", "$x")
        )
        assert path.suffix == ".py" or "</script" not in text


def test_the_environment_and_the_keys_of_a_dict_stay_text():
    name = "".join(AWKWARD_NAMES)
    space = Dict([(name, UNIT), ("__proto__", UNIT)])
    policy = make_policy(space, space)
    policy.env = EnvRecord(id=name)
    export(policy, "what??).c")
    run("gcc", "-std=c99", *WARNINGS, "-c", "what??).c")
    export(policy, "policy.js")
    assert "</script" not in Path("policy.js").read_text()
    Path("package.json").write_text('{"type": "module"}')
    observation = json.dumps(json.dumps({key: [0.5] for key in space}))
    script = f"""import {{ ENVIRONMENT, predict }} from "./policy.js";
        const action = predict(JSON.parse({observation}));
        console.log(JSON.stringify([ENVIRONMENT, ...Object.keys(action)]))"""
    assert json.loads(run("node", "--input-type=module", "-e", script).stdout) == [name, *space]


def masked_with_memory():
    genome = with_memory(random_genome(2, 3, 3, seed=0), 2, seed=0)
    preprocessor = Preprocessor(Box(-1, 1, (2,)), Discrete(3), masked=True)
    return NeatPolicy(genome, preprocessor, EnvRecord(id="Toy"))


@pytest.mark.parametrize(
    "arguments",
    ["[0, 0]", "[0, 0], MEMORY", "[0, 0], [1, 1, 1], MEMORY", "[0], MEMORY, [1, 1, 1]"],
)
def test_a_call_that_lacks_something_fails(arguments):
    export(masked_with_memory(), "policy.py")
    with pytest.raises((TypeError, ValueError, IndexError)):
        eval(f"predict({arguments.replace('MEMORY', 'new_memory()')})", runpy.run_path("policy.py"))
    export(masked_with_memory(), "policy.mjs")
    with open("policy.mjs", "a") as file:
        file.write(f"predict({arguments.replace('MEMORY', 'newMemory()')});")
    assert re.search(
        "TypeError: The .*(needs|expected)", run("node", "policy.mjs", status=1).stderr
    )


@pytest.mark.parametrize("source", [masked_with_memory(), make_policy(), build(2, 1, {(0, 2): 1})])
def test_the_top_comment_of_a_c_file_is_a_program(source):
    export(source, "agent.c")
    text = Path("agent.c").read_text()
    include, *statements = re.findall(r"^ \*     (.+)", text, re.MULTILINE)
    Path("main.c").write_text("\n".join([include, "int main(void) {", *statements, "}"]))
    run("gcc", "-std=c99", "main.c", "-o", "main", "-lm")
    run("./main")
    assert re.findall("^#include.*", text, re.MULTILINE) == ["#include <math.h>"]


def test_a_dot_graph_marks_memory_and_masks():
    export(masked_with_memory(), "policy.dot")
    drawn = run("dot", "-Tsvg", "policy.dot").stdout
    assert drawn.count("stroke-dasharray") == 2
    assert "masked actions" in drawn
