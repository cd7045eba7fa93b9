"""A comparison's folder. It replaces and deletes only what a comparison wrote there."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from neatgym.baselines.baseline import MODEL
from neatgym.baselines.normalizers import NORMALIZER
from neatgym.baselines.results import Comparison
from neatgym.baselines.sb3_settings import ALGORITHMS
from neatgym.common.files import require_writable, scratch_files, write_text
from neatgym.errors import InputError
from neatgym.storage.comparison_file import StoredRun, read_run
from neatgym.storage.run_folder import RUN_FILES

_RECORD_NAME = re.compile(rf"(neat-compiled|neat-gymnasium|{'|'.join(ALGORITHMS)})-seed\d+\.json")
# In a run's folder. It lists the files' hashes, or null while the run may still change them.
_MANIFEST = ".neatgym-comparison"
_RUN_FILES = (*RUN_FILES, MODEL, NORMALIZER)
# What every release has written into each of the results.
_RESULTS = {
    "comparison.json": re.compile(rb'\A\{\s*"env": .*"test_seed": \d+,\s*"methods": \[', re.S),
    "comparison.csv": re.compile(rb"\Amethod,settings_from,mean,solved_share,"),
    "comparison.html": re.compile(rb"\xc2\xb7 neatgym</title>.*<th>Method</th><th>Settings<", re.S),
}


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"compare needs {path}, and cannot tell that it wrote what is there. Move that away, or "
        "choose another folder with --out."
    )


def _hashes(folder: Path) -> dict[str, str]:
    files = [folder / name for name in _RUN_FILES if (folder / name).is_file()]
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


class ComparisonFolder:
    """Holds METHOD-seedN.json for each finished run, its files in METHOD-seedN/, and results."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def record(self, method: str, seed: int) -> Path:
        return self.path / f"{method}-seed{seed}.json"

    def finished_runs(self) -> dict[Path, StoredRun]:
        """Every record, by its path. Raises an InputError if such a name holds something else."""
        paths = sorted(self.path.glob("*-seed*.json"))
        return {path: read_run(path) for path in paths if _RECORD_NAME.fullmatch(path.name)}

    def require_room_for(self, record: Path) -> None:
        """Refuse unless the run's folder is new or empty, or what an unfinished run left."""
        if os.path.lexists(record):
            raise _not_ours(record)
        folder = record.with_suffix("")
        if not os.path.lexists(folder):
            return
        if not folder.is_dir():
            raise _not_ours(folder)
        if not any(folder.iterdir()):
            return
        try:
            listed = json.loads((folder / _MANIFEST).read_bytes())["files"]
        except (OSError, ValueError, KeyError, TypeError):
            raise _not_ours(folder) from None
        for name in (_MANIFEST, *_RUN_FILES):
            require_writable(folder / name)
        for name, found in _hashes(folder).items():
            is_changed = isinstance(listed, dict) and listed.get(name) != found
            if is_changed or (folder / name).is_symlink():
                raise _not_ours(folder / name)

    @contextlib.contextmanager
    def new_run(self, record: Path) -> Iterator[Path]:
        """Yield the run's folder, without the files of an earlier attempt. Other files stay."""
        self.require_room_for(record)
        folder = record.with_suffix("")
        for name in _RUN_FILES:
            for leftover in (folder / name, *scratch_files(folder / name)):
                leftover.unlink(missing_ok=True)
        write_text(folder / _MANIFEST, json.dumps({"files": None}))
        try:
            yield folder
        finally:
            write_text(folder / _MANIFEST, json.dumps({"files": _hashes(folder)}))

    def require_room_for_results(self) -> None:
        for name, own_content in _RESULTS.items():
            path = self.path / name
            require_writable(path)
            is_ours = path.is_file() and own_content.search(path.read_bytes())
            if os.path.lexists(path) and not is_ours:
                raise _not_ours(path)

    def write_results(self, comparison: Comparison) -> None:
        from neatgym.baselines.page import write_comparison

        self.require_room_for_results()
        write_text(self.path / "comparison.json", json.dumps(comparison.to_dict(), indent=1))
        write_text(self.path / "comparison.csv", comparison.to_csv())
        write_comparison(comparison, self.path / "comparison.html")
