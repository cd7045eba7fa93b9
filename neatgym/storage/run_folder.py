"""A run's folder, which only one run at a time may write."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from neatgym.errors import InputError

CHAMPION, CONFIG = "champion.json", "config.toml"
METRICS, CHECKPOINT = "metrics.csv", "checkpoint.zip"
RUN_FILES = (CHECKPOINT, CHAMPION, METRICS, CONFIG)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system lets go of the lock if the process is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {folder}.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def folder_name(text: str) -> str:
    return "".join(letter if letter.isalnum() or letter in "-_." else "-" for letter in text)[:100]


def unused_folder(parent: Path, name: str) -> Path:
    """Make and return parent/name, or name-2, name-3 and so on if that exists."""
    stem = folder_name(name)
    parent.mkdir(parents=True, exist_ok=True)
    number = 1
    while True:
        folder = parent / (stem if number == 1 else f"{stem}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            return folder
        number += 1


class RunFolder:
    def __init__(self, path: str | os.PathLike) -> None:
        self.path = Path(path)
        self.champion, self.config = self.path / CHAMPION, self.path / CONFIG
        self.metrics, self.checkpoint = self.path / METRICS, self.path / CHECKPOINT
        self._stamp: tuple | None = None

    def require_unused(self) -> None:
        for file in (self.checkpoint, self.champion, self.metrics, self.config):
            if file.exists():
                raise InputError(
                    f"{self.path} already holds a {file.name}, and neatgym never overwrites a run. "
                    f"Choose another folder, or go on with: neatgym resume {self.path}"
                )

    def _checkpoint_stamp(self) -> tuple | None:
        status = self.checkpoint.stat() if self.checkpoint.exists() else None
        return status and (status.st_mtime_ns, status.st_size, status.st_ino)

    def remember(self) -> None:
        """Note that the checkpoint, as it is now, is this run's."""
        self._stamp = self._checkpoint_stamp()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        with locked(self.path):
            if self._checkpoint_stamp() != self._stamp:
                raise InputError(f"Another run has written to {self.path}. Resume it afresh.")
            for name in (CHAMPION, CONFIG, METRICS, CHECKPOINT):  # left by a run that was killed
                for leftover in self.path.glob(f".{Path(name).stem}.*.partial.*"):
                    leftover.unlink()
            yield
