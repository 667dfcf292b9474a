"""The journal of a whole trace, in which a side effect is a graph break."""

from __future__ import annotations

import array
import weakref
from collections.abc import Callable, Iterable, Iterator, MappingView
from operator import attrgetter
from typing import Any, NoReturn

import numpy as np

from paddlewheel.capture.state.journal import Journal
from paddlewheel.capture.state.locations import Contents, Location, is_a
from paddlewheel.support.errors import NeedsData
from paddlewheel.tensor.sparse import SparseTensor
from paddlewheel.tensor.tensor import Tensor

MAX_ITEMS = 200_000
MAX_ARRAY_BYTES = 16 << 20
"""Past these limits, checking the guard at each call would cost more than a graph saves."""

_UNGUARDABLE = (Iterator, MappingView, bytearray, memoryview, array.array, np.void, *weakref.ProxyTypes)

tensor_metadata = attrgetter("_data.shape", "_data.dtype", "stop_gradient", "persistable")
"""What a guard checks of a tensor in Python state. Its data is an input of the graph."""


class GraphBreak(BaseException):
    """No graph can stand in for this call, so all of it runs eagerly, even with `full_graph`.

    It is not an `Exception`, so that it passes through the `except Exception` of traced code.
    """


class TraceJournal(Journal):
    """A write aborts the trace before it is made. So there is nothing to undo, whatever other threads do."""

    def __init__(self, abort: Callable[[BaseException], NoReturn]) -> None:
        super().__init__()
        self._abort = abort
        self.arguments: dict[int, Any] = {}
        """The arguments' tensors and containers. The key describes them, so they need no guard."""
        self.tensors: list[Tensor] = []
        """The tensors that were found in Python state. `metadata` has a row for each."""
        self.metadata: list[tuple[Any, ...]] = []
        self.queries: list[tuple[Callable[[], Any], Any]] = []
        self._items = self._array_bytes = 0

    def add_arguments(self, objects: list[Any], keyed: list[Any]) -> None:
        """Start from a call's arguments, sorted as `Arguments` has them."""
        for value in objects:
            self.mark_preexisting(value)
            self.escape(value)
        for value in keyed:
            self.arguments |= {id(x): x for x in (value, getattr(value, "__dict__", value))}

    def __contains__(self, value: object) -> bool:
        return id(value) in self.arguments or super().__contains__(value)

    def mark_preexisting(self, value: Any) -> None:
        if type(value) is SparseTensor:
            for part in (*value._pattern, value._values):
                self.mark_preexisting(part)
        elif is_a(value, Tensor) and id(value) not in self.preexisting:
            self.tensors.append(value)
            self.metadata.append(tensor_metadata(value))
        super().mark_preexisting(value)

    def logs_reads_of(self, location: Location) -> bool:
        return super().__contains__(location.holder)

    def _read_contents(self, container: Any) -> Iterable[Any]:
        location = Contents(container)
        if location in self.reads:
            return ()
        if not is_a(container, np.ndarray):
            self._items += sum(map(len, location.views()))
            if self._items > MAX_ITEMS:
                self.side_effect(f"it reads containers with more than {MAX_ITEMS} items")
            return super()._read_contents(container)
        self._array_bytes += container.nbytes
        if self._array_bytes > MAX_ARRAY_BYTES or container.dtype.hasobject:
            self.side_effect(f"it reads NumPy arrays of objects, or of more than {MAX_ARRAY_BYTES >> 20} MiB")
        self.reads[location] = location.get()
        return ()

    def escape_object(self, value: Any) -> None:
        if is_a(value, _UNGUARDABLE):
            self.side_effect(f"it uses a {type(value).__name__} from outside, whose changes cannot be seen")

    def write(self, location: Location) -> None:
        if location.holder in self:
            self.side_effect(f"it changes Python state: {location.name}")

    def query(self, call: Callable[[], Any], result: Any) -> None:
        self.queries.append((call, result))
        super().query(call, result)

    def side_effect(self, reason: str) -> NoReturn:
        self._abort(GraphBreak(reason))

    def opaque_call(self, name: str) -> NoReturn:
        self._abort(NeedsData(f"it calls compiled code that may depend on more than its arguments: {name}"))
