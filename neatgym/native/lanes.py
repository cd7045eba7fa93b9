"""SIMD across lanes. A lane holds one episode or sample; a row holds one number for each lane."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64  # in play at once, so that one uint64 has a bit for each
VECTOR = 8  # the fewest lanes that an instruction works on
ROW = LANES + 32  # a pass may run past the last lane


def rows(count: int) -> np.ndarray:
    """Zeroed float32 (count, ROW), starting on a cache line."""
    memory = np.zeros(count * ROW + 16, np.float32)
    skip = -memory.__array_interface__["data"][0] % 64 // 4
    return memory[skip : skip + count * ROW].reshape(count, ROW)


class _Distinct(ir.MDValue):
    def __init__(self, module: Any) -> None:
        super().__init__(module, [], name=str(len(module.metadata)))

    def descr(self, buffer: list[str]) -> None:
        buffer.append("distinct ")
        super().descr(buffer)

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def lane_loop(width: int, independent: bool) -> Any:
    """An intrinsic `loop(body, args)` that runs `body(lane, *args)` as one vector of lanes.

    A plain loop of so few turns would be unrolled before LLVM's vectoriser saw it.
    `independent` promises that no lane touches another's memory; without it LLVM must prove so.
    A body that cannot be vectorised still runs, one lane at a time.
    """

    @intrinsic
    def loop(typing: Any, body: Any, arguments: Any) -> tuple:
        call = typing.resolve_function_type(body, (types.intp, *arguments), {})

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            module, entry = builder.module, builder.block
            values = [
                context.cast(builder, value, given, wanted)
                for value, given, wanted in zip(
                    cgutils.unpack_tuple(builder, args[1]), arguments, call.args[1:]
                )
            ]
            top, end = builder.append_basic_block("lane"), builder.append_basic_block("lanes.end")
            builder.branch(top)
            builder.position_at_end(top)
            lane = builder.phi(cgutils.intp_t)
            compiled = body.dispatcher.overloads[call.args]
            context.add_linking_libs([compiled.library])
            context.call_internal(builder, compiled.fndesc, call, [lane, *values])
            following = builder.add(lane, cgutils.intp_t(1))
            lane.add_incoming(cgutils.intp_t(0), entry)
            lane.add_incoming(following, builder.block)
            more = builder.icmp_signed("<", following, cgutils.intp_t(width))
            latch = builder.cbranch(more, top, end)
            hints: list = [["llvm.loop.unroll.disable"]]
            if "+avx512f" not in context.codegen().magic_tuple()[2]:  # there, one vector holds all
                hints.append(["llvm.loop.interleave.count", cgutils.int32_t(width // VECTOR)])
            if independent:
                group = _Distinct(module)
                hints.append(["llvm.loop.parallel_accesses", group])
                for instruction in top.instructions:
                    if isinstance(instruction, ir.CallInstr):
                        instruction.set_metadata("llvm.access.group", group)
            identity = _Distinct(module)
            identity.operands = (identity, *(module.add_metadata(hint) for hint in hints))
            latch.set_metadata("llvm.loop", identity)
            builder.position_at_end(end)
            return context.get_dummy_value()

        return types.none(body, arguments), build

    return loop


each_lane = lane_loop(VECTOR, independent=True)


@intrinsic
def nonzero_lanes(_: Any, row: Any) -> tuple:
    """A uint64 with a bit set for each lane of a float32 row that is not zero."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), LANES)
        loaded = builder.load(builder.bitcast(args[0], vector.as_pointer()), align=4)
        flags = builder.fcmp_unordered("!=", loaded, ir.Constant(vector, None))
        return builder.bitcast(flags, ir.IntType(LANES))

    return types.uint64(row), build


def summing(width: int) -> Any:
    """An intrinsic `add_up(out, values, terms, count)` over `width` lanes.

    `terms` is int32: a bias, then `count` pairs of (offset into values, weight), where bias and
    weight are float32 bits. The sum stays in registers, which numba cannot be told to do.
    """

    @intrinsic
    def add_up(_: Any, out: Any, values: Any, terms: Any, count: Any) -> tuple:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            out, values, terms, count = args
            vector = ir.VectorType(ir.FloatType(), width)
            zeros = ir.Constant(ir.VectorType(cgutils.int32_t, width), None)
            fuse = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{width}f32"
            )

            def spread(bits: Any) -> Any:
                number = builder.load(builder.bitcast(bits, ir.FloatType().as_pointer()))
                first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
                return builder.shuffle_vector(first, first, zeros)

            total = cgutils.alloca_once_value(builder, spread(terms))
            with cgutils.for_range(builder, count) as term:
                weight = builder.gep(builder.gep(terms, [term.index]), [term.index])
                offset = builder.load(builder.gep(weight, [cgutils.intp_t(1)]))
                source = builder.bitcast(builder.gep(values, [offset]), vector.as_pointer())
                factors = [spread(builder.gep(weight, [cgutils.intp_t(2)]))]
                factors += [builder.load(source, align=4), builder.load(total)]
                builder.store(builder.call(fuse, factors), total)
            builder.store(builder.load(total), builder.bitcast(out, vector.as_pointer()), align=4)
            return context.get_dummy_value()

        return types.none(out, values, terms, types.intp), build

    return add_up
