"""Row-sparse gradients: those of tables of which a pass has read only some rows.

A recording has no such tensors. It computes the dense gradient, and notes which rows and values that was
scattered from. Whoever can use those takes them, and the dense gradient is then dead code.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from paddlewheel.ir.dims import Extent, same_shape
from paddlewheel.ir.graph import TensorType, Value
from paddlewheel.support.caching import cached_property
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.tensor import Operand, Tensor, alias, is_symbolic, read, storage_of, wrap_value


class Part(NamedTuple):
    """`values[i]` is added to row `rows[i]`. Rows may repeat."""

    rows: Tensor
    values: Tensor


class RowSparse(Tensor):
    """The gradient of a table with `height` rows. As in Paddle, ops see its values: one for each of `rows()`.

    A sum keeps a list of its parts, and joins them when it is first read, so that each is copied once.
    """

    def __init__(self, parts: Sequence[Part], height: Extent) -> None:
        self._parts, self._height = tuple(parts), height

    @cached_property
    def _data(self) -> Any:
        self._adopt(joined(self._parts))
        return vars(self)["_data"]

    def _adopt(self, part: Part) -> None:
        self._parts, self._storage = (part,), storage_of(part.values)
        vars(self)["_data"] = part.values._data

    def _present_parts(self) -> tuple[Part, ...]:
        if "_data" not in vars(self):
            return self._parts
        values = wrap_value(self._data) if is_symbolic(self) else alias(self)
        return (Part(self._parts[0].rows, values),)

    def _whole(self) -> Part:
        _ = self._data
        return self._present_parts()[0]

    @property
    def _dense_type(self) -> TensorType:
        return TensorType((self._height, *self.dims[1:]), self.dtype)

    def rows(self) -> list[int]:
        """The table's row for each row of values."""
        return read(self._whole().rows).tolist()

    def is_selected_rows(self) -> bool:
        return True

    def is_dense(self) -> bool:
        return False

    def to_dense(self) -> Tensor:
        """The gradient in the shape of its table."""
        return scattered(self._whole(), self._height)

    def __mul__(self, other: Operand) -> Any:
        product = super().__mul__(other)
        return product if product is NotImplemented else with_rows_of(self, product)

    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> Tensor:
        return with_rows_of(self, super().__truediv__(other))

    def __neg__(self) -> Tensor:
        return with_rows_of(self, super().__neg__())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return RowSparse, (self._present_parts(), self._height)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        return copied(self)


@without_autocast
def joined(parts: Sequence[Part]) -> Part:
    return parts[0] if len(parts) == 1 else Part(*(core_ops.concat(each, 0) for each in zip(*parts)))


@without_autocast
def scattered(part: Part, height: Extent) -> Tensor:
    """The dense gradient. A recording remembers what it came from."""
    dense = core_ops.scatter_rows(*part, height)
    note_parts(dense, (part,))
    return dense


def note_parts(dense: Tensor, parts: tuple[Part, ...]) -> None:
    if parts and context.recorder is not None:
        context.recorder.row_parts[dense._data] = parts


def noted_parts(gradient: Tensor) -> tuple[Part, ...]:
    """What a recorded gradient was scattered from, if anything."""
    recorder = context.recorder
    if recorder is None or type(gradient._data) is not Value:
        return ()
    return recorder.row_parts.get(gradient._data, ())


def as_sparse_as_known(gradient: Tensor) -> Tensor:
    """A recorded gradient as a row-sparse one, if it was scattered from one. Any other is left as it is."""
    if not (parts := noted_parts(gradient)):
        return gradient
    dtype = gradient.dtype
    typed = [Part(rows, x if x.dtype is dtype else core_ops.cast(x, dtype)) for rows, x in parts]
    return RowSparse([joined(typed)], gradient.dims[0])


def as_dense(gradient: Tensor) -> Tensor:
    return gradient.to_dense() if type(gradient) is RowSparse else gradient


def with_rows_of(gradient: Tensor, result: Tensor) -> Tensor:
    """`result` was computed from `gradient`. If it has the shape of the values, it has their rows."""
    if type(gradient) is not RowSparse or type(result) is RowSparse:
        return result
    if not same_shape(result.dims, gradient.dims):
        return result
    return RowSparse([Part(gradient._whole().rows, result)], gradient._height)


@without_autocast
def copied(gradient: Tensor) -> Tensor:
    return with_rows_of(gradient, core_ops.assign(gradient))


@without_autocast
def merge_duplicates(gradient: Tensor) -> Tensor:
    """Have a row-sparse gradient hold each row's total once, so that its values have the dense one's norm."""
    if type(gradient) is RowSparse:
        gradient._adopt(Part(*core_ops.merge_rows(*gradient._whole())))
    return gradient


def add_gradients(first: Tensor, second: Tensor) -> Tensor:
    """Their sum, which is row-sparse if both are."""
    if type(first) is RowSparse or type(second) is RowSparse:
        if type(first) is RowSparse and type(second) is RowSparse and _agree(first, second):
            return _sparse_sum(first, second)
        return as_dense(first) + as_dense(second)
    total = first + second
    if context.recorder is not None and (some := noted_parts(first)) and (more := noted_parts(second)):
        note_parts(total, some + more)
    return total


def _agree(first: RowSparse, second: RowSparse) -> bool:
    return first._present_parts()[0].values.dtype is second._present_parts()[0].values.dtype


def _sparse_sum(first: RowSparse, second: RowSparse) -> RowSparse:
    parts = first._present_parts() + second._present_parts()
    if sum(part.rows.dims[0] for part in parts) > 2 * first._height:  # memory must not grow with the passes
        parts = (Part(*core_ops.distinct_rows(*joined(parts))),)
    return RowSparse(parts, first._height)
