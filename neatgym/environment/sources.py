"""Pickles functions with their source, so that another process can compile them.

cloudpickle sends what a script or a notebook defines by value, and drops its text.
"""

import ast
import contextlib
import io
import linecache
import marshal
import sys
from types import CodeType

Sources = dict[str, list[str]]  # the lines of each file


class SourcePickler:
    """`dumps` notes where the code that it pickles was written."""

    def __init__(self) -> None:
        self._first_lines: dict[str, set[int]] = {}

    def dumps(self, value: object) -> bytes:
        import cloudpickle

        first_lines = self._first_lines

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, part: object) -> object:
                if isinstance(part, CodeType):
                    first_lines.setdefault(part.co_filename, set()).add(part.co_firstlineno)
                    return marshal.loads, (marshal.dumps(part),)
                return super().reducer_override(part)

        buffer = io.BytesIO()
        Pickler(buffer).dump(value)
        return buffer.getvalue()

    def files(self) -> Sources:
        return {file: linecache.getlines(file) for file in self._first_lines}

    def functions(self) -> Sources:
        """Without the rest of a script, which may hold credentials."""
        main = sys.modules.get("__main__")
        modules = [module for module in list(sys.modules.values()) if module is not main]
        importable = {getattr(module, "__dict__", {}).get("__file__") for module in modules}
        sources = {}
        for file, whole in self.files().items():
            lines = list(whole)
            with contextlib.suppress(SyntaxError):  # the compiler says so, if it needs this file
                if file not in importable:
                    _keep_only(self._first_lines[file], ast.parse("".join(lines)), lines)
                    lines = ["\n" if line.lstrip()[:1] == "#" else line for line in lines]
                sources[file] = lines
        return sources


def _keep_only(first_lines: set[int], parent: ast.AST, lines: list[str]) -> None:
    """Replace each statement by `pass`, unless it is such a function or has one in it."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, ast.stmt):
            _keep_only(first_lines, node, lines)
            continue
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        last = node.end_lineno or first
        indent = lines[first - 1][: node.col_offset]
        if any(first <= number <= last for number in first_lines):
            if not (isinstance(node, ast.FunctionDef) and first in first_lines):
                _keep_only(first_lines, node, lines)
        elif not indent.strip():
            lines[first - 1 : last] = [f"{indent}pass\n", *["\n"] * (last - first)]


def install_sources(sources: Sources) -> None:
    """Where the compiler and tracebacks look for them."""
    for file, lines in sources.items():
        linecache.cache[file] = (0, None, lines, file)
