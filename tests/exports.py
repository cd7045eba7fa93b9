"""Runs each kind of export on one episode, as its users would.

A runner gives, for each simple part of the action space, an array with a row for each step.
"""

import ctypes
import json
import re
import runpy
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from gymnasium.spaces import Box, Dict, Tuple

from neatgym import Genome
from neatgym.environment.spaces import leaves
from neatgym.export import export

WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror", "-pedantic"]
C_SIGNATURE = re.compile(r"^(\w[\w ]*) policy_predict\((.*?)\)", re.M | re.S)
C_TYPES = {
    "unsigned char": ctypes.c_ubyte,
    "int": ctypes.c_int,
    "long long": ctypes.c_longlong,
    "unsigned long long": ctypes.c_ulonglong,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "long double": ctypes.c_longdouble,
    "void": None,
}
ONNX_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(int64)": np.int64}
NODE_SCRIPT = """
import * as policy from "./policy.mjs";
const memory = policy.newMemory ? [policy.newMemory()] : [];
const actions = STEPS.map(([seen, ...mask]) => policy.predict(seen, ...memory, ...mask));
const text = (_, x) => (typeof x === "number" && !Number.isFinite(x) ? String(x) : x);
console.log(JSON.stringify(actions, text));
"""


def run(program, *arguments, status=0):
    assert shutil.which(program), f"{program} is not installed"
    done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


def spaces_of(policy):
    if isinstance(policy, Genome):
        return [Box(-np.inf, np.inf, (size,)) for size in (policy.n_inputs, policy.n_outputs)]
    return policy.observation_space, policy.action_space


def part(value, path):
    for key in path:
        value = value[key]
    return value


def stacked(space, values):
    return [
        np.array([part(value, path) for value in values], leaf.dtype)
        for path, leaf in leaves(space)
    ]


def unflattened(space, rows):
    """From a flat list of numbers for each step. They keep their type, to show if it is wrong."""
    table = np.array(rows, object)
    sizes = [int(np.prod(leaf.shape)) for _, leaf in leaves(space)]
    assert table.shape == (len(rows), sum(sizes))
    blocks = np.split(table, np.cumsum(sizes)[:-1], axis=1)
    return [
        block.reshape(len(rows), *leaf.shape) for block, (_, leaf) in zip(blocks, leaves(space))
    ]


def with_masks(observations, masks):
    return zip(observations) if masks is None else zip(observations, masks)


def python_actions(policy, observations, masks=None):
    export(policy, "policy.py")
    module = runpy.run_path("policy.py")
    memory = [module["new_memory"]()] if "new_memory" in module else []
    steps = with_masks(observations, masks)
    actions = [module["predict"](observation, *memory, *mask) for observation, *mask in steps]
    _, action_space = spaces_of(policy)
    assert isinstance(policy, Genome) or all(map(action_space.contains, actions))
    return stacked(action_space, actions)


def onnx_actions(policy, observations, masks=None):
    export(policy, "policy.onnx")
    onnx.checker.check_model("policy.onnx", full_check=True)
    session = onnxruntime.InferenceSession("policy.onnx")
    observation_space, action_space = spaces_of(policy)
    ports = {port.name: port for port in session.get_inputs()}
    feed = {
        port.name: batch.astype(ONNX_TYPES[port.type])
        for port, batch in zip(ports.values(), stacked(observation_space, observations))
    }
    if masks is not None:
        feed["mask"] = np.array(masks, bool)
    if "memory" in ports:
        memory = np.zeros((1, ports["memory"].shape[1]), np.float32)
        steps = []
        for step in range(len(observations)):
            row = {name: batch[step : step + 1] for name, batch in feed.items()}
            *action, memory = session.run(None, row | {"memory": memory})
            steps.append(action)
        results = [np.concatenate(batches) for batches in zip(*steps)]
    else:
        results = session.run(None, feed)
    for (_, leaf), batch in zip(leaves(action_space), results, strict=True):
        assert batch.dtype == leaf.dtype
        for row in range(len(batch)):
            assert isinstance(policy, Genome) or leaf.contains(batch[row, ...]), batch[row]
    return results


def c_actions(policy, observations, masks=None):
    export(policy, "policy.c")
    library = Path(tempfile.mkdtemp(dir=".")).resolve() / "policy.so"  # a name loads only once
    run("gcc", "-std=c99", *WARNINGS, "-shared", "-fPIC", "policy.c", "-o", library, "-lm")
    source = Path("policy.c").read_text()
    returned, parameters = C_SIGNATURE.search(source).groups()
    sizes = dict(re.findall(r"^#define (\w+) (\d+)$", source, re.M))
    arrays = {
        name: (C_TYPES[kind] * int(sizes[size]))()
        for kind, name, size in re.findall(r"(?:const )?(\w[\w ]*) (\w+)\[(\w+)\]", parameters)
    }
    predict = ctypes.CDLL(str(library)).policy_predict
    predict.restype = C_TYPES[returned]
    observation_space, action_space = spaces_of(policy)
    first, *_, last = *arrays.values(), *arrays.values()
    rows = []
    for observation, *mask in with_masks(observations, masks):
        parts = [np.ravel(part(observation, path)) for path, _ in leaves(observation_space)]
        first[:] = np.concatenate(parts, dtype=float).tolist()
        if mask:
            arrays["mask"][:] = list(map(int, mask[0]))
        action = predict(*arrays.values())
        rows.append(last[:] if action is None else [action])
    return unflattened(action_space, rows)


def javascript_keys(space):
    """As the manual says: a key is text, and the second of two equal texts ends in #2."""
    texts = [",".join(map(str, key)) if isinstance(key, tuple) else format(key) for key in space]
    return [text + "#2" * (text in texts[:index]) for index, text in enumerate(texts)]


def to_javascript(space, value):
    if isinstance(space, Dict):
        keys = zip(javascript_keys(space), space)
        return {text: to_javascript(space[key], value[key]) for text, key in keys}
    if isinstance(space, Tuple):
        return [to_javascript(*pair) for pair in zip(space, value)]
    return np.asarray(value).tolist()


def from_javascript(space, value):
    """The numbers of an action, in order."""
    if isinstance(space, Dict):
        assert sorted(value) == sorted(javascript_keys(space))
        parts = zip(space.values(), [value[text] for text in javascript_keys(space)])
    elif isinstance(space, Tuple):
        parts = zip(space, value, strict=True)
    else:
        assert np.shape(value) == space.shape
        return np.array(value, float).ravel().tolist()
    return [number for pair in parts for number in from_javascript(*pair)]


def javascript_actions(policy, observations, masks=None):
    export(policy, "policy.mjs")
    observation_space, action_space = spaces_of(policy)
    steps = [
        [to_javascript(observation_space, observation), *np.array(mask).tolist()]
        for observation, *mask in with_masks(observations, masks)
    ]
    Path("play.mjs").write_text(NODE_SCRIPT.replace("STEPS", json.dumps(steps)))
    actions = json.loads(run("node", "play.mjs").stdout)
    return unflattened(action_space, [from_javascript(action_space, item) for item in actions])


RUNNERS = [python_actions, onnx_actions, c_actions, javascript_actions]
