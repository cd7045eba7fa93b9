"""Translates each kind of expression."""

import ast
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from neatgym.compiler.translator import (
    attributes,
    calls,
    comparisons,
    comprehensions,
    frames,
    functions,
    iteration,
    mappings,
    narrowing,
    operators,
    purity,
    spreading,
    statements,
    strings,
    unions,
)
from neatgym.compiler.translator.kinds import (
    FALSE,
    NONE,
    Opaque,
    Value,
    Word,
    const,
    make_tuple,
)
from neatgym.compiler.translator.source import assigned_in

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

BINARY: dict[type, Callable] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_UNARY: dict[type, Callable] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
# These only read their arguments, so a list that is written out for them can be a tuple.
_READ_ONLY = (min, max, sum, any, all, tuple, sorted, zip, enumerate)
_MAY_BE_DROPPED = (ast.IfExp, ast.BoolOp, ast.Compare, ast.ListComp, ast.DictComp, ast.SetComp)
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.Tuple)


def evaluate(e: "Emitter", node: ast.AST) -> Value:
    e.count_work()
    if isinstance(node, ast.Constant):
        return const(node.value)
    if isinstance(node, ast.Name):
        return frames.load_name(e, node.id)
    translate = _TRANSLATORS.get(type(node))
    site, place = e.site, e.place
    e.site = e.subsite(node)
    if not e.frame.is_library:
        e.place = e.frame.function.__code__.co_filename, node.lineno  # type: ignore[attr-defined]
    try:
        if translate is None:
            raise e.unsupported(f"uses Python's {type(node).__name__} expression")
        if e.frame.is_library or not isinstance(node, (*_MAY_BE_DROPPED, *_DISPLAYS)):
            return translate(e, node)
        test = functions.harmless_here(e)
        return e.or_opaque(lambda: translate(e, node), lambda: only_reads(test(), node))
    finally:
        e.site, e.place = site, place


def only_reads(test: purity.Harmless, node: ast.AST) -> bool:
    return test.holds_for(node) and not test.written and not assigned_in(node)


def condition(e: "Emitter", node: ast.AST) -> Word:
    """Whether an expression is true, without the values of its parts."""
    if isinstance(node, ast.BoolOp):
        return operators.as_word(_short_circuit(e, node, node.values, only_truth=True))
    with e.at(("truth", node)):
        return operators.truth(e, evaluate(e, node))


def _short_circuit(
    e: "Emitter", node: ast.BoolOp, parts: Sequence[ast.expr], only_truth: bool = False
) -> Value:
    is_and = isinstance(node.op, ast.And)
    value = operators.as_bool(condition(e, parts[0])) if only_truth else evaluate(e, parts[0])
    if len(parts) == 1:
        return value

    def stop() -> Value:
        if value.kind.cls is bool:
            return const(not is_and)
        return value if is_and else unions.without(e, value, NONE.kind)

    paths = [lambda: _short_circuit(e, node, parts[1:], only_truth), stop]
    return e.branch(operators.truth(e, value), *(paths if is_and else paths[::-1]))


def _relation(e: "Emitter", relation: ast.cmpop, first: Value, second: Value) -> Value:
    if type(relation) in BINARY:
        return operators.binary(e, BINARY[type(relation)], first, second)
    if isinstance(relation, ast.Is | ast.IsNot):
        result = comparisons.identical(e, first, second)
    else:
        result = comparisons.contains(e, second, first)
    return operators.negated(e, result) if isinstance(relation, ast.IsNot | ast.NotIn) else result


def _compare(e: "Emitter", node: ast.Compare, index: int = 0, left: Value | None = None) -> Value:
    left = left or evaluate(e, node.left)
    relation = node.ops[index]
    read = evaluate_for_reading if isinstance(relation, ast.In | ast.NotIn) else evaluate
    right = read(e, node.comparators[index])
    with e.at(index):
        result = _relation(e, relation, left, right)
    if index + 1 == len(node.ops):
        return result
    return e.branch(
        operators.truth(e, result),
        lambda: _compare(e, node, index + 1, right),
        lambda: FALSE if result.kind.cls is bool else result,
    )


def _unary(e: "Emitter", node: ast.UnaryOp) -> Value:
    operand = evaluate(e, node.operand)
    if isinstance(node.op, ast.Not):
        return operators.negated(e, operand)
    return operators.unary(e, _UNARY[type(node.op)], operand)


def evaluate_for_reading(e: "Emitter", node: ast.AST, nested: bool = False) -> Value:
    """As `evaluate`, but a list that is written out is a tuple, whose items keep their kinds."""
    if not isinstance(node, ast.List) or any(isinstance(part, ast.Starred) for part in node.elts):
        return evaluate(e, node)
    read = (lambda e, part: evaluate_for_reading(e, part, True)) if nested else evaluate
    return make_tuple([read(e, part) for part in node.elts])


def _display(e: "Emitter", node: ast.List | ast.Tuple) -> Value:
    starred = [isinstance(part, ast.Starred) for part in node.elts]
    parts = [evaluate(e, part.value if star else part) for part, star in zip(node.elts, starred)]  # type: ignore[attr-defined]
    cls = list if isinstance(node, ast.List) else tuple
    return spreading.display(e, list(zip(parts, starred)), cls)


def _set(e: "Emitter", node: ast.Set) -> Value:
    items = _display(e, ast.Tuple(node.elts))
    if all(isinstance(part, ast.Constant) for part in node.elts) and len(node.elts) > 2:
        items = const(frozenset(items.value))  # as Python's compiler does; it decides the order
    return calls.call_helper(e, set, items)


def _dict(e: "Emitter", node: ast.Dict) -> Value:
    pairs = [
        (evaluate(e, key) if key else None, evaluate(e, value))
        for key, value in zip(node.keys, node.values)
    ]
    return mappings.display(e, pairs)


def _super(e: "Emitter") -> Value:
    frame = e.frame
    while frame.parent is not None:
        frame = frame.parent
    form = frame.node.args  # type: ignore[attr-defined]
    receiver = e.variables[frame.site, [*form.posonlyargs, *form.args][0].arg]
    return make_tuple([const(frame.outer_value("__class__")), receiver], super)


def _call(e: "Emitter", node: Any) -> Value:
    name = node.func.attr if isinstance(node.func, ast.Attribute) else None
    receiver = evaluate(e, node.func.value if name else node.func)  # type: ignore[attr-defined]
    is_namespace = receiver.is_const and receiver.kind.cls is type(ast)
    if name and is_namespace:
        receiver, name = attributes.get(e, receiver, name), None
    function = receiver.value if receiver.is_const and not name else None
    if function is super and not node.args:
        return _super(e)
    arguments = [_argument(e, node, part, function) for part in node.args]
    keywords: dict[str, Value] = {}
    for keyword in node.keywords:
        value = evaluate(e, keyword.value)
        keywords |= {keyword.arg: value} if keyword.arg else mappings.as_keywords(e, value)
    if name == "update" and isinstance(receiver.kind, Opaque) and type(node.func.value) is ast.Name:
        return NONE  # an `info` that did not compile

    def emit(given: Sequence[Value]) -> Value:
        if name:
            return calls.call_method(e, receiver, name, given, keywords)
        return calls.call(e, receiver, given, keywords)

    starred = [isinstance(part, ast.Starred) for part in node.args]
    return spreading.call(e, function, list(zip(arguments, starred)), keywords, emit)


def _argument(e: "Emitter", call: ast.Call, node: ast.expr, function: object) -> Value:
    if isinstance(node, ast.Starred):
        return evaluate(e, node.value)
    if str(getattr(function, "__module__", "")).startswith("numpy"):
        return evaluate_for_reading(e, node, nested=True)
    is_read = len(call.args) == 1 and any(function is known for known in _READ_ONLY)
    return evaluate_for_reading(e, node) if is_read else evaluate(e, node)


def _named(e: "Emitter", node: ast.NamedExpr) -> Value:
    value = evaluate(e, node.value)
    statements.assign(e, node.target, value)
    return value


def _yield(e: "Emitter", node: ast.Yield | ast.YieldFrom) -> Value:
    value = evaluate(e, node.value) if node.value else NONE
    body = e.frame.on_yield
    assert body is not None
    if isinstance(node, ast.Yield):
        body(value)
    else:
        iteration.iterate(e, value, body)
    return NONE


def _slice(e: "Emitter", node: ast.Slice) -> Value:
    parts = (node.lower, node.upper, node.step)
    return make_tuple([evaluate(e, part) if part else NONE for part in parts], slice)


_TRANSLATORS: dict[type, Callable[["Emitter", Any], Value]] = {
    ast.Attribute: lambda e, node: attributes.get(e, evaluate(e, node.value), node.attr),
    ast.BinOp: lambda e, node: operators.binary(
        e, BINARY[type(node.op)], evaluate(e, node.left), evaluate(e, node.right)
    ),
    ast.BoolOp: lambda e, node: _short_circuit(e, node, node.values),
    ast.Call: _call,
    ast.Compare: _compare,
    ast.Dict: _dict,
    ast.DictComp: lambda e, node: calls.call_helper(e, dict, comprehensions.as_iterator(e, node)),
    ast.FormattedValue: lambda e, node: strings.formatted(e, node),
    ast.GeneratorExp: lambda e, node: comprehensions.as_iterator(e, node),
    ast.IfExp: lambda e, node: narrowing.branch_on(
        e, node.test, lambda: evaluate(e, node.body), lambda: evaluate(e, node.orelse)
    ),
    ast.JoinedStr: lambda e, node: strings.joined(e, node),
    ast.Lambda: lambda e, node: functions.closure(e, node),
    ast.List: _display,
    ast.ListComp: lambda e, node: comprehensions.as_list(e, node),
    ast.NamedExpr: _named,
    ast.Set: _set,
    ast.SetComp: lambda e, node: calls.call_helper(e, set, comprehensions.as_iterator(e, node)),
    ast.Slice: _slice,
    ast.Subscript: lambda e, node: operators.get_item(
        e, evaluate(e, node.value), evaluate(e, node.slice)
    ),
    ast.Tuple: _display,
    ast.UnaryOp: _unary,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
}
