"""Compiles ordinary Python arithmetic to float32 code that a lane loop can vectorise.

Left alone, numba widens `0.5 * x` to float64, and calls libm for `math.sin`. A function that
goes through `single` computes in float32, gets the stand-ins of `neatgym.native.maths`, and has
the plain functions that it calls compiled in the same way.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import compiler, compiler_machinery, ir, ir_utils
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import intrinsic

from neatgym.native.jit import inlined

STAND_INS: dict[Any, Any] = {}  # a library function, and what is compiled in its place
_NAMES = ("add", "sub", "mul", "truediv", "mod", "lt", "le", "gt", "ge", "eq", "ne")


def _narrowing(function: Callable) -> Any:
    @intrinsic
    def operation(typing: Any, a: Any, b: Any) -> tuple | None:
        callee, operands = function, (a, b)
        scalars = all(isinstance(x, types.Integer | types.Float | types.Boolean) for x in operands)
        fractional = any(isinstance(x, types.Float) for x in operands)
        if scalars and (fractional or function is operator.truediv):
            callee, operands = STAND_INS.get(function, function), (types.float32, types.float32)
        kind = typing.resolve_value_type(callee)
        call = typing.resolve_function_type(kind, operands, {})

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            implementation = context.get_function(kind, call)
            context.add_linking_libs(getattr(implementation, "libs", ()))
            return implementation(builder, args)

        return call and (call.return_type(*call.args), build)

    return operation


_OPERATIONS = {getattr(operator, name): _narrowing(getattr(operator, name)) for name in _NAMES}


def _narrowed(value: Any, compiled: dict) -> Any:
    if isinstance(value, float):
        return np.float32(value)
    if callable(value) and value in STAND_INS:
        return STAND_INS[value]
    if inspect.isfunction(value) and not str(value.__module__).startswith("numpy"):
        return single(value, compiled)
    return value


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Narrow(compiler_machinery.FunctionPass):
    _name = "neatgym_narrow_to_float32"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        modules: dict[str, Any] = {}
        for block in state.func_ir.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                if isinstance(statement, ir.Assign):
                    self._rewrite(statement, block, modules, state.compiled)
                block.body.append(statement)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True

    def _rewrite(self, assign: Any, block: Any, modules: dict, compiled: dict) -> None:
        value, place = assign.value, assign.loc
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            known = value.value
        elif not isinstance(value, ir.Expr):
            return
        elif value.op == "getattr" and value.value.name in modules:
            known = getattr(modules[value.value.name], value.attr, None)
        else:
            operation = value._kws.get("immutable_fn", value._kws.get("fn"))
            if value.op in ("binop", "inplace_binop") and operation in _OPERATIONS:
                callee = block.scope.redefine("$narrow", place)
                named = ir.Global(operation.__name__, _OPERATIONS[operation], place)
                block.body.append(ir.Assign(named, callee, place))
                assign.value = ir.Expr.call(callee, (value.lhs, value.rhs), (), place)
            return
        if inspect.ismodule(known):
            modules[assign.target.name] = known
        elif (narrowed := _narrowed(known, compiled)) is not known:
            assign.value = ir.Global(getattr(known, "__name__", "number"), narrowed, place)


def single(function: Callable, compiled: dict | None = None) -> Any:
    """Compile `function` for lane loops. `compiled` holds those that its siblings share."""
    shared = {} if compiled is None else compiled

    class Pipeline(compiler.CompilerBase):
        def define_pipelines(self) -> list:
            self.state.compiled = shared
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            passes.add_pass_after(_Narrow, InlineClosureLikes)
            passes.finalize()
            return [passes]

    if function not in shared:
        shared[function] = inlined(function, Pipeline, boundscheck=True)
    return shared[function]
