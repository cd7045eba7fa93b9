"""A callback that writes TensorBoard events."""

import dataclasses
import os
import time

from neatgym.errors import import_extra
from neatgym.storage.metrics import Stats


class TensorBoardLog:
    """Pass it as `callback`, and close it afterwards. `done` counts a resumed run's generations."""

    def __init__(self, folder: str | os.PathLike, done: int = 0) -> None:
        library = import_extra("tensorboardX", "tensorboard", "--tensorboard")
        # The library names a file by the second, and overwrites one of that name.
        self._writer = library.SummaryWriter(
            os.fspath(folder),
            purge_step=done + 1,
            flush_secs=10,
            filename_suffix=f".{time.time_ns()}",
        )

    def __call__(self, stats: Stats) -> None:
        numbers = {field.name: stats[field.name] for field in dataclasses.fields(stats)[1:]}
        numbers |= {f"regions/{name}": size for name, size in stats.region_sizes.items()}
        for name, value in numbers.items():
            if isinstance(value, int | float):
                self._writer.add_scalar(name, value, stats.generation)

    def close(self) -> None:
        self._writer.close()
