"""The container of checkpoints and saved populations: a JSON header and arrays, with no pickle."""

import io
import json
import math
import os
import zipfile
from typing import Any, NamedTuple

import numpy as np

from neatgym.errors import InputError
from neatgym.files import parse_document, replacing

_HEADER = "header.json"
MAX_HEADER_BYTES = 256_000_000


class Archive(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, np.ndarray]


def write_archive(path: str | os.PathLike, kind: str, version: int, archive: Archive) -> None:
    header = {"format": kind, "version": version, **archive.header}
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as bundle:
        bundle.writestr(_HEADER, json.dumps(header, allow_nan=False))
        for name, array in archive.arrays.items():
            # Field by field, or the padding in records would carry stray memory to disk.
            clean = np.zeros(array.shape, array.dtype)
            for field in array.dtype.names or [...]:
                clean[field] = array[field]
            with bundle.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, clean, version=(1, 0), allow_pickle=False)


def read_archive(path: str | os.PathLike, kind: str, version: int) -> Archive:
    try:
        with zipfile.ZipFile(path) as bundle:
            # Members are stored uncompressed, so memory never exceeds the size of the file.
            claimed = sum(member.file_size for member in bundle.infolist())
            if (
                claimed > os.path.getsize(path)
                or bundle.getinfo(_HEADER).file_size > MAX_HEADER_BYTES
            ):
                raise ValueError("it unpacks to more than its limit")
            header = parse_document(bundle.read(_HEADER).decode(), str(path), kind, version)
            names = [name for name in bundle.namelist() if name.endswith(".npy")]
            return Archive(header, {name[:-4]: _array(bundle.read(name)) for name in names})
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except Exception as error:  # zipfile and NumPy raise many kinds on broken bytes
        raise InputError(f"{path} is damaged, or is not a {kind} file: {error}.") from None


def _array(data: bytes) -> np.ndarray:
    """Unlike `numpy.load`, this never allocates what a false shape claims."""
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(data, dtype, math.prod(shape), stream.tell()).reshape(shape).copy()
