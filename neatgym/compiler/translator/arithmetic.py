"""The instructions for each operator on two numbers of one class.

With `raises`, the numbers are Python's: an integer may not overflow, nor a divisor be zero.
Otherwise they are NumPy's, which wrap round, and divide by zero in silence.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

from llvmlite import ir

from neatgym.compiler.translator.kinds import BIT, DOUBLE, INT, Number, Word

if TYPE_CHECKING:
    from neatgym.compiler.translator.emitter import Emitter

TOO_LARGE = "computes a whole number that is too large, or rounds one that is not finite"
PURE = ("memory(none)", "nounwind", "willreturn", "nobuiltin")
RELATIONS = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}
# The C library's pow is this close to the true square, in units of the last place.
_POW_ERROR = 0.45


def intrinsic(e: "Emitter", name: str, *words: Word) -> Word:
    kind = words[0].type
    function = e.declared(f"llvm.{name}.{kind.intrinsic_name}", kind, [kind] * len(words))
    return e.builder.call(function, words)


def c_function(e: "Emitter", name: str, *words: Word) -> Word:
    """A function of the C library, in the width of its arguments. LLVM does not rewrite it."""
    kind = words[0].type
    name = name if kind == DOUBLE else f"{name}f"
    return e.builder.call(e.declared(name, kind, [kind] * len(words), *PURE), words)


def as_function(e: "Emitter", address: Word, signature: ir.FunctionType) -> Word:
    return e.builder.inttoptr(e.builder.ptrtoint(address, INT), signature.as_pointer())


def compare(e: "Emitter", function: Callable, kind: Number, a: Word, b: Word) -> Word:
    builder = e.builder
    if kind.is_float:
        emit = builder.fcmp_unordered if function is operator.ne else builder.fcmp_ordered
    else:
        emit = builder.icmp_signed if kind.is_signed else builder.icmp_unsigned
    return emit(RELATIONS[function], a, b)


def _with_zero(e: "Emitter", function: Callable, kind: Number, a: Word) -> Word:
    return compare(e, function, kind, a, a.type(0))


def _basic(name: str, on_bits: str) -> Callable:
    def emit(e: "Emitter", kind: Number, raises: bool, a: Word, b: Word) -> Word:
        builder = e.builder
        if kind.is_float or a.type == BIT or not raises:
            chosen = f"f{name}" if kind.is_float else on_bits if a.type == BIT else name
            return getattr(builder, chosen)(a, b)
        both = getattr(builder, f"s{name}_with_overflow")(a, b)
        e.check(builder.not_(builder.extract_value(both, 1)), TOO_LARGE)
        return builder.extract_value(both, 0)

    return emit


add = _basic("add", "or_")
subtract = _basic("sub", "xor")
multiply = _basic("mul", "and_")


def _require_divisor(e: "Emitter", kind: Number, b: Word) -> None:
    if not (isinstance(b, ir.Constant) and b.constant):
        e.check(_with_zero(e, operator.ne, kind, b), ZeroDivisionError)


def divide(e: "Emitter", kind: Number, raises: bool, a: Word, b: Word) -> Word:
    if raises:
        _require_divisor(e, kind, b)
    return e.builder.fdiv(a, b)


def _divide_with_remainder(
    e: "Emitter", kind: Number, raises: bool, a: Word, b: Word
) -> tuple[Word, Word]:
    """The quotient is rounded down, so the remainder has the sign of the divisor."""
    builder = e.builder
    if raises:
        _require_divisor(e, kind, b)
    else:
        e.check(_with_zero(e, operator.ne, kind, b), "takes a remainder by zero")
    if kind.is_float:
        remainder = c_function(e, "fmod", a, b)
        quotient = builder.fdiv(builder.fsub(a, remainder), b)
    elif kind.is_signed:
        lowest = a.type(-(2 ** (a.type.width - 1)))
        e.check(builder.icmp_signed("!=", a, lowest), TOO_LARGE)
        quotient, remainder = builder.sdiv(a, b), builder.srem(a, b)
    else:
        return builder.udiv(a, b), builder.urem(a, b)
    is_left = _with_zero(e, operator.ne, kind, remainder)
    signs = [_with_zero(e, operator.lt, kind, word) for word in (remainder, b)]
    wraps = builder.and_(is_left, builder.xor(*signs))
    remainder = builder.select(wraps, add(e, kind, False, remainder, b), remainder)
    quotient = builder.select(wraps, subtract(e, kind, False, quotient, a.type(1)), quotient)
    if not kind.is_float:
        return quotient, remainder
    floor = intrinsic(e, "floor", quotient)
    rounds_up = builder.fcmp_ordered(">", builder.fsub(quotient, floor), a.type(0.5))
    floor = builder.select(rounds_up, builder.fadd(floor, a.type(1)), floor)
    zero = intrinsic(e, "copysign", a.type(0), builder.fdiv(a, b))
    return (
        builder.select(_with_zero(e, operator.ne, kind, quotient), floor, zero),
        builder.select(is_left, remainder, intrinsic(e, "copysign", a.type(0), b)),
    )


def _square(e: "Emitter", a: Word) -> Word:
    """pow(a, 2). It is the rounded product unless that lies almost halfway between two floats."""
    builder = e.builder
    square = builder.fmul(a, a)
    error = intrinsic(e, "fma", a, a, builder.fneg(square))
    margin = builder.fadd(square, builder.fmul(error, a.type(0.5 / _POW_ERROR)))
    is_clear = builder.fcmp_ordered("==", margin, square)
    start = builder.block
    with builder.if_then(builder.not_(is_clear), likely=False):
        exact = c_function(e, "pow", a, a.type(2))
        other = builder.block
    result = builder.phi(a.type)
    result.add_incoming(square, start)
    result.add_incoming(exact, other)
    return result


def power(e: "Emitter", kind: Number, raises: bool, a: Word, b: Word) -> Word:
    builder = e.builder
    exponent = b.constant if isinstance(b, ir.Constant) else None
    if kind.is_float:
        result = _square(e, a) if exponent == 2 else c_function(e, "pow", a, b)
        if raises:
            is_finite = builder.fcmp_ordered(
                "<", intrinsic(e, "fabs", result), a.type(float("inf"))
            )
            e.check(is_finite, "computes a power that is complex or not finite")
        return result
    if exponent in (1, 2, 3, 4):
        result = a
        for _ in range(exponent - 1):
            result = multiply(e, kind, raises, result, a)
        return result
    e.check(builder.icmp_unsigned("<", b, b.type(64)), "computes a negative or very high power")
    entry = builder.block
    head, body, done = (builder.append_basic_block() for _ in range(3))
    builder.branch(head)
    builder.position_at_end(head)
    result, left = builder.phi(a.type), builder.phi(a.type)
    builder.cbranch(_with_zero(e, operator.ne, kind, left), body, done)
    builder.position_at_end(body)
    following = multiply(e, kind, raises, result, a), builder.sub(left, a.type(1))
    for phi, first, word in zip((result, left), (a.type(1), b), following):
        phi.add_incoming(first, entry)
        phi.add_incoming(word, builder.block)
    builder.branch(head)
    builder.position_at_end(done)
    return result


def _shift(leftwards: bool) -> Callable:
    def emit(e: "Emitter", kind: Number, raises: bool, a: Word, b: Word) -> Word:
        builder = e.builder
        e.check(builder.icmp_unsigned("<", b, b.type(b.type.width)), TOO_LARGE)
        if not leftwards:
            return (builder.ashr if kind.is_signed else builder.lshr)(a, b)
        result = builder.shl(a, b)
        if raises:
            e.check(builder.icmp_signed("==", builder.ashr(result, b), a), TOO_LARGE)
        return result

    return emit


def negative(e: "Emitter", kind: Number, raises: bool, a: Word) -> Word:
    return e.builder.fneg(a) if kind.is_float else subtract(e, kind, raises, a.type(0), a)


def absolute(e: "Emitter", kind: Number, raises: bool, a: Word) -> Word:
    if kind.is_float:
        return intrinsic(e, "fabs", a)
    if not kind.is_signed:
        return a
    return e.builder.select(_with_zero(e, operator.lt, kind, a), negative(e, kind, raises, a), a)


def high_product(e: "Emitter", a: Word, b: Word) -> Word:
    wide = ir.IntType(128)
    whole = e.builder.mul(e.builder.zext(a, wide), e.builder.zext(b, wide))
    return e.builder.trunc(e.builder.lshr(whole, wide(64)), INT)


OPERATORS: dict[Callable, Callable] = {
    operator.add: add,
    operator.sub: subtract,
    operator.mul: multiply,
    operator.truediv: divide,
    operator.floordiv: lambda *arguments: _divide_with_remainder(*arguments)[0],
    operator.mod: lambda *arguments: _divide_with_remainder(*arguments)[1],
    operator.pow: power,
    operator.lshift: _shift(leftwards=True),
    operator.rshift: _shift(leftwards=False),
    operator.and_: lambda e, kind, raises, a, b: e.builder.and_(a, b),
    operator.or_: lambda e, kind, raises, a, b: e.builder.or_(a, b),
    operator.xor: lambda e, kind, raises, a, b: e.builder.xor(a, b),
    operator.neg: negative,
    operator.pos: lambda e, kind, raises, a: a,
    operator.abs: absolute,
    operator.invert: lambda e, kind, raises, a: e.builder.not_(a),
}
