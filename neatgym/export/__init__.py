"""Writes a policy as a file that runs, or can be read, without neatgym."""

import os
from collections.abc import Callable
from pathlib import Path

from neatgym.errors import InputError
from neatgym.export.dot import to_dot
from neatgym.export.onnx import to_onnx
from neatgym.export.python import to_python
from neatgym.policy.neat_policy import NeatPolicy, PolicyLike, as_policy
from neatgym.storage.outputs import replacing_output

_CONVERTERS: dict[str, Callable[[NeatPolicy], str | bytes]] = {
    ".onnx": to_onnx,
    ".py": to_python,
    ".dot": to_dot,
}


def export(policy: PolicyLike, path: str | os.PathLike) -> None:
    """Write a policy, with its input scaling and action decoding, as ONNX, Python or DOT.

    Args:
        policy: A NeatPolicy, a champion file or a run's folder.
        path: The file to write. Its suffix, .onnx, .py or .dot, chooses the format.

    Raises:
        InputError: The suffix is unknown, the policy cannot be read, the format cannot express
            its actions, or the onnx extra is missing. Also if `path` is read-only, a run's own
            file, or source code that neatgym did not write.
        OSError: The file cannot be written.
    """
    convert = _CONVERTERS.get(Path(path).suffix.lower())
    if convert is None:
        raise InputError(f"An export is a .onnx, .py or .dot file, not {Path(path).name!r}.")
    champion = as_policy(policy)
    with replacing_output(path) as scratch:
        content = convert(champion)
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
