"""Short names for the numba and LLVM types that appear in code generators.

An intrinsic is a function that numba calls with the types of its arguments. It returns a
signature and a code generator, which numba then calls with the arguments' LLVM values.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from llvmlite import ir
from numba.core import base, registry, types, typing

NumbaType: TypeAlias = types.Type
Signature: TypeAlias = typing.Signature
TypingContext: TypeAlias = typing.BaseContext
Context: TypeAlias = base.BaseContext
Dispatcher: TypeAlias = registry.CPUDispatcher  # a compiled function

Builder: TypeAlias = ir.IRBuilder
Value: TypeAlias = ir.Value
Values: TypeAlias = Sequence[Value]

CodeGenerator: TypeAlias = Callable[[Context, Builder, Signature, Values], Value]
Implementation: TypeAlias = tuple[Signature, CodeGenerator]  # what an intrinsic returns
