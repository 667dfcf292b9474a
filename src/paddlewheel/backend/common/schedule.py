"""Steps made ready to run, at one set of sizes."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from paddlewheel.backend.common.memory_map import NO_MEMORY, Allocation, HostCall, Placement
from paddlewheel.support.errors import PaddleError
from paddlewheel.tensor.context import silenced
from paddlewheel.tensor.tensor import Tensor


class Schedule(ABC):
    """It has the fields of a `MemoryMap`, with plain numbers. Threads may share it."""

    __slots__ = ("_allocations", "_outputs", "_preset")
    _allocations: Sequence[Allocation]
    _preset: Sequence[Any]
    _outputs: Sequence[Placement]

    @abstractmethod
    def run(self, arrays: list[Any]) -> list[Any]:
        """From the inputs to the outputs. It appends the run's other arrays to the list."""

    def run_on_tensors(self, tensors: Sequence[Tensor]) -> list[Any]:
        arrays = []
        for tensor in tensors:  # quicker than `map` or a comprehension, for a few
            arrays.append(tensor._data)
        return self.run(arrays)

    @staticmethod
    @abstractmethod
    def view(memory: Any, offset: int, shape: tuple[int, ...], dtype: Any, strides: tuple[int, ...]) -> Any:
        """An array that starts `offset` bytes after the start of `memory`."""

    @staticmethod
    @abstractmethod
    def _row_major(result: Any) -> Any: ...

    @abstractmethod
    def _code(self) -> bytes:
        """Bytes that identify the launches and their arguments."""

    def fingerprint(self) -> bytes:
        """A hash that is equal for schedules that compute the same, if they have no host steps."""
        memory = repr(([size for size, *_ in self._allocations], self._outputs)).encode()
        return hashlib.sha256(self._code() + memory + b"".join(x.tobytes() for x in self._preset)).digest()

    def _placed(self, placements: Sequence[Placement], arrays: Sequence[Any]) -> list[Any]:
        return [arrays[at] if isinstance(at, int) else self.view(arrays[at[0]], *at[1:]) for at in placements]

    def _run_host_call(self, call: HostCall, arrays: list[Any]) -> None:
        name, kernel, operands, results, dead = call
        for slot in dead:
            arrays[slot] = NO_MEMORY
        try:
            found = silenced().run(kernel, *self._placed(operands, arrays))
        except PaddleError as error:
            error.op = error.op or name
            raise
        for array, (slot, shape, dtype) in zip([found] if len(results) == 1 else found, results, strict=True):
            # Native code is about to read it, and trusts the planned shape and dtype.
            assert array.shape == shape and array.dtype == dtype, f"{name} broke its type rule"
            arrays[slot] = self._row_major(array)
