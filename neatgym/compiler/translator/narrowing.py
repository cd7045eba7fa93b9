"""Within a branch, a variable that its condition has tested has fewer kinds."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from neatgym.compiler.translator import expressions, unions
from neatgym.compiler.translator.kinds import NONE, Const, Union, Value

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emit, Emitter


def _excluded(test: ast.expr, outcome: bool) -> Iterator[tuple[str, ast.expr | None]]:
    """Each variable, with a constant that it cannot be. That is None if its truth was tested."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _excluded(test.operand, not outcome)
    elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        if not any(isinstance(part, ast.NamedExpr | ast.Call) for part in ast.walk(test)):
            for part in test.values:
                yield from _excluded(part, outcome)
    elif isinstance(test, ast.Name) and outcome:
        yield test.id, None
    elif isinstance(test, ast.Compare) and isinstance(test.left, ast.Name) and len(test.ops) == 1:
        is_simple = isinstance(test.comparators[0], ast.Constant | ast.Name | ast.Attribute)
        if is_simple and isinstance(test.ops[0], ast.IsNot if outcome else ast.Is):
            yield test.left.id, test.comparators[0]


def _where(e: "Emitter", test: ast.expr, outcome: bool, emit: "Emit") -> Value | None:
    changes = []
    for name, other in _excluded(test, outcome):
        key = e.frame.key(name)
        wide = e.variables.get(key, NONE)
        if isinstance(wide.kind, Union):
            constant = expressions.evaluate(e, other).kind if other else NONE.kind
            if isinstance(constant, Const):
                e.variables[key] = unions.without(e, wide, constant)
                changes.append((key, wide, e.variables[key]))
    result = emit()
    for key, wide, narrow in reversed(changes):  # or the merge would have to widen it again
        if e.variables.get(key) is narrow:
            e.variables[key] = wide
    return result


def branch_on(e: "Emitter", test: ast.expr, if_true: "Emit", if_false: "Emit") -> Value:
    return e.branch(
        expressions.condition(e, test),
        lambda: _where(e, test, True, if_true),
        lambda: _where(e, test, False, if_false),
    )
