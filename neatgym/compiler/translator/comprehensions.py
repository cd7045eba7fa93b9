"""Translates comprehensions and generator expressions."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from neatgym.compiler.translator import (
    expressions,
    functions,
    iteration,
    narrowing,
    spreading,
    statements,
)
from neatgym.compiler.translator.kinds import (
    Value,
    make_tuple,
)

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter


def _comprehension(e: "Emitter", node: Any) -> tuple[Callable[[iteration.Body], None], Value]:
    """A function that emits its loops, and what the first of them goes over."""
    first = expressions.evaluate_for_reading(e, node.generators[0].iter)
    frame = e.frame.inner(node, e.site)

    def loop(index: int, body: iteration.Body) -> None:
        if index == len(node.generators):
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            values = [expressions.evaluate(e, part) for part in parts]
            body(make_tuple(values) if len(values) > 1 else values[0])
            return
        clause = node.generators[index]

        def filtered(tests: list[ast.expr]) -> None:
            if tests:
                narrowing.branch_on(e, tests[0], lambda: filtered(tests[1:]), lambda: None)
            else:
                loop(index + 1, body)

        def one_item(item: Value) -> None:
            statements.assign(e, clause.target, item)
            filtered(clause.ifs)

        iterable = expressions.evaluate_for_reading(e, clause.iter) if index else first
        with e.at(clause):
            iteration.iterate(e, iterable, one_item)

    def run(body: iteration.Body) -> None:
        with e.changed(frame=frame):
            loop(0, body)
        frame.close(e)

    return run, first


def as_list(e: "Emitter", node: ast.ListComp) -> Value:
    run, first = _comprehension(e, node)
    if first.is_const and first.kind.cls not in (range, np.ndarray):  # it may pick names, say
        items = iteration.counted_items(e, run, only_constants=True)
        if items is not None:
            return spreading.display(e, [(item, False) for item in items], list)
    is_plain = len(node.generators) == 1 and not node.generators[0].ifs
    return iteration.collect(e, run, list, iteration.known_length(first) if is_plain else None)


def as_iterator(e: "Emitter", node: ast.expr) -> Value:
    test = functions.harmless_here(e)
    return iteration.iterator(
        e, _comprehension(e, node)[0], lambda: expressions.only_reads(test(), node)
    )
