"""A callback that writes TensorBoard events."""

import dataclasses
import os
import time

from neatgym.errors import import_extra
from neatgym.storage.metrics import Stats

_FLUSH_SECONDS = 10  # the library's two minutes are longer than many runs


class TensorBoardLog:
    """Pass it as `callback`, and close it afterwards.

    Args:
        folder: Where the event files go.
        done: The generations that a resumed run has finished. Later events are discarded.

    Raises:
        InputError: The tensorboard extra is missing.
    """

    def __init__(self, folder: str | os.PathLike, done: int = 0) -> None:
        library = import_extra("tensorboardX", "tensorboard", "--tensorboard")
        # The library names a file by the second, and overwrites one of that name.
        self._writer = library.SummaryWriter(
            os.fspath(folder),
            purge_step=done + 1,
            flush_secs=_FLUSH_SECONDS,
            filename_suffix=f".{time.time_ns()}",
        )

    def __call__(self, stats: Stats) -> None:
        values = {field.name: stats[field.name] for field in dataclasses.fields(stats)}
        del values["generation"]  # it is the x axis
        values |= {f"regions/{name}": size for name, size in stats.region_sizes.items()}
        for name, value in values.items():
            if isinstance(value, int | float):
                self._writer.add_scalar(name, value, stats.generation)

    def close(self) -> None:
        self._writer.close()
