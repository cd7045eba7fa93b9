"""Translates `raise`, `assert`, `try` and `with`. A raise that nothing catches is a stop."""

import ast
import contextlib
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from neatgym.compiler.translator import (
    emitter,
    expressions,
    frames,
    functions,
    statements,
)
from neatgym.compiler.translator.kinds import NONE, Opaque, Value, const
from neatgym.compiler.translator.stops import GENERAL_ADVICE, Unreachable

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter, Target

_WITHOUT_EFFECT = (np.errstate, warnings.catch_warnings, contextlib.nullcontext)


def raise_(e: "Emitter", node: ast.Raise) -> None:
    """Its arguments do not matter: either Python plays the episode, or a handler ignores them."""
    named = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    error = expressions.evaluate(e, named) if named else NONE
    if error.is_const and isinstance(error.value, type):
        e.throw(error.value)
    e.give_up(e.stop("raises an exception"))
    raise Unreachable


def assert_(e: "Emitter", node: ast.Assert) -> None:
    """One whose test does not compile, and has no effects, is left to the check against Python."""
    test = functions.harmless_here(e)

    def emit() -> Value:
        e.branch(expressions.condition(e, node.test), lambda: None, lambda: e.throw(AssertionError))
        return NONE

    e.or_opaque(emit, lambda: test().holds_for(node.test))


def _guarded(
    e: "Emitter",
    body: Sequence[ast.stmt],
    clauses: Sequence[tuple[Value, Callable[[], None]]],
    afterwards: Sequence[ast.stmt] = (),
) -> None:
    """A `try`. Each clause is the classes that it catches, and a function that emits it."""
    handlers = [emitter.Handler(classes.value, []) for classes, _ in clauses]
    ends: Target = []

    def unharmed() -> None:
        with e.changed(handlers=(*handlers, *e.handlers)):
            statements.execute(e, body)
        statements.execute(e, afterwards)

    e.attempt(unharmed, ends)
    for handler, (_, emit) in zip(handlers, clauses):
        if handler.target:
            e.merge(handler.target)
            e.attempt(emit, ends)
    e.merge(ends)


def try_(e: "Emitter", node: ast.Try) -> None:
    def clause(handler: ast.ExceptHandler) -> tuple[Value, Callable[[], None]]:
        def emit() -> None:
            if handler.name:
                error = Opaque(e.stop("looks at an exception", GENERAL_ADVICE))
                frames.store_name(e, handler.name, Value(error))
            statements.execute(e, handler.body)

        classes = expressions.evaluate(e, handler.type) if handler.type else const(BaseException)
        if not classes.is_const:
            raise e.unsupported("catches exceptions of a class that varies")
        return classes, emit

    if node.finalbody and (
        e.handlers or any(isinstance(part, statements.LEAVING) for part in ast.walk(node))
    ):
        raise e.unsupported("leaves a `try` that has `finally`", "Repeat that code instead")
    _guarded(e, node.body, [clause(handler) for handler in node.handlers], node.orelse)
    statements.execute(e, node.finalbody)


def with_(e: "Emitter", node: ast.With) -> None:
    caught = []
    for item in node.items:
        made = item.context_expr
        maker = expressions.evaluate(e, made.func) if isinstance(made, ast.Call) else NONE
        if maker == const(contextlib.suppress):
            caught += [expressions.evaluate(e, part).value for part in made.args]  # type: ignore[attr-defined]
        elif item.optional_vars or maker not in map(const, _WITHOUT_EFFECT):
            expressions.evaluate(e, made)  # which names the call if that is the obstacle
            raise e.unsupported("uses `with`")
    _guarded(e, node.body, [(const(tuple(caught)), lambda: None)] if caught else [])
