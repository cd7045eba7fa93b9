"""Reading files within a size limit, and replacing them whole or not at all."""

import contextlib
import os
import re
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from neatgym.errors import InputError

# On Windows, a file cannot be replaced while a reader or a virus scanner has it open.
_REPLACE_DELAYS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)  # seconds
_TOKEN_DIGITS = 12  # in the name of a scratch file
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]|\x1f\x8b")  # neat-python gzips its checkpoints
_PICKLE_ADVICE = (
    "is a pickle or a gzipped file, such as a checkpoint. neatgym never opens a pickle, because "
    "that can run any code. If it is from neat-python, load it there, write the network with "
    "neat.export.export_network_json, and give that file to `neatgym import`."
)


def read_text(path: str | os.PathLike, limit: int) -> str:
    """The UTF-8 text of a file of at most `limit` bytes."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = "" if os.path.getsize(path) > limit else file.read(limit + 1)
            if file.read(1):
                raise InputError(f"{path} is larger than the limit of {limit // 10**6} MB.")
            return text
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        if _PICKLE_START.match(error.object):
            raise InputError(f"{path} {_PICKLE_ADVICE}") from None
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@contextlib.contextmanager
def errors_naming(path: str | os.PathLike) -> Iterator[None]:
    """Put the file's name into an OSError. A failed write, as on a full disk, has none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def require_writable(path: str | os.PathLike) -> None:
    """Refuse a read-only file or a device. A rename would replace either without complaint."""
    if not os.path.exists(path):
        return
    mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode):
        raise InputError(f"{path} is not an ordinary file. Name a file to write.")
    if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise InputError(f"{path} is read-only, so neatgym does not replace it.")


def scratch_files(path: Path) -> Iterator[Path]:
    """What `replacing(path)` has left behind in processes that were killed."""
    return path.parent.glob(f".{path.stem}.{'[0-9a-f]' * _TOKEN_DIGITS}.partial{path.suffix}")


@contextlib.contextmanager
def replacing(path: str | os.PathLike) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` once the block has written it.

    For a path that a user chose, use `neatgym.storage.outputs.replacing_output`.
    """
    require_writable(path)
    target = Path(os.path.realpath(path))
    token = secrets.token_hex(_TOKEN_DIGITS // 2)
    scratch = target.with_name(f".{target.stem}.{token}.partial{target.suffix}")
    try:
        with errors_naming(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            with open(scratch, "r+b") as file:
                os.fsync(file.fileno())
            with contextlib.suppress(OSError):  # the file may be new, or the disk have no modes
                shutil.copymode(target, scratch)
            _replace(scratch, target)
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def _replace(scratch: Path, target: Path) -> None:
    for delay in _REPLACE_DELAYS:
        try:
            os.replace(scratch, target)
            return
        except PermissionError:
            time.sleep(delay)
    os.replace(scratch, target)


def write_text(path: str | os.PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
