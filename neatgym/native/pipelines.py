"""numba's compiler, with less work for LLVM.

Left alone, numba optimises each function three times and turns it into machine code, and does all
that again for every function that it is linked into. Here a helper stays plain IR, and a kernel is
optimised once, with its helpers in it.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler
from numba.core.environment import lookup_environment


class _Library(codegen.JITCodeLibrary):
    """The passes left out serve to remove reference counting, of which kernels have none."""

    unrolls_loops = True

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = True
        tuning.slp_vectorization = False
        tuning.loop_unrolling = self.unrolls_loops
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        """A helper finds its Python objects, such as what it prints, through a global variable."""
        super()._finalize_final_module()
        for variable in self._final_module.global_variables:
            if (environment := lookup_environment(variable.name)) is not None:
                self._codegen.set_env(variable.name, environment)


class _KernelLibrary(_Library):
    unrolls_loops = False  # that would take a quarter of LLVM's time, and make no kernel faster


class _HelperLibrary(_Library):
    """It is only ever linked into others."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> "_HelperLibrary":
        """numba asks for this only to call `set_env`, which the library that links it does."""
        return self

    def set_env(self, name: str, environment: object) -> None:
        pass


class CallbackPipeline(compiler.Compiler):
    """A loop in a `Sim` has to be unrolled before the loop over lanes can be vectorised."""

    _library_class = _Library

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = self._library_class(self.state.targetctx.codegen(), "neatgym")
        self.state.library.enable_object_caching()


class KernelPipeline(CallbackPipeline):
    _library_class = _KernelLibrary


class HelperPipeline(CallbackPipeline):
    _library_class = _HelperLibrary
