"""Translates `match`: values, alternatives, names, sequences, and classes by their attributes."""

import ast
import operator
from typing import TYPE_CHECKING

from neatgym.compiler.translator import (
    attributes,
    calls,
    comparisons,
    expressions,
    frames,
    operators,
    statements,
)
from neatgym.compiler.translator.kinds import Value, Word, const

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter, Target


def match(e: "Emitter", node: ast.Match) -> None:
    subject = expressions.evaluate(e, node.subject)

    def cases(done: "Target") -> None:
        for case in node.cases:
            e.gather(lambda failed, case=case: one_case(case, failed, done))  # type: ignore[misc]

    def one_case(case: ast.match_case, failed: "Target", done: "Target") -> None:
        _require(e, case.pattern, subject, failed)
        if case.guard:
            _only_if(e, expressions.condition(e, case.guard), failed)
        statements.execute(e, case.body)
        statements.leave_for(e, done)

    e.gather(cases)


def _only_if(e: "Emitter", condition: Word, failed: "Target") -> None:
    e.branch(condition, lambda: None, lambda: statements.leave_for(e, failed))


def _require(e: "Emitter", pattern: ast.pattern, value: Value, failed: "Target") -> None:
    """Go on if it matches, and else jump to `failed`."""

    def require(test: Value) -> None:
        _only_if(e, operators.truth(e, test), failed)

    def alternatives(matched: "Target") -> None:
        for option in pattern.patterns:  # type: ignore[attr-defined]
            e.gather(lambda other, option=option: try_one(option, other, matched))  # type: ignore[misc]
        statements.leave_for(e, failed)

    def try_one(option: ast.pattern, other: "Target", matched: "Target") -> None:
        _require(e, option, value, other)
        statements.leave_for(e, matched)

    with e.at(pattern):
        if isinstance(pattern, ast.MatchValue):
            require(operators.binary(e, operator.eq, value, expressions.evaluate(e, pattern.value)))
        elif isinstance(pattern, ast.MatchSingleton):
            require(comparisons.identical(e, value, const(pattern.value)))
        elif isinstance(pattern, ast.MatchOr):
            e.gather(alternatives)
        elif isinstance(pattern, ast.MatchAs):
            if pattern.pattern:
                _require(e, pattern.pattern, value, failed)
            if pattern.name:
                frames.store_name(e, pattern.name, value)
        elif isinstance(pattern, ast.MatchSequence):
            require(calls.call_helper(e, isinstance, value, const((list, tuple))))
            count = calls.call_helper(e, len, value)
            require(operators.binary(e, operator.eq, count, const(len(pattern.patterns))))
            for index, part in enumerate(pattern.patterns):
                _require(e, part, operators.get_item(e, value, const(index)), failed)
        elif isinstance(pattern, ast.MatchClass) and not pattern.patterns:
            require(calls.call_helper(e, isinstance, value, expressions.evaluate(e, pattern.cls)))
            for name, part in zip(pattern.kwd_attrs, pattern.kwd_patterns):
                _require(e, part, attributes.get(e, value, name), failed)
        else:
            raise e.unsupported("uses this kind of pattern", "Use `if` and `elif`")
