"""SIMD across lanes. A lane holds one episode or sample; a row holds one number for each lane."""

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neatgym.native.aliases import (
    Builder,
    Context,
    Implementation,
    NumbaType,
    Signature,
    TypingContext,
    Value,
    Values,
)

LANES = 64  # in use at once, so that one uint64 has a bit for each
VECTOR = 8  # the fewest lanes that an instruction works on
ROW = LANES + 4 * VECTOR  # a row's length: a pass of four vectors may start at the last lane

_CACHE_LINE_BYTES = 64
_FLOAT_BYTES = 4


def rows(count: int) -> np.ndarray:
    """Zeroed float32 (count, ROW), starting on a cache line."""
    memory = np.zeros(count * ROW + _CACHE_LINE_BYTES // _FLOAT_BYTES, np.float32)
    address = memory.__array_interface__["data"][0]
    padding = -address % _CACHE_LINE_BYTES // _FLOAT_BYTES
    return memory[padding : padding + count * ROW].reshape(count, ROW)


class _DistinctMetadata(ir.MDValue):
    """An LLVM metadata node that is never merged with an equal one. llvmlite has no such node."""

    def __init__(self, module: ir.Module) -> None:
        super().__init__(module, [], name=str(len(module.metadata)))

    def descr(self, buffer: list[str]) -> None:
        buffer.append("distinct ")
        super().descr(buffer)

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def _vectoriser_hints(
    context: Context, body: ir.Block, width: int, independent: bool
) -> ir.MDValue:
    """The `llvm.loop` metadata that has a loop over `width` lanes vectorised."""
    module = body.module
    hints: list[list] = [["llvm.loop.unroll.disable"]]
    _, _, cpu_features = context.codegen().magic_tuple()
    if "+avx512f" not in cpu_features:  # with AVX-512, one register holds all the lanes
        hints.append(["llvm.loop.interleave.count", cgutils.int32_t(width // VECTOR)])
    if independent:
        access_group = _DistinctMetadata(module)
        hints.append(["llvm.loop.parallel_accesses", access_group])
        for instruction in body.instructions:
            if isinstance(instruction, ir.CallInstr):
                instruction.set_metadata("llvm.access.group", access_group)
    loop_id = _DistinctMetadata(module)
    loop_id.operands = (loop_id, *(module.add_metadata(hint) for hint in hints))
    return loop_id


def lane_loop(width: int, independent: bool) -> Callable:
    """An intrinsic `loop(body, args)` that runs `body(lane, *args)` on all lanes at once.

    A plain loop of so few iterations would be unrolled before LLVM's vectoriser saw it. A body
    that cannot be vectorised still runs, one lane at a time.

    Args:
        width: The number of lanes, a multiple of VECTOR.
        independent: Promises that no lane touches another's memory. Otherwise LLVM must prove it.
    """

    @intrinsic
    def loop(
        typing: TypingContext, body: types.Dispatcher, arguments: types.Tuple
    ) -> Implementation:
        call = typing.resolve_function_type(body, (types.intp, *arguments.types), {})

        def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
            _, packed = args
            unpacked = cgutils.unpack_tuple(builder, packed)
            values = [
                context.cast(builder, value, given, wanted)
                for value, given, wanted in zip(unpacked, arguments.types, call.args[1:])
            ]
            entry = builder.block
            loop_body = builder.append_basic_block("lane")
            loop_end = builder.append_basic_block("lanes.end")
            builder.branch(loop_body)

            builder.position_at_end(loop_body)
            lane = builder.phi(cgutils.intp_t)
            compiled = body.dispatcher.overloads[call.args]
            context.add_linking_libs([compiled.library])
            context.call_internal(builder, compiled.fndesc, call, [lane, *values])
            next_lane = builder.add(lane, cgutils.intp_t(1))
            lane.add_incoming(cgutils.intp_t(0), entry)
            lane.add_incoming(next_lane, builder.block)
            more = builder.icmp_signed("<", next_lane, cgutils.intp_t(width))
            latch = builder.cbranch(more, loop_body, loop_end)
            hints = _vectoriser_hints(context, loop_body, width, independent)
            latch.set_metadata("llvm.loop", hints)

            builder.position_at_end(loop_end)
            return context.get_dummy_value()

        return types.none(body, arguments), build

    return loop


each_lane = lane_loop(VECTOR, independent=True)


@intrinsic
def nonzero_lanes(_: TypingContext, row: NumbaType) -> Implementation:
    """A uint64 with a bit set for each lane of a float32 row that is not zero."""

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        (address,) = args
        vector = ir.VectorType(ir.FloatType(), LANES)
        loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=_FLOAT_BYTES)
        flags = builder.fcmp_unordered("!=", loaded, ir.Constant(vector, None))
        return builder.bitcast(flags, ir.IntType(LANES))

    return types.uint64(row), build


def _broadcast(builder: Builder, address: Value, vector: ir.VectorType) -> Value:
    """A vector with the float32 at `address` in every lane."""
    number = builder.load(builder.bitcast(address, ir.FloatType().as_pointer()))
    first_lane = builder.insert_element(vector(None), number, cgutils.int32_t(0))
    zeros = ir.Constant(ir.VectorType(cgutils.int32_t, vector.count), None)
    return builder.shuffle_vector(first_lane, first_lane, zeros)


def weighted_sum(width: int) -> Callable:
    """An intrinsic `add_up(out, values, words, count, weights)`: a node's input, on `width` lanes.

    `words` is int32: a bias, then `count` pairs of (offset into `values`, weight), where bias and
    weight are float32 bits. If `weights` is not 0, each lane has its own bias and weights instead,
    in the rows of `values` from that offset on. The sum stays in registers, which numba cannot be
    told to do.
    """
    vector = ir.VectorType(ir.FloatType(), width)

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        out, values, words, count, weights = args
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{width}f32"
        )

        def row(offset: Value) -> Value:
            address = builder.bitcast(builder.gep(values, [offset]), vector.as_pointer())
            return builder.load(address, align=_FLOAT_BYTES)

        def word(index: Value) -> Value:
            return builder.gep(words, [builder.add(index, index)])

        def shared_weight(index: Value) -> Value:
            return _broadcast(builder, word(index), vector)

        def weight_of_each_lane(index: Value) -> Value:
            return row(builder.add(weights, builder.mul(index, cgutils.intp_t(ROW))))

        def add_up_with(weight: Callable[[Value], Value]) -> None:
            total = cgutils.alloca_once_value(builder, weight(cgutils.intp_t(0)))
            with cgutils.for_range(builder, count) as loop:
                offset = builder.load(builder.gep(word(loop.index), [cgutils.intp_t(1)]))
                factor = weight(builder.add(loop.index, cgutils.intp_t(1)))
                added = builder.call(multiply_add, [factor, row(offset), builder.load(total)])
                builder.store(added, total)
            destination = builder.bitcast(out, vector.as_pointer())
            builder.store(builder.load(total), destination, align=_FLOAT_BYTES)

        with builder.if_else(cgutils.is_null(builder, weights)) as (is_shared, is_not):
            with is_shared:
                add_up_with(shared_weight)
            with is_not:
                add_up_with(weight_of_each_lane)
        return context.get_dummy_value()

    @intrinsic
    def add_up(
        _: TypingContext,
        out: NumbaType,
        values: NumbaType,
        words: NumbaType,
        count: NumbaType,
        weights: NumbaType,
    ) -> Implementation:
        return types.none(out, values, words, types.intp, types.intp), build

    return add_up
