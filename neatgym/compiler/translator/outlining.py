"""Emits a function of LLVM for each combination of the kinds of a function's arguments."""

import dataclasses
from collections.abc import Hashable
from typing import TYPE_CHECKING

from llvmlite import ir

from neatgym.compiler.translator import (
    functions,
    memory,
    passes,
    unions,
)
from neatgym.compiler.translator.frames import Frame
from neatgym.compiler.translator.kinds import (
    INT,
    NEVER,
    UNSET,
    Kind,
    Value,
    is_inlined,
    is_number,
)
from neatgym.compiler.translator.stops import Stop, Unreachable, Unsupported
from neatgym.native.heap import DEPTH

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter, Variables

_DISTINCT_LEVELS = 4  # of a function within itself, such as a wrapper's step, before it recurses


@dataclasses.dataclass
class _Outlined:
    code: ir.Function
    site: int
    result: Kind = NEVER
    is_finished: bool = False
    is_recursive: bool = False
    obstacle: Stop | None = None


def _for_recursion(e: "Emitter", frame: Frame, values: list[Value]) -> list[Value]:
    """Arguments in kinds that stop changing from one level to the next."""
    outer = [kinds for node, kinds in e.calls if node is frame.node]
    if outer:
        values = [unions.opened(e, value) if is_number(value.kind) else value for value in values]
    if len(outer) >= _DISTINCT_LEVELS and len(outer[-1]) == len(values):
        kinds = [e.kinds.join(kind, value.kind) for kind, value in zip(outer[-1], values)]
        values = [unions.widened(e, value, kind) for value, kind in zip(values, kinds)]
    return values


def call(e: "Emitter", frame: Frame, variables: "Variables") -> Value:
    values = _for_recursion(e, frame, list(variables.values()))
    key = frame.node, id(frame.function), *(value.kind for value in values)
    if key not in e.compiled:
        _outline(e, frame, key, dict(zip(variables, values)))
    callee = e.compiled[key]
    if not callee.is_finished:
        callee.is_recursive = True
        callee.result = e.notes.results.get(callee.site, NEVER)
    if is_inlined(callee.result):
        e.notes.inlined.add(frame.node)
        e.kinds.changed = True
        return functions.inline(e, frame, variables)
    if callee.result is NEVER and callee.obstacle is not None:
        raise Unsupported(callee.obstacle)
    own = e.function
    size = len(callee.result.words)
    out = e.scratch(size)
    words = [word for value in values for word in value.words]
    if not callee.is_finished:
        e.check(e.count_down(DEPTH), RecursionError)
        e.use_fuel()
    status = e.builder.call(callee.code, [own.heap, own.links, own.root, out, *words])
    if not callee.is_finished:
        e.count_down(DEPTH, -1)
    failed = e.builder.append_basic_block()
    ir.IRBuilder(failed).ret(status)
    if callee.result is NEVER:
        e.builder.branch(failed)
        raise Unreachable
    e.leave_unless(e.builder.icmp_signed("==", status, INT(0)), failed)
    return memory.read(e, out, callee.result, range(size))


def _outline(e: "Emitter", frame: Frame, key: Hashable, variables: "Variables") -> None:
    words = [word for value in variables.values() for word in value.kind.words]
    function = passes.Function(e.module, f"function{len(e.module.globals)}", words)
    callee = e.compiled[key] = _Outlined(function.code, frame.site)
    parameters = iter(function.words)
    inside = {
        name: Value(value.kind, tuple(next(parameters) for _ in value.kind.words))
        for name, value in variables.items()
    }

    def body() -> Value:
        result = functions.inline(e, frame, inside)
        kind = result.kind
        if callee.is_recursive:
            kind = e.kinds.join(e.notes.results.get(frame.site, NEVER), kind)
            e.kinds.changed |= kind != e.notes.results.get(frame.site)
            e.notes.results[frame.site] = kind
        callee.result = kind
        result = unions.widened(e, result, kind)
        memory.write(e, function.result, result, range(len(result.words)))
        return UNSET

    outer_obstacle, e.obstacle = e.obstacle, None
    with e.changed(variables={}, handlers=(), fallbacks=()):
        try:
            returns = e.emit_function(function, body)
        except Exception:  # no call of it will be left
            function.code.blocks.clear()
            function.code.linkage = ""
            del e.compiled[key]
            raise
        if not returns:
            callee.result = NEVER
            callee.obstacle = e.obstacle if e.obstacle and e.obstacle.advice else None
    e.obstacle = e.obstacle or outer_obstacle
    callee.is_finished = True
