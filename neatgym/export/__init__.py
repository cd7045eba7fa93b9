"""A champion in forms that need no neatgym."""

import os
from pathlib import Path

from neatgym.common.files import replacing
from neatgym.errors import InputError
from neatgym.export.dot import to_dot
from neatgym.export.onnx import to_onnx
from neatgym.export.python import to_python
from neatgym.policy.neat_policy import PolicyLike, as_policy

_WRITERS = {".onnx": to_onnx, ".py": to_python, ".dot": to_dot}


def export(policy: PolicyLike, path: str | os.PathLike) -> None:
    """Write ONNX, Python or DOT, by the file's ending. Scaling and decoding are included."""
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"An export is a .onnx, .py or .dot file, not {Path(path).name!r}.")
    content = writer(as_policy(policy))
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)  # type: ignore[arg-type]
