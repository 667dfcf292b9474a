"""The tensor: its data, its link to the tape, and Python's operators. `paddle` adds the named methods."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from paddlewheel.ir.dims import Dim, Dims, Extent
from paddlewheel.ir.dtypes import BY_NUMPY, DType, Number
from paddlewheel.ir.graph import SEQUENCES, Array, Literal, TensorType, Value
from paddlewheel.ir.symbolic import computed
from paddlewheel.support.errors import InvalidArgument, NeedsData
from paddlewheel.tensor.context import context
from paddlewheel.tensor.copying import row_major_copy
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.devices import CPU, current_device, on_device, placement
from paddlewheel.tensor.storage import Storage

if TYPE_CHECKING:
    from weakref import ref

    from paddlewheel.tensor.methods import TensorMethods
    from paddlewheel.tensor.tape import Edge
    from paddlewheel.tensor.views import BaseRef, View
else:
    TensorMethods = object  # a stub of the methods that `paddle` attaches


def _can_repeat(tensor: Tensor) -> bool:
    """In `[0] * count`, Python repeats the list if the tensor declines."""
    return all(size == 1 for size in tensor.dims)


def _is_comparable(other: object) -> bool:
    return isinstance(other, _COMPARABLE)


class Tensor(TensorMethods):
    """An array and its autodiff history. Defaults are on the class, so a new tensor sets one attribute."""

    _data: Any
    """An array, or an IR Value if the tensor is symbolic."""
    _storage: Storage | None = None
    _view: View | None = None
    _base_ref: ref[BaseRef] | None = None
    """The reference through which this tensor's views reach it, while there are any."""
    _tracked = False
    """Gradients flow to this tensor: the opposite of `stop_gradient`."""
    _edge: Edge | None = None
    """The node that computed this tensor, and which of that node's results it is."""
    _grad: Tensor | None = None
    _grad_is_zero = False
    """The gradient was cleared to zeros, which are made only if someone reads them."""
    _backward_hooks: tuple[Callable[[], object], ...] = ()
    """Called each time that a backward pass has added to this leaf's gradient."""
    _borrowed = False
    """A gradient whose memory may belong to another tensor. `as_owned` copies it before users see it."""
    _extent: Dim | None = None
    """The unknown size that this tensor holds, if it was made from one."""
    _is_number = False
    """It stands for a Python number, and so is weakly typed: it takes the dtype of the other operand."""
    persistable = False
    """A parameter or a buffer: it changes seldom, so what is derived from it is worth keeping."""

    __array_priority__ = 100  # array * tensor is ours to compute

    @property
    def dims(self) -> Dims:
        """The shape, with a Dim for each size that is unknown. Shape code is written against this."""
        return self._data.shape

    @property
    def dtype(self) -> DType:
        return BY_NUMPY[self._data.dtype]

    @property
    def ndim(self) -> int:
        return len(self._data.shape)

    @property
    def tensor_type(self) -> TensorType:
        return TensorType(self._data.shape, self.dtype)

    @property
    def stop_gradient(self) -> bool:
        if self._view is not None:
            self._view.refresh(self)
        return not self._tracked

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        self._tracked = not stop

    def __add__(self, other: Operand) -> Tensor:
        return core_ops.add(self, other)

    def __radd__(self, other: Operand) -> Tensor:
        return core_ops.add(other, self)

    def __sub__(self, other: Operand) -> Tensor:
        return core_ops.subtract(self, other)

    def __rsub__(self, other: Operand) -> Tensor:
        return core_ops.subtract(other, self)

    def __mul__(self, other: Operand) -> Any:
        if isinstance(other, SEQUENCES) and _can_repeat(self):
            return NotImplemented
        return core_ops.multiply(self, other)

    def __rmul__(self, other: Operand) -> Any:
        if isinstance(other, SEQUENCES) and _can_repeat(self):
            return NotImplemented
        return core_ops.multiply(other, self)

    def __truediv__(self, other: Operand) -> Tensor:
        return core_ops.divide(self, other)

    def __rtruediv__(self, other: Operand) -> Tensor:
        return core_ops.divide(other, self)

    def __floordiv__(self, other: Operand) -> Tensor:
        return core_ops.floor_divide(self, other)

    def __rfloordiv__(self, other: Operand) -> Tensor:
        return core_ops.floor_divide(other, self)

    def __mod__(self, other: Operand) -> Tensor:
        return core_ops.remainder(self, other)

    def __rmod__(self, other: Operand) -> Tensor:
        return core_ops.remainder(other, self)

    def __pow__(self, other: Operand) -> Tensor:
        return core_ops.power(self, other)

    def __rpow__(self, other: Operand) -> Tensor:
        return core_ops.power(other, self)

    def __matmul__(self, other: Operand) -> Tensor:
        return core_ops.matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Tensor:
        return core_ops.matmul(other, self)

    def __and__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_and(self, other)

    def __rand__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_and(other, self)

    def __or__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_or(self, other)

    def __ror__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_or(other, self)

    def __xor__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_xor(self, other)

    def __rxor__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_xor(other, self)

    def __lshift__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_left_shift(self, other)

    def __rlshift__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_left_shift(other, self)

    def __rshift__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_right_shift(self, other)

    def __rrshift__(self, other: Operand) -> Tensor:
        return core_ops.bitwise_right_shift(other, self)

    def __lt__(self, other: Operand) -> Tensor:
        return core_ops.less_than(self, other)

    def __le__(self, other: Operand) -> Tensor:
        return core_ops.less_equal(self, other)

    def __gt__(self, other: Operand) -> Tensor:
        return core_ops.greater_than(self, other)

    def __ge__(self, other: Operand) -> Tensor:
        return core_ops.greater_equal(self, other)

    def __eq__(self, other: object) -> Any:
        return core_ops.equal(self, other) if _is_comparable(other) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return core_ops.not_equal(self, other) if _is_comparable(other) else NotImplemented

    __hash__ = object.__hash__

    def __neg__(self) -> Tensor:
        return core_ops.negative(self)

    def __invert__(self) -> Tensor:
        return core_ops.bitwise_not(self)

    def __bool__(self) -> bool:
        """As in Paddle, a negative number or NaN is false. PP-YOLOE+ branches on its weights in this way."""
        array = read(self)
        if array.size != 1:
            raise InvalidArgument(
                f"only a tensor of one element is true or false, not shape {list(self.dims)}"
            )
        value = array.item()
        return value != 0 if isinstance(value, complex) else value > 0


class SymbolicTensor(Tensor):
    """A tensor of a program that is being recorded. An in-place op points it at a new Value."""


Operand: TypeAlias = Tensor | Number | Dim

_new = object.__new__
_ANYWHERE = nullcontext()
_COMPARABLE = (Tensor, int, float, complex, np.ndarray, np.generic)

array_of = attrgetter("_data")
"""A tensor's array. With `map`, this is faster than a comprehension."""


def wrap(array: Array) -> Tensor:
    """An eager tensor that takes `array` as its own."""
    tensor = _new(Tensor)
    tensor._data = array
    return tensor


def wrap_value(value: Value) -> Tensor:
    """A symbolic tensor for an IR value, without history."""
    tensor = _new(SymbolicTensor)
    tensor._data = value
    return tensor


def wrap_on_device(array: Array) -> Tensor:
    """An eager tensor on the current device, which takes `array` as its own if that is the CPU."""
    return wrap(array if placement.gpu is None else on_device(array, current_device()))


def from_array(array: Array) -> Tensor:
    """As `wrap_on_device`, but a number stays on the CPU; while recording, a constant of the program."""
    if context.recorder is not None:
        return core_ops.constant(Literal(array))
    return wrap_on_device(array) if array.ndim else wrap(array)


def is_symbolic(tensor: Tensor) -> bool:
    return type(tensor._data) is Value


def storage_of(tensor: Tensor) -> Storage:
    """The tensor's storage record. It is made on demand: most tensors are never shared, saved or written."""
    storage = tensor._storage
    if storage is None:
        storage = tensor._storage = Storage()
    return storage


def alias(tensor: Tensor) -> Tensor:
    """The present data of `tensor`, without its history. For the engine only: it is not a view."""
    other = _new(Tensor)
    other._data, other._storage = tensor._data, tensor._storage or storage_of(tensor)
    return other


def device_of(tensor: Tensor) -> str:
    """Where the data is. A symbolic tensor has no data, and reports the current device."""
    return current_device() if is_symbolic(tensor) else tensor._data.device


def on_device_of(tensor: Tensor) -> AbstractContextManager[None]:
    """Make new tensors on this one's device, for the length of a `with` block."""
    return _ANYWHERE if placement.gpu is None else context.using(device=device_of(tensor))


def read(tensor: Tensor) -> Array:
    """The elements on the CPU, for Python to look at; not to be written or kept."""
    data = tensor._data
    if type(data) is np.ndarray and context.recorder is None:
        return data
    return on_device(require_data(tensor), CPU)


def require_data(tensor: Tensor) -> Any:
    """The tensor's array, on its device."""
    if context.recorder is not None:
        context.recorder.observe(tensor)
    if is_symbolic(tensor):
        raise NeedsData(
            "a static value has no data yet, so Python cannot read it or branch on it. Fetch it with an "
            "Executor, or use paddle.where, paddle.static.nn.cond, paddle.static.nn.while_loop or "
            "paddle.logical_and"
        )
    return tensor._data


def share(tensor: Tensor) -> Array:
    """The tensor's own array, in a memory order that will not change any more.

    Until then the order is private: a convolution's result is channels-last, whatever its shape says.
    """
    storage = storage_of(tensor)
    if storage.whole is None:
        if not tensor._data.flags.c_contiguous:
            tensor._data = row_major_copy(tensor._data)
        storage.whole = tensor._data
    return tensor._data


def export(tensor: Tensor) -> Array:
    """The tensor's own array, for code outside the engine that may write to it."""
    require_data(tensor)
    storage = storage_of(tensor)
    storage.exported, storage.derived = True, None
    return share(tensor)


def item_of(tensor: Tensor, index: int = 0) -> Extent:
    """An element of an integer tensor as a size: an int if it is known, otherwise a Dim."""
    if context.recorder is None:
        return int(read(tensor).flat[index])
    if tensor._extent is not None:
        return tensor._extent
    value = context.recorder.symbolic(tensor)._data
    return Dim("item", (value, index)) if value.constant is None else computed(_item, value.constant, index)


def _item(array: Array, index: int) -> int:
    return int(array.flat[index])
