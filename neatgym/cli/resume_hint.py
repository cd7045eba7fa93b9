"""The command that resumes a run, as its user would type it."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from neatgym.cli.options import parse_pairs
from neatgym.common.credentials import is_credential

if TYPE_CHECKING:
    from neatgym.environment.record import EnvRecord


def _program() -> list[str]:
    """As it was called, since `neatgym` may not be on the path."""
    called = sys.argv[0]
    if Path(called).parts[-2:] == ("neatgym", "__main__.py"):
        return [sys.orig_argv[0], "-m", "neatgym"]
    on_path = shutil.which("neatgym")
    is_ours = Path(called).stem == "neatgym"
    if not is_ours or (on_path and os.path.realpath(on_path) == os.path.realpath(called)):
        return ["neatgym"]
    return [called]


def resume_command(
    folder: Path, record: "EnvRecord", env: str | None, env_kwargs: list[str], options: list[str]
) -> str:
    """`env` and `env_kwargs` are as the user typed them, and `options` are others to repeat.

    A credential is never printed. Three dots stand where it has to go.
    """
    words = [*_program(), "resume", str(folder)]
    if env is not None and not record.rebuildable:
        words += ["--env", env]
    withheld = record.public().withheld
    for typed in env_kwargs:
        ((name, value),) = parse_pairs([typed]).items()
        if name in withheld:
            words += ["--env-kwarg", f"{name}=..." if is_credential(name, value) else typed]
    words += options
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
