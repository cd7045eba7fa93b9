"""Writes a policy or a genome as a file that runs, or can be read, without neatgym."""

import os
from collections.abc import Callable
from pathlib import Path

from neatgym.errors import InputError
from neatgym.export.c import CPrinter
from neatgym.export.description import Description
from neatgym.export.dot import to_dot
from neatgym.export.javascript import JavaScriptPrinter
from neatgym.export.onnx import to_onnx
from neatgym.export.python import PythonPrinter
from neatgym.policy.loading import PolicyOrGenomeLike, as_policy_or_genome
from neatgym.storage.outputs import replacing_output

_CONVERTERS: dict[str, Callable[[Description, Path], str | bytes]] = {
    ".c": lambda network, path: CPrinter(network, path).source(),
    ".h": lambda network, path: CPrinter(network, path).source(),
    ".js": lambda network, _: JavaScriptPrinter(network).source(),
    ".mjs": lambda network, _: JavaScriptPrinter(network).source(),
    ".py": lambda network, _: PythonPrinter(network).source(),
    ".onnx": lambda network, _: to_onnx(network),
    ".dot": lambda network, _: to_dot(network),
}


def export(policy: PolicyOrGenomeLike, path: str | os.PathLike) -> None:
    """Write a policy, with its scaling, memory, masks and action decoding, or a bare genome.

    Args:
        policy: A NeatPolicy, a Genome, a file of either, or a run's folder.
        path: The file to write. Its suffix chooses the format: .c or .h for C, .js or .mjs for
            JavaScript, .py, .onnx or .dot.

    Raises:
        InputError: The suffix is unknown, the policy cannot be read, the format cannot express
            its actions, or the onnx extra is missing. Also if `path` is read-only, a run's own
            file, or source code that neatgym did not write.
        OSError: The file cannot be written.
    """
    target = Path(path)
    convert = _CONVERTERS.get(target.suffix.lower())
    if convert is None:
        raise InputError(
            f"The name of an export ends in one of {', '.join(_CONVERTERS)}, not {target.name!r}."
        )
    network = Description(as_policy_or_genome(policy))
    with replacing_output(path) as scratch:
        content = convert(network, target)
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
