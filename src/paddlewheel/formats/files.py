"""Reading files that may be damaged, and writing them so that a failure loses nothing."""

from __future__ import annotations

import math
import operator
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument

File: TypeAlias = str | os.PathLike[str] | BinaryIO
Content: TypeAlias = bytes | Callable[[BinaryIO], object] | None
"""What a file is to hold, or a function that writes that. None stands for no file."""


class BoundedReader:
    """Reads the rest of a stream, and refuses a length that exceeds what is left before allocating for it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        start = stream.tell()
        self.remaining = stream.seek(0, os.SEEK_END) - start
        stream.seek(start)

    def _claim(self, count: int) -> int:
        if not 0 <= count <= self.remaining:
            raise EOFError(f"it ends too early: {count} more bytes are needed, but {self.remaining} are left")
        self.remaining -= count
        return count

    def read(self, count: int) -> bytes:
        return self._stream.read(self._claim(count))

    def read_array(self, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
        """A writable array of the next bytes, which are not held a second time."""
        content = np.empty(self._claim(math.prod(map(operator.index, shape)) * dtype.itemsize), np.uint8)
        if self._stream.readinto(content) != content.size:  # type: ignore[attr-defined]
            raise EOFError("it became shorter while it was read")
        return np.ndarray(shape, dtype, content)

    def readline(self) -> bytes:
        line = self._stream.readline()
        self.remaining -= len(line)
        return line

    def peek(self, count: int) -> bytes:
        head = self._stream.read(count)
        self._stream.seek(-len(head), os.SEEK_CUR)
        return head


@contextmanager
def decoding(name: object) -> Iterator[None]:
    """Turn whatever bad content causes into one error that names the file."""
    try:
        yield
    except (OSError, MemoryError):
        raise
    except Exception as error:
        raise InvalidArgument(f"cannot read {name}: {error}") from error


@contextmanager
def replacing(path: str | os.PathLike[str], draft_name: str | None = None) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` atomically, once it is complete. Missing folders are made."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device cannot be replaced
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()  # a link stays, and its target is replaced
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(draft_name or f".{uuid.uuid4().hex}.tmp")  # tempfile would ignore the umask
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def replace_all(files: Mapping[str, Content]) -> None:
    """Write files that belong together. None of them changes unless all can be written."""
    with ExitStack() as drafts:
        for path, content in reversed(list(files.items())):  # the stack renames them in reverse
            if content is not None:
                stream = drafts.enter_context(replacing(path))
                stream.write(content) if isinstance(content, bytes) else content(stream)
                stream.flush()
    for path, content in files.items():
        if content is None:
            Path(path).unlink(missing_ok=True)
