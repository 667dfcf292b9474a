"""From LLVM IR to callable machine code, through a cache of object files on disk."""

from __future__ import annotations

from functools import cache

import llvmlite.binding as llvm

from paddlewheel.backend.common.builder import Index
from paddlewheel.backend.common.cache import cached, symbol_for
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.target import Target, host
from paddlewheel.support.forks import ForkSafeLock

_PLACEHOLDER = "unnamed_kernel"

_lock = ForkSafeLock(delays_forks=True)  # a child must not inherit LLVM in the middle of its work
_addresses: dict[str, int] = {}


def load(name: str, builder: Builder, result: Index) -> int:
    """The address of the builder's function, which returns `result`. The IR itself is the cache's key."""
    text, target = builder.module(_PLACEHOLDER, result), builder.target
    symbol = symbol_for(name, text, target, llvm.llvm_version_info)
    with _lock:
        if symbol not in _addresses:
            code = cached(symbol, lambda: compile_object(text.replace(_PLACEHOLDER, symbol, 1), target))
            engine = _engine()
            engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            engine.finalize_object()
            _addresses[symbol] = engine.get_function_address(symbol)
        return _addresses[symbol]


def compile_object(text: str, target: Target) -> bytes:
    """Kernels come vectorised and unrolled, so a few clean-up passes do, at a fraction of the time of -O3."""
    machine = _machine(target)
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.add_loop_rotate_pass()
    passes.add_new_gvn_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2)))
    return machine.emit_object(module)


def _new_machine(target: Target) -> llvm.TargetMachine:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    family = llvm.Target.from_triple(target.triple)
    return family.create_target_machine(target.cpu, target.features, opt=2, codemodel="jitdefault", jit=True)


_machine = cache(_new_machine)


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine(host()))
