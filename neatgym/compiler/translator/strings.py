"""Translates f-strings. A string is a constant, or one of a few."""

import ast
from typing import TYPE_CHECKING

from neatgym.compiler.translator import (
    expressions,
    folding,
    unions,
)
from neatgym.compiler.translator.kinds import (
    Opaque,
    Union,
    Value,
    const,
)
from neatgym.compiler.translator.stops import TEXT_ADVICE

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter


def joined(e: "Emitter", node: ast.JoinedStr) -> Value:
    pieces = [expressions.evaluate(e, part) for part in node.values]
    if sum(isinstance(piece.kind, Union) for piece in pieces) > 2:
        return Value(Opaque(e.stop("builds a string from several that vary", TEXT_ADVICE)))

    def join(*cases: Value) -> Value:
        opaque = next((case for case in cases if not case.is_const), None)
        return opaque or const("".join(case.value for case in cases))

    return unions.split(e, pieces, join)


def _format(value: object, conversion: int, form: str) -> str:
    """`conversion` is the code of the letter after `!`, or -1."""
    field = "" if conversion < 0 else f"!{chr(conversion)}"
    return f"{{0{field}:{{1}}}}".format(value, form)


def formatted(e: "Emitter", node: ast.FormattedValue) -> Value:
    value = expressions.evaluate(e, node.value)
    form = expressions.evaluate(e, node.format_spec) if node.format_spec else const("")

    def on_one(case: Value) -> Value:
        what = "builds a string from a number"
        return folding.for_small_numbers(
            e, _format, [case, const(node.conversion), form], what, TEXT_ADVICE
        )

    is_few = not isinstance(value.kind, Union) or len(value.kind.members) <= 16
    return unions.split(e, [value], on_one) if is_few else on_one(value)
