"""From LLVM IR to object files, on all cores.

LLVM may run on several threads if each has its own context and target machine. llvmlite's calls release the
GIL, but take one global lock, which the slow ones here go around.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from typing import TypeVar

import llvmlite.binding as llvm

from paddlewheel.backend.cpu.target import Target
from paddlewheel.support.forks import collector_paused
from paddlewheel.support.threads import usable_threads

_SLOW_CALLS = "ParseAssembly", "VerifyModule", "RunNewModulePassManager", "TargetMachineEmitToMemory"
_idle_machines: dict[Target, list[llvm.TargetMachine]] = {}
_thread = threading.local()

Job = TypeVar("Job")


def compile_object(text: str, target: Target) -> bytes:
    """Kernels come vectorised and unrolled, so a few clean-up passes do, at a fraction of the time of -O3."""
    with (
        _own_machine(target) as machine,
        llvm.create_context() as context,
        llvm.parse_assembly(text, context) as module,
    ):
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_loop_rotate_pass()
        passes.add_new_gvn_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(2)))
        return machine.emit_object(module)


def on_all_cores(work: Callable[[Job], None], jobs: Sequence[Job]) -> None:
    """Call `work` on each job, starting them in order. No thread outlives the call, even after Ctrl-C.

    The caller works too, and alone if it must: unlike an executor, this still runs while Python exits.
    """
    waiting, errors, helpers = list(reversed(jobs)), list[BaseException](), []

    def take_jobs() -> None:
        try:
            while not errors:
                try:
                    job = waiting.pop()
                except IndexError:
                    return
                work(job)
        except BaseException as error:
            errors.append(error)

    with collector_paused():  # on a helper, a finalizer could wait for a lock that the caller holds
        try:
            with suppress(RuntimeError):  # the system or the interpreter may refuse more threads
                for _ in range(min(usable_threads(), len(jobs)) - 1):
                    helpers.append(threading.Thread(target=take_jobs, name="paddlewheel-compiler"))
                    helpers[-1].start()
            take_jobs()
        finally:
            waiting.clear()
            for helper in filter(threading.Thread.is_alive, helpers):
                helper.join()
    if errors:
        raise errors[0]


def new_machine(target: Target) -> llvm.TargetMachine:
    """A code generator, which one thread may use at a time."""
    _start_llvm()
    family = llvm.Target.from_triple(target.triple)
    return family.create_target_machine(target.cpu, target.features, opt=2, codemodel="jitdefault", jit=True)


@contextmanager
def _own_machine(target: Target) -> Iterator[llvm.TargetMachine]:
    """A machine that no other thread has. Inside the block, the slow calls take no lock."""
    idle = _idle_machines.setdefault(target, [])
    try:
        machine = idle.pop()
    except IndexError:
        machine = new_machine(target)
    try:
        _thread.shares_nothing = True
        yield machine
    finally:
        _thread.shares_nothing = False
        idle.append(machine)


class _LockUnlessPrivate:
    """llvmlite's lock, as it is for everyone but a thread inside `_own_machine`."""

    def __init__(self, lock: AbstractContextManager[None]) -> None:
        self._lock = lock

    def __enter__(self) -> None:
        if not getattr(_thread, "shares_nothing", False):
            self._lock.__enter__()

    def __exit__(self, *error: object) -> None:
        if not getattr(_thread, "shares_nothing", False):
            self._lock.__exit__(None, None, None)


@cache
def _start_llvm() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for name in _SLOW_CALLS:
        with suppress(AttributeError):  # llvmlite has no public way; if this one goes, threads take turns
            call = getattr(llvm.ffi.lib, f"LLVMPY_{name}")
            call._lock = _LockUnlessPrivate(call._lock)
