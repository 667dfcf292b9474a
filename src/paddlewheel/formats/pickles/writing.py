"""Writing pickles that Paddle reads."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from typing import Any, BinaryIO, ClassVar

from paddlewheel.formats.pickles.stand_ins import StandIn, reduced
from paddlewheel.ir.dtypes import DType


class _StandInPickler(pickle._Pickler):
    """Built on pickle's Python class, because the C one refuses to name a class that cannot be imported."""

    write: Callable[[bytes], None]
    save: Callable[[Any], None]

    def __init__(self, stream: BinaryIO, protocol: int, reduce: Callable[[Any], Any] | None) -> None:
        super().__init__(stream, protocol)
        self._reduce = reduce

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, StandIn):
            return reduced(value)
        return NotImplemented if self._reduce is None else self._reduce(value)

    def save_global(self, value: Any, name: str | None = None) -> None:
        if isinstance(value, type) and issubclass(value, StandIn):
            self.save(value._stands_for.module)
            self.save(value._stands_for.name)
            self.write(pickle.STACK_GLOBAL)
        else:
            super().save_global(value, name)  # type: ignore[misc]

    def save_dtype(self, dtype: DType) -> None:
        self.write(pickle.GLOBAL + b"paddle\ndtype\n" + pickle.EMPTY_TUPLE + pickle.NEWOBJ)
        self.write(pickle.BININT1 + bytes([dtype.value]) + pickle.BUILD)

    dispatch: ClassVar[dict[Any, Any]] = {**pickle._Pickler.dispatch, DType: save_dtype}


def write_pickle(
    stream: BinaryIO, value: Any, protocol: int, reduce: Callable[[Any], Any] | None = None
) -> None:
    """`reduce` gives an object's `__reduce__` value, or NotImplemented to leave that to the object."""
    _StandInPickler(stream, protocol, reduce).dump(value)
