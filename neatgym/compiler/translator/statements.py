"""Translates each kind of statement."""

import ast
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from neatgym.compiler.translator import (
    attributes,
    exceptions,
    expressions,
    frames,
    functions,
    iteration,
    narrowing,
    operators,
    patterns,
    source,
)
from neatgym.compiler.translator.kinds import NONE, UNSET, Opaque, Value, const
from neatgym.compiler.translator.stops import Unreachable

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter, Target

LEAVING = (ast.Return, ast.Break, ast.Continue, ast.Yield, ast.YieldFrom)


def execute(e: "Emitter", block: Sequence[ast.stmt]) -> None:
    site = e.site
    try:
        for node in block:
            e.site = site
            e.site = e.subsite(node)
            if not e.frame.is_library:
                e.place = e.frame.function.__code__.co_filename, node.lineno
            if type(node) not in _TRANSLATORS:
                raise e.unsupported(f"uses Python's {type(node).__name__} statement")
            if e.frame.is_library:
                _TRANSLATORS[type(node)](e, node)
                continue
            with e.surviving_faults():
                may_be_unused = isinstance(node, ast.If | ast.For)
                (_unless_unused if may_be_unused else _TRANSLATORS[type(node)])(e, node)
    finally:
        e.site = site


def _unless_unused(e: "Emitter", node: ast.stmt) -> None:
    """A statement that only sets variables may fail to compile. They are then opaque."""
    make_test = functions.harmless_here(e)
    names = set(source.assigned_in(node))
    frame = e.frame

    def is_harmless() -> bool:
        test = make_test()
        stays = not any(isinstance(part, LEAVING) for part in ast.walk(node))
        if not (stays and test.holds_for(node)):
            return False
        names.update(test.written)
        return all(map(frame.owner, names))

    def emit() -> None:
        _TRANSLATORS[type(node)](e, node)

    def on_failure(opaque: Value) -> None:
        e.variables.update((frame.key(name), opaque) for name in sorted(names))

    e.or_opaque(emit, is_harmless, on_failure)


def leave_for(e: "Emitter", target: "Target", value: Value = NONE) -> NoReturn:
    e.jump(target, value)
    raise Unreachable


def _is_dropped(node: ast.Subscript, holder: Value, key: Value) -> bool:
    """Whether it is a key of an `info` that did not compile."""
    return (
        isinstance(holder.kind, Opaque) and isinstance(node.value, ast.Name) and key.kind.cls is str
    )


def assign(e: "Emitter", target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        frames.store_name(e, target.id, value)
        return
    with e.at(("store", target)):
        if isinstance(target, ast.Attribute):
            attributes.assign(e, expressions.evaluate(e, target.value), target.attr, value)
        elif isinstance(target, ast.Subscript):
            holder, key = (expressions.evaluate(e, part) for part in (target.value, target.slice))
            if not _is_dropped(target, holder, key):
                operators.call_special(e, "__setitem__", holder, key, value)
        else:
            parts = target.elts  # type: ignore[attr-defined]
            star = next((i for i, part in enumerate(parts) if isinstance(part, ast.Starred)), None)
            for part, item in zip(parts, iteration.unpack(e, value, len(parts), star)):
                assign(e, part.value if isinstance(part, ast.Starred) else part, item)


def _assign(e: "Emitter", node: ast.Assign | ast.AnnAssign) -> None:
    if node.value is not None:
        value = expressions.evaluate(e, node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(e, target, value)


def _augmented(e: "Emitter", node: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        operand = expressions.evaluate(e, node.value)
        with e.at("operator"):
            return operators.in_place(e, expressions.BINARY[type(node.op)], old, operand)

    target = node.target
    if isinstance(target, ast.Name):
        frames.store_name(e, target.id, updated(frames.load_name(e, target.id)))
        return
    holder = expressions.evaluate(e, target.value)
    if isinstance(target, ast.Attribute):
        attributes.assign(e, holder, target.attr, updated(attributes.get(e, holder, target.attr)))
        return
    key = expressions.evaluate(e, target.slice)
    value = updated(operators.get_item(e, holder, key))
    if not _is_dropped(target, holder, key):
        operators.call_special(e, "__setitem__", holder, key, value)


def _delete(e: "Emitter", node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            holder, key = (expressions.evaluate(e, part) for part in (target.value, target.slice))
            operators.call_special(e, "__delitem__", holder, key)
        elif isinstance(target, ast.Name | ast.Attribute):
            assign(e, target, UNSET)
        else:
            _delete(e, ast.Delete(target.elts))  # type: ignore[attr-defined]


def _if(e: "Emitter", node: ast.If) -> None:
    narrowing.branch_on(
        e, node.test, lambda: execute(e, node.body), lambda: execute(e, node.orelse)
    )


def _loop_body(e: "Emitter", node: ast.For | ast.While, broken: "Target") -> None:
    frame = e.frame

    def body(continued: "Target") -> None:
        frame.loops.append((broken, continued))
        try:
            execute(e, node.body)
        finally:
            frame.loops.pop()

    e.gather(body)


def _likely(e: "Emitter", node: ast.stmt) -> list:
    """The variables that a loop updates."""
    return [e.frame.key(name) for name in source.updated_in(node)]


def _for(e: "Emitter", node: ast.For) -> None:
    iterable = expressions.evaluate_for_reading(e, node.iter)

    def whole(broken: "Target") -> None:
        def one_item(item: Value) -> None:
            assign(e, node.target, item)
            _loop_body(e, node, broken)

        iteration.iterate(e, iterable, one_item, _likely(e, node))
        execute(e, node.orelse)

    e.gather(whole)


def _while(e: "Emitter", node: ast.While) -> None:
    def whole(broken: "Target") -> None:
        def one_round(done: "Target") -> None:
            e.branch(expressions.condition(e, node.test), lambda: None, lambda: leave_for(e, done))
            e.use_fuel()
            _loop_body(e, node, broken)

        e.gather(lambda done: e.loop(lambda: one_round(done), _likely(e, node)))
        execute(e, node.orelse)

    e.gather(whole)


def _return(e: "Emitter", node: ast.Return) -> None:
    value = expressions.evaluate(e, node.value) if node.value else NONE
    leave_for(e, e.frame.returns, functions.leave(e, value))


def _import(e: "Emitter", node: ast.Import | ast.ImportFrom) -> None:
    """Only of modules that are loaded, since loading one runs its code."""
    for alias in node.names:
        name = alias.name if isinstance(node, ast.Import) else node.module
        if name not in sys.modules or getattr(node, "level", False):
            raise e.unsupported(f"imports {name}", "Import it at the top of the file")
        if isinstance(node, ast.ImportFrom):
            value = attributes.get(e, const(sys.modules[name]), alias.name)
        else:
            value = const(sys.modules[name if alias.asname else name.partition(".")[0]])
        frames.store_name(e, alias.asname or alias.name.partition(".")[0], value)


def _define(e: "Emitter", node: ast.FunctionDef) -> None:
    if node.decorator_list:
        raise e.unsupported("decorates a function that it defines", "Define it outside")
    frames.store_name(e, node.name, functions.closure(e, node))


_TRANSLATORS: dict[type, Callable[["Emitter", Any], object]] = {
    ast.AnnAssign: _assign,
    ast.Assert: lambda e, node: exceptions.assert_(e, node),
    ast.Assign: _assign,
    ast.AugAssign: _augmented,
    ast.Break: lambda e, node: leave_for(e, e.frame.loops[-1][0]),
    ast.Continue: lambda e, node: leave_for(e, e.frame.loops[-1][1]),
    ast.Delete: _delete,
    ast.Expr: lambda e, node: expressions.evaluate(e, node.value),
    ast.For: _for,
    ast.FunctionDef: _define,
    ast.Global: lambda e, node: None,
    ast.If: _if,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.Match: lambda e, node: patterns.match(e, node),
    ast.Nonlocal: lambda e, node: None,
    ast.Pass: lambda e, node: None,
    ast.Raise: lambda e, node: exceptions.raise_(e, node),
    ast.Return: _return,
    ast.Try: lambda e, node: exceptions.try_(e, node),
    ast.While: _while,
    ast.With: lambda e, node: exceptions.with_(e, node),
}
