"""`paddlewheel doctor`: what paddlewheel finds on this machine."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import os
import platform
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np

import paddlewheel
from paddlewheel.backend.common.cache import cache_folder, cached_files
from paddlewheel.backend.cpu.target import host
from paddlewheel.backend.cuda import startup
from paddlewheel.command.text import print_rows
from paddlewheel.compiler.settings import settings
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.support.threads import thread_count


def doctor() -> None:
    target, llvm_version = host(settings.instruction_set), ".".join(map(str, llvm.llvm_version_info))
    print_rows(
        [
            ("paddlewheel", paddlewheel.__version__),
            ("Python", f"{platform.python_version()}, NumPy {np.__version__}, LLVM {llvm_version}"),
            ("CPU", f"{target.cpu} ({target.triple})"),
            ("vectors", f"{target.vector_bytes * 8} bits, {target.vector_registers} registers"),
            ("threads", f"{thread_count()} of {os.cpu_count()} logical cores"),
            ("cache", _cache()),
            ("GPU", _gpus()),
        ]
    )
    _check_for_clash()
    _check_native_code()
    print("\nNative code runs, and no other package provides `paddle`.")


def _cache() -> str:
    folder = cache_folder()
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.exists(path))
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        return f"{folder} cannot be written, so each process compiles anew; set PADDLEWHEEL_CACHE"
    sizes = [status.st_size for status in cached_files(folder).values()]
    return f"{folder}: {len(sizes)} kernels, {sum(sizes) / 1e6:.1f} MB"


def _gpus() -> str:
    try:
        return ", ".join(
            startup.properties(number)["name"].decode() for number in range(startup.required_count())
        )
    except PreconditionNotMet as error:
        return f"none: {error.args[0]}"


def _check_for_clash() -> None:
    """Refuse a second `paddle` package.

    PaddlePaddle and paddlewheel install into the same folder, so removing either one damages the other.
    """
    names = {each.name or "" for each in importlib.metadata.distributions()}
    if rivals := " ".join(sorted(name for name in names if name.lower().startswith("paddlepaddle"))):
        raise PreconditionNotMet(
            f"{rivals} is installed too, and also provides `paddle`; "
            f"run `pip uninstall {rivals} paddlewheel`, then install paddlewheel again"
        )
    found, own = importlib.util.find_spec("paddle"), Path(paddlewheel.__file__).parents[1] / "paddle"
    if found is None or found.origin is None or Path(found.origin).parent != own:
        raise PreconditionNotMet(f"`import paddle` finds {found and found.origin}, and not {own}")


def _check_native_code() -> None:
    import paddle

    x = np.linspace(-1, 1, 64 * 64, dtype=np.float32).reshape(64, 64)
    with settings.using(native_threshold=0):
        product = paddle.matmul(paddle.to_tensor(x), paddle.to_tensor(x)).numpy()
    if not np.allclose(product, x @ x, atol=1e-3):
        raise PreconditionNotMet("native code gives a wrong product; PADDLEWHEEL_NATIVE=0 does without it")
