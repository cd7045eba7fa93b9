"""A run's folder, which only one run at a time may write."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from neatgym.common.files import require_writable, scratch_files
from neatgym.errors import InputError

CHAMPION = "champion.json"
CHECKPOINT = "checkpoint.zip"
CONFIG = "config.toml"
METRICS = "metrics.csv"
RUN_FILES = (CHECKPOINT, CHAMPION, METRICS, CONFIG)
STUDY = "study.json"  # in a folder of seeds, in place of those
_LOCK = ".lock"
_MAX_NAME = 100


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system lets go of the lock if the process is killed."""
    from filelock import FileLock, Timeout

    path = folder / _LOCK
    if path.is_file() and path.stat().st_size:  # locking would empty it
        raise InputError(f"{path} is not neatgym's, which needs that name. Choose another folder.")
    lock = FileLock(path, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {folder}.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    except NotImplementedError:
        raise InputError(
            f"The file system of {folder} has no locks, so two runs could overwrite each other "
            "there. Choose a folder on another disk."
        ) from None
    try:
        yield
    finally:
        lock.release()


def folder_name(text: str) -> str:
    safe = (letter if letter.isalnum() or letter in "-_." else "-" for letter in text)
    return "".join(safe)[:_MAX_NAME]


def unused_folder(parent: Path, name: str) -> Path:
    """Make and return parent/name, or name-2, name-3 and so on if that exists."""
    stem = folder_name(name)
    parent.mkdir(parents=True, exist_ok=True)
    folder = parent / stem
    for number in itertools.count(2):
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
        folder = parent / f"{stem}-{number}"
    return folder


class RunFolder:
    def __init__(self, path: str | os.PathLike) -> None:
        self.path = Path(path)
        self.champion = self.path / CHAMPION
        self.checkpoint = self.path / CHECKPOINT
        self.config = self.path / CONFIG
        self.metrics = self.path / METRICS
        self._own_stamp: tuple[int, int, int] | None = None

    def require_unused(self) -> None:
        for name in (*RUN_FILES, STUDY):
            if (self.path / name).exists():
                raise InputError(
                    f"{self.path} already holds a {name}, and neatgym never overwrites a run. "
                    f"Choose another folder, or go on with: neatgym resume {self.path}"
                )

    def _checkpoint_stamp(self) -> tuple[int, int, int] | None:
        if not self.checkpoint.exists():
            return None
        status = self.checkpoint.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino

    def claim_checkpoint(self) -> None:
        """Note that the checkpoint, as it is now, is this run's."""
        self._own_stamp = self._checkpoint_stamp()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Lock the folder, and make sure that nothing in it is another's or read-only."""
        with locked(self.path):
            if self._checkpoint_stamp() != self._own_stamp:
                raise InputError(f"Another run has written to {self.path}. Resume it afresh.")
            if self._own_stamp is None:
                self.require_unused()
            for name in RUN_FILES:
                require_writable(self.path / name)
                for leftover in scratch_files(self.path / name):
                    leftover.unlink()
            yield
