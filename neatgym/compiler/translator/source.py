"""Finds the syntax tree of a live function, and the names that each scope binds."""

import ast
import dataclasses
import functools
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple, TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.Lambda
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class NoSource(Exception):
    """Its text completes "calls f, "."""


class Scope(NamedTuple):
    names: frozenset[str]  # its own variables
    globals: frozenset[str]  # those that it declares global
    has_nonlocal: bool
    is_generator: bool


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All within a node, but for the bodies of functions and the targets of comprehensions."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.comprehension) and child is node.target):
            yield child
            if not isinstance(child, ast.FunctionDef | ast.Lambda | ast.ClassDef):
                yield from own_nodes(child)


@functools.lru_cache(8192)
def assigned_in(node: ast.AST) -> tuple[str, ...]:
    names = []
    for child in own_nodes(node):
        if isinstance(child, ast.Name) and not isinstance(child.ctx, ast.Load):
            names.append(child.id)
        elif isinstance(child, ast.alias):
            names.append(child.asname or child.name.partition(".")[0])
        elif isinstance(child, ast.arg):
            names.append(child.arg)
        elif isinstance(child, ast.FunctionDef | ast.ExceptHandler | ast.MatchAs) and child.name:
            names.append(child.name)
    return tuple(dict.fromkeys(names))


@functools.lru_cache(8192)
def scope_of(node: ast.AST) -> Scope:
    if isinstance(node, COMPREHENSIONS):
        targets = (part for loop in node.generators for part in ast.walk(loop.target))
        names = frozenset(part.id for part in targets if isinstance(part, ast.Name))
        return Scope(names, frozenset(), False, False)
    inside = list(own_nodes(node))
    outer = {name for part in inside if isinstance(part, ast.Global) for name in part.names}
    enclosing = {name for part in inside if isinstance(part, ast.Nonlocal) for name in part.names}
    yields = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in inside)
    names = frozenset(assigned_in(node)) - outer - enclosing
    return Scope(names, frozenset(outer), bool(enclosing), yields)


def _mangle(node: ast.AST, owner: str) -> None:
    """Rename `self.__x` as Python does."""
    for child in ast.iter_child_nodes(node):
        is_private = isinstance(child, ast.Attribute) and child.attr.startswith("__")
        if is_private and owner and not child.attr.endswith("__"):  # type: ignore[attr-defined]
            child.attr = f"_{owner.lstrip('_')}{child.attr}"  # type: ignore[attr-defined]
        _mangle(child, child.name if isinstance(child, ast.ClassDef) else owner)


def _statements(block: list) -> Iterator[ast.stmt]:
    for node in block:
        yield node
        for name in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _statements(getattr(node, name, []))


@functools.lru_cache(256)
def _definitions(text: str) -> dict[tuple[str, int], list[Definition]]:
    """Those of a file or a notebook's cell, by their name and first line."""
    tree = ast.parse(text)
    if ".__" in text.replace(".__init__", ""):
        _mangle(tree, "")
    found: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(tree) if "lambda" in text else _statements(tree.body):
        if isinstance(node, ast.FunctionDef):
            line = min(part.lineno for part in [node, *node.decorator_list])  # type: ignore[attr-defined]
            found.setdefault((node.name, line), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
    return found


def _covers(node: ast.Lambda, code: CodeType) -> bool:
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans = [span for span in code.co_positions() if span[2] or span[3]]
    return all(start <= (span[0], span[2]) and (span[1], span[3]) <= end for span in spans)  # type: ignore[operator]


@functools.lru_cache(4096)
def _definition(code: CodeType, text: str) -> Definition:
    try:
        found = _definitions(text).get((code.co_name, code.co_firstlineno), [])
    except SyntaxError:
        found = []
    if len(found) > 1:  # lambdas on one line, of which an inner one comes last
        found = [node for node in found if isinstance(node, ast.Lambda) and _covers(node, code)]
    if not found:
        raise NoSource("whose file has changed since it was loaded")
    return found[-1]


def definition_of(function: FunctionType) -> Definition:
    """Raises NoSource for code that was typed at a prompt, or made by `exec`."""
    code = function.__code__
    text = _text_of(code.co_filename, code) or "".join(
        linecache.getlines(code.co_filename, function.__globals__)
    )
    if not text:
        raise NoSource("whose source is in no file and no notebook")
    return _definition(code, text)


@functools.lru_cache(4096)
def _text_of(file: str, code: CodeType) -> str:
    """The file as it is when `code` is first seen. A module may have been edited and reloaded."""
    linecache.checkcache(file)
    return "".join(linecache.getlines(file))


@functools.lru_cache(1024)
def dataclass_method(cls: Any, name: str) -> ast.FunctionDef | None:
    """One that `dataclass` generates, written out. A default that is a factory is MISSING."""
    fields = dataclasses.fields(cls)
    if name == "__init__":
        given = [field.name for field in fields if field.init and not field.kw_only]
        keywords = [field.name for field in fields if field.init and field.kw_only]
        lines = [f"def __init__({', '.join(['self', *given, '*_', *keywords])}):", " pass"]
        for field in fields:
            made = f"type(self).__dataclass_fields__[{field.name!r}].default_factory()"
            if field.default_factory is dataclasses.MISSING:
                made = field.name if field.init else ""
            elif field.init:
                made = f"{made} if {field.name} is _HAS_DEFAULT_FACTORY else {field.name}"
            lines += [f" object.__setattr__(self, {field.name!r}, {made})"] if made else []
        lines += [" self.__post_init__()"] if hasattr(cls, "__post_init__") else []
    elif name in _ORDERINGS:
        row = "".join(f"{{0}}.{field.name}, " for field in fields if field.compare)
        lines = [
            f"def {name}(self, other):",
            " if type(other) is not type(self): return NotImplemented",
            f" return ({row.format('self')}) {_ORDERINGS[name]} ({row.format('other')})",
        ]
    elif name == "__hash__":
        row = "".join(f"self.{field.name}, " for field in fields if field.compare)
        lines = [f"def __hash__(self): return hash(({row}))"]
    else:
        return None
    return ast.parse("\n".join(lines)).body[0]  # type: ignore[return-value]


_ORDERINGS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}
