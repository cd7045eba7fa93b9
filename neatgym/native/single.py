"""Compiles ordinary Python arithmetic to single precision (float32), so that it vectorises.

Left alone, numba widens `0.5 * x` to float64, and calls libm for `math.sin`. A function that
goes through `single` computes in float32, calls the replacements in `neatgym.native.maths`, and
has the plain functions that it calls compiled in the same way.
"""

import inspect
import operator
from collections.abc import Callable
from types import ModuleType
from typing import TypeAlias

import numpy as np
from numba import types
from numba.core import compiler, compiler_machinery, ir, ir_utils
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import intrinsic

from neatgym.native.aliases import (
    Builder,
    Context,
    Dispatcher,
    Implementation,
    NumbaType,
    Signature,
    TypingContext,
    Value,
    Values,
)
from neatgym.native.jit import inlined
from neatgym.native.pipelines import HelperPipeline

CompiledFunctions: TypeAlias = dict[Callable, Dispatcher]

STAND_INS: dict[Callable, Callable] = {}  # a library function, and what is compiled in its place


def _float32_operator(function: Callable) -> Callable:
    """A binary operator that works in float32 wherever Python would use a float."""

    @intrinsic
    def operation(typing: TypingContext, a: NumbaType, b: NumbaType) -> Implementation | None:
        callee = function
        operands = (a, b)
        scalars = all(isinstance(x, types.Integer | types.Float | types.Boolean) for x in operands)
        any_float = any(isinstance(x, types.Float) for x in operands)
        if scalars and (any_float or function is operator.truediv):
            callee = STAND_INS.get(function, function)
            operands = (types.float32, types.float32)
        callee_type = typing.resolve_value_type(callee)
        call = typing.resolve_function_type(callee_type, operands, {})
        if call is None:
            return None

        def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
            implementation = context.get_function(callee_type, call)
            context.add_linking_libs(getattr(implementation, "libs", ()))
            return implementation(builder, args)

        return call.return_type(*call.args), build

    return operation


_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv, operator.mod)
_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)
_FLOAT32_OPERATORS = {
    function: _float32_operator(function) for function in (*_ARITHMETIC, *_COMPARISONS)
}


def _float32_version(value: object, compiled: CompiledFunctions) -> object:
    """What replaces a constant or a function. Anything else is returned as it is."""
    if isinstance(value, float):
        return np.float32(value)
    if callable(value) and value in STAND_INS:
        return STAND_INS[value]
    if inspect.isfunction(value) and not str(value.__module__).startswith("numpy"):
        return single(value, compiled)
    return value


def _replace_operator(assign: ir.Assign, block: ir.Block) -> None:
    """Turn `a + b` and the like into a call. The callee's definition is appended to `block`."""
    expression = assign.value
    if not isinstance(expression, ir.Expr) or expression.op not in ("binop", "inplace_binop"):
        return
    function = expression.fn if expression.op == "binop" else expression.immutable_fn
    if function in _FLOAT32_OPERATORS:
        callee = block.scope.redefine("$float32_operator", assign.loc)
        definition = ir.Global(function.__name__, _FLOAT32_OPERATORS[function], assign.loc)
        block.body.append(ir.Assign(definition, callee, assign.loc))
        assign.value = ir.Expr.call(callee, (expression.lhs, expression.rhs), (), assign.loc)


def _replace_constant(
    assign: ir.Assign, modules: dict[str, ModuleType], compiled: CompiledFunctions
) -> None:
    """Replace a literal, a global or a module's attribute by its float32 version.

    `modules` collects the variables that hold modules, so that `math.sin` can be looked up.
    """
    source = assign.value
    if isinstance(source, ir.Const | ir.Global | ir.FreeVar):
        constant = source.value
    elif isinstance(source, ir.Expr) and source.op == "getattr" and source.value.name in modules:
        constant = getattr(modules[source.value.name], source.attr, None)
    else:
        return
    if inspect.ismodule(constant):
        modules[assign.target.name] = constant
        return
    replacement = _float32_version(constant, compiled)
    if replacement is not constant:
        assign.value = ir.Global(getattr(constant, "__name__", "number"), replacement, assign.loc)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Float32Pass(compiler_machinery.FunctionPass):
    """Rewrites a function's numba IR, before its types are inferred."""

    _name = "neatgym_narrow_to_float32"

    def __init__(self) -> None:  # abstract in numba's base class
        super().__init__()

    def run_pass(self, state: compiler.StateDict) -> bool:
        modules: dict[str, ModuleType] = {}
        for block in state.func_ir.blocks.values():
            statements = block.body
            block.body = []
            for statement in statements:
                if isinstance(statement, ir.Assign):
                    _replace_constant(statement, modules, state.compiled_functions)
                    _replace_operator(statement, block)
                block.body.append(statement)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


def single(function: Callable, compiled: CompiledFunctions | None = None) -> Dispatcher:
    """Compile a function in float32, to be inlined into lane loops.

    Args:
        function: Plain Python on numbers and tuples.
        compiled: The functions compiled so far; new ones are added. Pass one dict for several
            functions, and a helper that they share is compiled once.
    """
    known = {} if compiled is None else compiled

    class Pipeline(HelperPipeline):
        def define_pipelines(self) -> list[compiler_machinery.PassManager]:
            self.state.compiled_functions = known
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            passes.add_pass_after(_Float32Pass, InlineClosureLikes)
            passes.finalize()
            return [passes]

    if function not in known:
        known[function] = inlined(function, Pipeline, boundscheck=True)
    return known[function]
