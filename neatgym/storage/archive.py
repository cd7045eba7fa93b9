"""The container of checkpoints and saved populations: a JSON header and arrays, with no pickle."""

import io
import json
import math
import os
import zipfile

import numpy as np

from neatgym.common.files import replacing
from neatgym.errors import InputError
from neatgym.storage.formats import Document, Format

_HEADER = "header.json"
_ARRAY_SUFFIX = ".npy"
MAX_HEADER_BYTES = 256_000_000


def write_archive(path: str | os.PathLike, file_format: Format, document: Document) -> None:
    """Write the document's "arrays" as NumPy files, and the rest of it as the header."""
    header = file_format.header() | document
    arrays = header.pop("arrays")
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as bundle:
        bundle.writestr(_HEADER, json.dumps(header, allow_nan=False))
        for name, array in arrays.items():
            # Field by field, or the padding in records would carry stray memory to disk.
            clean = np.zeros(array.shape, array.dtype)
            for field in array.dtype.names or [...]:
                clean[field] = array[field]
            with bundle.open(name + _ARRAY_SUFFIX, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, clean, version=(1, 0), allow_pickle=False)


def read_archive(path: str | os.PathLike, file_format: Format) -> Document:
    """What `write_archive` was given, migrated to the format's current version."""
    try:
        with zipfile.ZipFile(path) as bundle:
            _check_size(bundle, os.path.getsize(path))
            document = file_format.parse(bundle.read(_HEADER).decode(), str(path))
            document["arrays"] = {
                name.removesuffix(_ARRAY_SUFFIX): _read_array(bundle.read(name))
                for name in bundle.namelist()
                if name.endswith(_ARRAY_SUFFIX)
            }
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except Exception as error:  # zipfile and NumPy raise many kinds on broken bytes
        raise InputError(
            f"{path} is damaged, or is not a {file_format.name} file: {error}."
        ) from None
    return file_format.migrate(document, str(path))


def _check_size(bundle: zipfile.ZipFile, file_size: int) -> None:
    """Members are stored uncompressed, so memory never has to exceed the size of the file."""
    claimed = sum(member.file_size for member in bundle.infolist())
    if claimed > file_size or bundle.getinfo(_HEADER).file_size > MAX_HEADER_BYTES:
        raise ValueError("it unpacks to more than its limit")


def _read_array(data: bytes) -> np.ndarray:
    """Unlike `numpy.load`, this never allocates what a false shape claims."""
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(data, dtype, math.prod(shape), stream.tell()).reshape(shape).copy()
