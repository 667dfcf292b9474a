"""Compiled kernels on disk. Each is named after its source, so a cached one is never stale."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MAX_CACHED_BYTES = 256 << 20
_WRITES_PER_PRUNING = 256
_DIGEST_SIZE = 32
_BLOCK_SIZE = 4096  # bytes that even the smallest file takes up
_CACHED_NAME = re.compile(r"\w+_[0-9a-f]{32}(\.\w+)?")  # a kernel, or its temporary file while it is written


def symbol_for(name: str, *ingredients: object) -> str:
    """A kernel's name in the cache: `name` and a hash of everything that its code depends on."""
    return f"{name}_{hashlib.sha256(repr(ingredients).encode()).hexdigest()[:32]}"


def cached(symbol: str, compile: Callable[[], bytes]) -> bytes:
    """The machine code that is stored under `symbol`. On a miss it is compiled and stored."""
    code = read(symbol)
    if code is None:
        code = compile()
        write(symbol, code)
    return code


def cache_folder() -> Path:
    """`PADDLEWHEEL_CACHE`, or the user's own cache folder."""
    if chosen := os.environ.get("PADDLEWHEEL_CACHE"):
        return Path(chosen, "kernels")
    import platformdirs

    return platformdirs.user_cache_path("paddlewheel") / "kernels"


def _checksum(symbol: str, code: bytes) -> bytes:
    return hashlib.sha256(symbol.encode() + code).digest()


def read(symbol: str) -> bytes | None:
    """What is stored under `symbol`. A file that is missing, damaged or another user's counts as a miss."""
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


def write(symbol: str, code: bytes) -> None:
    """Store `code` under `symbol`, if the disk allows."""
    checksum = _checksum(symbol, code)
    with suppress(OSError):
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if checksum[0] % _WRITES_PER_PRUNING == 0:  # by lot, as most processes write only a few
            _prune(folder)
        descriptor, draft = tempfile.mkstemp(prefix=f"{symbol}.", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(checksum + code)
            os.replace(draft, folder / symbol)
        finally:
            Path(draft).unlink(missing_ok=True)


def cached_files(folder: Path) -> dict[Path, os.stat_result]:
    """The kernels in `folder`, but for those that another process renames or deletes meanwhile."""
    files = {}
    for path in folder.glob("*"):
        if _CACHED_NAME.fullmatch(path.name):
            with suppress(OSError):
                files[path] = path.stat()
    return files


def _prune(folder: Path) -> None:
    """Delete the least recently used kernels past the limit. Other processes may be doing the same."""
    total = 0
    for path, status in sorted(cached_files(folder).items(), key=lambda file: -file[1].st_mtime):
        total += max(status.st_size, _BLOCK_SIZE)
        if total > MAX_CACHED_BYTES:
            with suppress(OSError):
                path.unlink()
