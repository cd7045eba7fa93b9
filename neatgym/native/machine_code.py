"""Turns a module of LLVM IR into machine code for numba's target, and keeps that on disk.

The key of a file is a hash of the IR itself, so no edit and no changed constant can go unnoticed.
"""

import contextlib
import hashlib
import os
from pathlib import Path

import llvmlite.binding as llvm
from numba.core import config
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from neatgym.common.files import replacing
from neatgym.native.cache import cache_folder, source_hash

_MAX_FILES = 200
_CHECKSUM_BYTES = 32


class MachineCode:
    """`address` is that of the function `entry`, for as long as this object lives.

    Args:
        source: The IR.
        late: IR that defines functions which `source` declares. It is inlined after optimising.
    """

    def __init__(self, source: str, late: str) -> None:
        with global_compiler_lock:
            codegen = cpu_target.target_context.codegen()
            options = {"opt": 2}
            codegen._customize_tm_options(options)
            target = llvm.Target.from_triple(llvm.get_process_triple())
            machine = target.create_target_machine(**options)
            key = repr((source, late, codegen.magic_tuple(), llvm.llvm_version_info, source_hash()))
            folder = cache_folder()
            path = folder and folder / f"translated-{hashlib.sha256(key.encode()).hexdigest()}.o"
            code = _read(path) if path else None
            if code is None:
                code = _compile(source, late, machine)
                if path:
                    _write(path, code)
            self._engine = llvm.create_mcjit_compiler(
                llvm.parse_assembly(""), machine, use_lmm=config.USE_LLVMLITE_MEMORY_MANAGER
            )
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()
            self.address: int = self._engine.get_function_address("entry")


def _compile(source: str, late: str, machine: llvm.TargetMachine) -> bytes:
    def parse(text: str) -> llvm.ModuleRef:
        module = llvm.parse_assembly(text)
        module.triple = machine.triple
        module.data_layout = str(machine.target_data)
        return module

    module = parse(source)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = False  # loops are short, and vectorising doubles the time
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    module.link_in(parse(late))
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_instruction_combine_pass()
    passes.add_jump_threading_pass()
    passes.add_simplify_cfg_pass()
    passes.add_dead_store_elimination_pass()
    passes.run(module, llvm.create_pass_builder(machine, tuning))
    for function in module.functions:  # a missing one would end the process
        is_foreign = function.is_declaration and not function.name.startswith("llvm.")
        if is_foreign and not llvm.address_of_symbol(function.name):
            raise LookupError(f"the C library has no {function.name}")
    return machine.emit_object(module)


def _read(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        content = path.read_bytes()
        os.utime(path)
    except OSError:
        return None
    code = content[_CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == content[:_CHECKSUM_BYTES] else None


def _write(path: Path, code: bytes) -> None:
    """Also deletes the files that have gone unused the longest."""
    with contextlib.suppress(Exception):
        with replacing(path) as scratch:
            scratch.write_bytes(hashlib.sha256(code).digest() + code)
        for old in sorted(path.parent.glob("translated-*.o"), key=os.path.getmtime)[:-_MAX_FILES]:
            old.unlink()
