"""From LLVM IR to callable machine code, through a cache of object files on disk."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm

from paddlewheel.cpu.builder import Builder, Index
from paddlewheel.cpu.target import Target, host

MOST_CACHED_BYTES = 256 << 20

_WRITES_PER_PRUNING = 256
_DIGEST_SIZE = 32
_CACHED_NAME = re.compile(r"\w+_[0-9a-f]{32}(\.\w+)?")  # a kernel, or the draft of one
_PLACEHOLDER = "unnamed_kernel"

_lock = threading.RLock()
_addresses: dict[str, int] = {}
_writes = itertools.count()
if hasattr(os, "register_at_fork"):  # a child must not inherit LLVM in the middle of another thread's work
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def load(name: str, builder: Builder, result: Index) -> int:
    """The address of the builder's function. It is named after its text, so a cached one is never stale."""
    text = builder.module(_PLACEHOLDER, result)
    digest = hashlib.sha256(repr((text, builder.target, llvm.llvm_version_info)).encode())
    symbol = f"{name}_{digest.hexdigest()[:32]}"
    with _lock:
        if symbol not in _addresses:
            code = _read_cached(symbol)
            if code is None:
                code = compile_object(text.replace(_PLACEHOLDER, symbol, 1), builder.target)
                _write_cached(symbol, code)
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


def cache_folder() -> Path:
    """`PADDLEWHEEL_CACHE`, or the user's own cache folder."""
    import platformdirs

    return (
        Path(os.environ.get("PADDLEWHEEL_CACHE") or platformdirs.user_cache_path("paddlewheel")) / "kernels"
    )


def _checksum(symbol: str, code: bytes) -> bytes:
    return hashlib.sha256(symbol.encode() + code).digest()


def _read_cached(symbol: str) -> bytes | None:
    """A file that is missing, damaged or another user's costs only a compile."""
    try:
        with open(path := cache_folder() / symbol, "rb") as file:
            if hasattr(os, "geteuid") and os.fstat(file.fileno()).st_uid != os.geteuid():
                return None
            checksum, code = file.read(_DIGEST_SIZE), file.read()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)  # marks it as used; many file systems keep no time of access
    return code if checksum == _checksum(symbol, code) else None


def _write_cached(symbol: str, code: bytes) -> None:
    with suppress(OSError):
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if next(_writes) % _WRITES_PER_PRUNING == 0:
            _prune(folder)
        descriptor, draft = tempfile.mkstemp(prefix=f"{symbol}.", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(_checksum(symbol, code) + code)
            os.replace(draft, folder / symbol)
        finally:
            Path(draft).unlink(missing_ok=True)


def _prune(folder: Path) -> None:
    """Delete the least recently used kernels past the limit. Other processes may be doing the same."""
    files = []
    for path in folder.iterdir():
        if _CACHED_NAME.fullmatch(path.name):
            with suppress(OSError):
                status = path.stat()
                files.append((status.st_mtime, status.st_size, path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > MOST_CACHED_BYTES:
            with suppress(OSError):
                path.unlink()
