"""Translates calls of Python functions.

A shim, a closure or a generator is inlined. Any other function is left to `outlining`.
"""

import ast
import dataclasses
import functools
import inspect
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from neatgym.common.introspection import package_of
from neatgym.compiler.translator import (
    emitter,
    expressions,
    frames,
    iteration,
    memory,
    objects,
    outlining,
    purity,
    source,
    statements,
)
from neatgym.compiler.translator.frames import Frame
from neatgym.compiler.translator.kinds import (
    NONE,
    UNSET,
    Const,
    Inlined,
    Missing,
    Node,
    Object,
    Value,
    const,
    is_inlined,
    items_of,
    make_tuple,
    members,
    template_of,
)
from neatgym.compiler.translator.registry import OUTLINED

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter, Variables

Keywords = Mapping[str, Value]
_MAX_DEPTH = 100  # calls within calls, while translating


def is_foreign(function: types.FunctionType) -> bool:
    is_generated = function.__code__.co_filename == "<string>"
    return objects.is_foreign(function.__module__) and not is_generated


@functools.cache
def accepts(function: Callable, count: int, *keywords: str) -> bool:
    try:
        inspect.signature(function).bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _bind(
    e: "Emitter",
    node: source.Definition,
    given: Sequence[Value],
    named: Keywords,
    defaults: Keywords,
) -> dict[str, Value]:
    form = node.args
    positional = [argument.arg for argument in (*form.posonlyargs, *form.args)]
    names = positional + [argument.arg for argument in form.kwonlyargs]
    bound = dict(zip(positional, given))
    by_keyword = names[len(form.posonlyargs) :]
    extra = {Const(name): value for name, value in named.items() if name not in by_keyword}
    own = {name: value for name, value in named.items() if name in by_keyword}
    values = {**defaults, **bound, **own}
    too_many = (len(given) > len(positional) and not form.vararg) or (extra and not form.kwarg)
    if too_many or bound.keys() & own.keys() or any(name not in values for name in names):
        e.throw(TypeError)
    values = {name: values[name] for name in names}
    if form.vararg:
        values[form.vararg.arg] = make_tuple(given[len(positional) :])
    if form.kwarg:
        with e.at(form):
            values[form.kwarg.arg] = memory.new_record(e, extra)
    return values


def _named_defaults(node: source.Definition, defaults: Sequence[Value]) -> dict[str, Value]:
    positional = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
    return dict(zip(reversed(positional), reversed(defaults)))


def _generated(function: types.FunctionType, given: Sequence[Value]) -> ast.FunctionDef | None:
    """The definition of a dataclass's own method."""
    cls: Any
    for cls in given[0].kind.cls.__mro__ if given else ():
        if vars(cls).get(function.__name__) is function and dataclasses.is_dataclass(cls):
            return source.dataclass_method(cls, function.__name__)  # type: ignore[arg-type]
    return None


def call_function(
    e: "Emitter",
    function: types.FunctionType,
    given: Sequence[Value],
    named: Keywords,
    as_library: bool = False,
    captured: Sequence[Value] = (),
) -> Value:
    """`captured` are the defaults and the cells of a closure that is not a constant."""
    package = package_of(function.__module__)
    is_library = as_library or package in ("neatgym", "numba", *sys.stdlib_module_names)
    is_library &= package != "__main__"
    try:
        node = source.definition_of(function)
    except source.NoSource as cause:
        is_library = True
        if (node := _generated(function, given)) is None:  # type: ignore[assignment]
            what = f"calls {function.__qualname__}, {cause}"
            raise e.unsupported(what, "Put it in a file, and start again") from None
    positional, *cells = captured or [const(function.__defaults__ or ())]
    defaults = _named_defaults(node, items_of(positional))
    defaults |= {name: const(value) for name, value in (function.__kwdefaults__ or {}).items()}
    frame = Frame(node, e.subsite(node), function, is_library)
    frame.cells = function.__code__.co_freevars if cells else ()
    return _invoke(e, frame, _bind(e, node, given, named, defaults) | dict(zip(frame.cells, cells)))


def _like(value: Value) -> Object:
    """A live object that it may be, or else its class."""
    if isinstance(value.kind, Node):
        return next(iter(value.kind.root.samples.values()), value.kind.cls)
    return value.value if value.is_const else Missing.UNSET


def _is_harmless(frame: Frame, arguments: Sequence[Value]) -> bool:
    if frame.is_library or frame.parent or frame.scope.is_generator:
        return False
    if any(is_inlined(value.kind) for value in arguments):
        return False
    test = purity.Harmless(
        frame.node, frame.outer_value, _like(arguments[0] if arguments else UNSET)
    )
    return all(map(test.holds_for, purity.body_of(frame.node)))


def harmless_here(e: "Emitter") -> Callable[[], purity.Harmless]:
    """Makes the test for code in the current function, when it is needed."""
    frame = e.frame
    receiver = e.variables.get(frame.key("self"), UNSET)
    while frame.parent is not None:
        frame = frame.parent
    return lambda: purity.Harmless(frame.node, frame.outer_value, _like(receiver))


def closure(e: "Emitter", node: source.Definition) -> Value:
    """A lambda or a function within a function."""
    parent = e.frame
    given_defaults = [expressions.evaluate(e, part) for part in node.args.defaults]
    defaults = _named_defaults(node, given_defaults)
    for argument, part in zip(node.args.kwonlyargs, node.args.kw_defaults):
        defaults |= {argument.arg: expressions.evaluate(e, part)} if part else {}

    def emit(given: Sequence[Value], named: Keywords) -> Value:
        return _invoke(
            e, parent.inner(node, e.subsite(node)), _bind(e, node, given, named, defaults)
        )

    def stored() -> Value | None:
        """With the values of its cells, if they cannot change afterwards."""
        code = source.inner_code(parent.function.__code__, node)
        if (
            code is None
            or node.args.kwonlyargs
            or any(parent.may_change(name) for name in code.co_freevars)
        ):
            return None
        cells = [e.variables.get(parent.key(name), UNSET) for name in code.co_freevars]
        for index, name in enumerate(code.co_freevars):
            if parent.owner(name) is None:
                with e.changed(frame=parent):
                    cells[index] = frames.outer(e, name)
        if any(UNSET.kind in members(cell.kind) for cell in cells):
            return None
        template = const(template_of(code, parent.function.__globals__))
        return make_tuple([template, make_tuple(given_defaults), *cells], types.FunctionType)

    test = harmless_here(e)
    return Value(
        Inlined(
            types.FunctionType,
            emit,
            lambda: all(map(test().holds_for, purity.body_of(node))),
            stored,
        )
    )


def _invoke(e: "Emitter", frame: Frame, bound: dict[str, Value]) -> Value:
    if len(e.calls) > _MAX_DEPTH:
        raise e.unsupported("nests calls too deeply")
    variables: Variables = {(frame.site, name): value for name, value in bound.items()}
    if frame.scope.is_generator:
        return _generator(e, frame, variables)
    is_recursive = not frame.is_library and any(node is frame.node for node, _ in e.calls)
    must_inline = (
        (frame.is_library and frame.function not in OUTLINED)
        or bool(e.handlers)
        or frame.scope.has_nonlocal
        or frame.node in e.notes.inlined
        or any(is_inlined(value.kind) for value in bound.values())
    )
    if not frame.scope.has_nonlocal and is_recursive and not e.handlers:
        return outlining.call(e, frame, variables | _captured(e, frame))
    if must_inline or frame.parent is not None:
        return inline(e, frame, variables)
    return outlining.call(e, frame, variables)


def _captured(e: "Emitter", frame: Frame) -> "Variables":
    """The variables of the functions around a closure, which it gets as more arguments."""
    sites = []
    while frame.parent is not None:
        frame = frame.parent
        sites.append(frame.site)
    return {key: value for key, value in e.variables.items() if key[0] in sites}  # type: ignore[index]


def inline(e: "Emitter", frame: Frame, variables: "Variables") -> Value:
    def body(returns: emitter.Target) -> Value:
        frame.returns = returns
        if isinstance(frame.node, ast.Lambda):
            return leave(e, expressions.evaluate(e, frame.node.body))
        statements.execute(e, frame.node.body)  # type: ignore[attr-defined]
        return leave(e, NONE)

    frame.open(e)
    e.variables.update(variables)
    calls = [*e.calls, (frame.node, [value.kind for value in variables.values()])]
    with e.changed(frame=frame, site=frame.site, place=e.place, calls=calls):
        if frame.is_library:
            return e.gather(body)
        return e.or_opaque(
            lambda: e.gather(body), lambda: _is_harmless(frame, [*variables.values()])
        )


def leave(e: "Emitter", result: Value) -> Value:
    """Drop the current frame's variables, unless the result may still use them."""
    if not is_inlined(result.kind):
        e.frame.close(e)
    return result


def _generator(e: "Emitter", frame: Frame, variables: "Variables") -> Value:
    def run(body: Callable[[Value], None]) -> None:
        frame.on_yield = body
        frame.loops = []
        inline(e, frame, variables)

    def harmless() -> bool:
        kinds = [value.kind for value in variables.values()]
        inlined = [kind for kind in kinds if isinstance(kind, Inlined)]
        is_called = any(isinstance(kind, Const) and callable(kind.value) for kind in kinds)
        return frame.is_library and not is_called and all(kind.harmless() for kind in inlined)

    return iteration.iterator(e, run, harmless)
