"""Finds the syntax tree of a live function, and the names that each scope binds."""

import ast
import dataclasses
import functools
import itertools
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
def updated_in(node: ast.AST) -> list[str]:
    targets = (part.target for part in own_nodes(node) if isinstance(part, ast.AugAssign))
    return [target.id for target in targets if isinstance(target, ast.Name)]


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


def _covers(node: ast.Lambda, code: CodeType) -> bool:
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans = [span for span in code.co_positions() if span[2] or span[3]]
    return all(start <= (span[0], span[2]) and (span[1], span[3]) <= end for span in spans)  # type: ignore[operator]


def _own_lines(code: CodeType, lines: list[str]) -> str:
    """A `def` alone, at its own line numbers. Parsing all of each file would take far longer."""
    first = code.co_firstlineno - 1
    indent = len(lines[first]) - len(lines[first].lstrip())
    end = max(span[1] or 0 for span in code.co_positions())
    while end < len(lines) and lines[end][: indent + 1].strip() in ("", "#"):
        end += 1
    return ("if 1:" if indent else "") + "\n" * first + "".join(lines[first:end])


_parse = functools.lru_cache(16)(ast.parse)


def _find(code: CodeType, text: str) -> Definition | None:
    try:
        tree = _parse(text)
    except SyntaxError:
        return None
    found: list[Definition] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            lines = [node.lineno, *(part.lineno for part in node.decorator_list)]
            found += [node] if min(lines) == code.co_firstlineno else []
        elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
            found += [node] if node.lineno == code.co_firstlineno and _covers(node, code) else []
    return found[-1] if found else None  # of lambdas within lambdas, the inner one comes last


@functools.lru_cache(4096)
def _definition(code: CodeType, file: str) -> Definition:
    linecache.checkcache(file)  # its module may have been edited and loaded again
    lines = linecache.getlines(file)
    if not lines:
        raise NoSource("whose source is in no file and no notebook")
    is_def = code.co_name != "<lambda>" and code.co_firstlineno <= len(lines)
    node = (is_def and _find(code, _own_lines(code, lines))) or _find(code, "".join(lines))
    if node is None:
        raise NoSource("whose file has changed since it was loaded")
    scopes = code.co_qualname.split(".")
    classes = [
        name for name, inner in itertools.pairwise(scopes) if "<locals>" not in (name, inner)
    ]
    for part in ast.walk(node) if classes else ():
        if isinstance(part, ast.Attribute) and part.attr[:2] == "__" != part.attr[-2:]:
            part.attr = f"_{classes[-1].lstrip('_')}{part.attr}"  # as Python renames it
    return node


def inner_code(code: CodeType, node: Definition) -> CodeType | None:
    """That of a function which is defined somewhere within `code`."""
    for inner in (part for part in code.co_consts if isinstance(part, CodeType)):
        name = getattr(node, "name", "<lambda>")
        is_it = (inner.co_name, inner.co_firstlineno) == (name, node.lineno)
        if is_it and (isinstance(node, ast.FunctionDef) or _covers(node, inner)):
            return inner
        if (found := inner_code(inner, node)) is not None:
            return found
    return None


def definition_of(function: FunctionType) -> Definition:
    """Raises NoSource for code that was typed at a prompt, or made by `exec`."""
    file = function.__code__.co_filename
    linecache.lazycache(file, function.__globals__)
    return _definition(function.__code__, file)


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
