"""The bare tensor: data, storage, history and operators. `paddle` adds the named methods."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from paddlewheel.core.context import context
from paddlewheel.core.devices import CPU, current_device, on_device, placement
from paddlewheel.core.dims import Dim, Dims, Extent
from paddlewheel.core.dtypes import DType, Number, from_numpy
from paddlewheel.core.errors import InvalidArgument, NeedsData
from paddlewheel.core.ir import Array, Literal, TensorType, Value

if TYPE_CHECKING:
    from weakref import ref

    from paddlewheel.core.autodiff import Edge
    from paddlewheel.core.op import Op
    from paddlewheel.core.tensor_methods import TensorMethods
    from paddlewheel.core.views import Anchor, View
else:
    TensorMethods = object  # a stub of the methods that `paddle` attaches

OPS: dict[str, Op[..., Any]] = {}
"""The op table, by name. It is filled by `paddlewheel.ops`."""


class Storage:
    """What the tensors over one piece of memory have in common."""

    version = 0
    """Counts writes, so that views and caches notice a changed tensor."""
    inplace_version = 0
    """Counts the writes after which a backward pass refuses what it saved.

    As in Paddle, an optimizer's step and `set_value` are not among them: the pass reads the new elements.
    """
    whole: Array | None = None
    """All of the memory, once it is shared."""
    exported = False
    """Handed out writable, so `version` may miss writes."""
    derived: dict[object, Any] | None = None
    """Results computed from this version of the data, such as packed weights."""

    @property
    def shared(self) -> bool:
        """Someone relies on the order of the elements in memory: a view, or a holder of the address."""
        return self.whole is not None

    def mark_written(self, is_counted: bool = True) -> None:
        self.version += 1
        self.inplace_version += is_counted
        self.derived = None


_SEQUENCES = list, tuple


def _operator(name: str) -> Callable[[Tensor, Operand], Tensor]:
    return lambda self, other: OPS[name](self, other)


def _reflected(name: str) -> Callable[[Tensor, Operand], Tensor]:
    return lambda self, other: OPS[name](other, self)


def _multiply(self: Tensor, other: Operand) -> Any:
    is_repetition = isinstance(other, _SEQUENCES) and _is_count(self)
    return NotImplemented if is_repetition else OPS["multiply"](self, other)


def _multiply_reflected(self: Tensor, other: Operand) -> Any:
    is_repetition = isinstance(other, _SEQUENCES) and _is_count(self)
    return NotImplemented if is_repetition else OPS["multiply"](other, self)


def _is_count(tensor: Tensor) -> bool:
    """In `[0] * count`, Python repeats the list."""
    return all(size == 1 for size in tensor.dims)


def _equality(name: str) -> Callable[[Tensor, object], Any]:
    def compare(self: Tensor, other: object) -> Any:
        comparable = isinstance(other, Tensor | Number | np.ndarray | np.generic)
        return OPS[name](self, other) if comparable else NotImplemented

    return compare


class Tensor(TensorMethods):
    """An array with a history. Defaults live on the class, so that making a result sets one attribute."""

    _data: Any
    """An array, or an IR Value if the tensor is symbolic."""
    _storage: Storage | None = None
    _view: View | None = None
    _anchor: ref[Anchor] | None = None
    """What the views of this tensor hold it by, while there are any."""
    _tracked = False
    """Gradients flow to this tensor: the opposite of `stop_gradient`."""
    _edge: Edge | None = None
    _grad: Tensor | None = None
    _grad_is_zero = False
    """The gradient was cleared to zeros, which are made only if someone reads them."""
    _borrowed = False
    """A gradient in flight whose memory may be another's; it is copied before users see it."""
    _extent: Dim | None = None
    """The unknown size that this tensor holds, if it was made from one."""
    _is_number = False
    """It stands for a Python number, so its dtype is no choice of the user's."""
    persistable = False
    """A parameter or a buffer: it changes seldom, so what is derived from it is worth keeping."""

    __array_priority__ = 100  # array * tensor is ours to compute

    @property
    def dims(self) -> Dims:
        """The shape, with a Dim for each size that is unknown. Shape code is written against this."""
        return self._data.shape

    @property
    def dtype(self) -> DType:
        return from_numpy(self._data.dtype)

    @property
    def ndim(self) -> int:
        return len(self._data.shape)

    @property
    def tensor_type(self) -> TensorType:
        return TensorType(self._data.shape, from_numpy(self._data.dtype))

    @property
    def stop_gradient(self) -> bool:
        if self._view is not None:
            self._view.refresh(self)
        return not self._tracked

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        self._tracked = not stop

    __add__, __radd__ = _operator("add"), _reflected("add")
    __sub__, __rsub__ = _operator("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _multiply, _multiply_reflected
    __truediv__, __rtruediv__ = _operator("divide"), _reflected("divide")
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _reflected("floor_divide")
    __mod__, __rmod__ = _operator("remainder"), _reflected("remainder")
    __pow__, __rpow__ = _operator("power"), _reflected("power")
    __matmul__, __rmatmul__ = _operator("matmul"), _reflected("matmul")
    __and__, __rand__ = _operator("bitwise_and"), _reflected("bitwise_and")
    __or__, __ror__ = _operator("bitwise_or"), _reflected("bitwise_or")
    __xor__, __rxor__ = _operator("bitwise_xor"), _reflected("bitwise_xor")
    __lshift__, __rlshift__ = _operator("bitwise_left_shift"), _reflected("bitwise_left_shift")
    __rshift__, __rrshift__ = _operator("bitwise_right_shift"), _reflected("bitwise_right_shift")
    __lt__, __le__ = _operator("less_than"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater_than"), _operator("greater_equal")
    __eq__, __ne__ = _equality("equal"), _equality("not_equal")
    __hash__ = object.__hash__

    def __neg__(self) -> Tensor:
        return OPS["negative"](self)

    def __invert__(self) -> Tensor:
        return OPS["bitwise_not"](self)

    def __bool__(self) -> bool:
        array = read(self)
        if array.size != 1:
            raise InvalidArgument(
                f"only a tensor of one element is true or false, not shape {list(self.dims)}"
            )
        return bool(array.item())


class SymbolicTensor(Tensor):
    """A tensor of a program that is being recorded. An in-place op points it at a new Value."""


Operand: TypeAlias = Tensor | Number | Dim

_new = object.__new__
_ANYWHERE = nullcontext()

array_of = attrgetter("_data")
"""For `map`, which then runs no Python."""


def wrap(array: Array) -> Tensor:
    """An eager tensor that takes `array` as its own."""
    tensor = _new(Tensor)
    tensor._data = array
    return tensor


def wrap_value(value: Value) -> Tensor:
    tensor = _new(SymbolicTensor)
    tensor._data = value
    return tensor


def placed(array: Array) -> Tensor:
    """An eager tensor on the current device, which takes `array` as its own if that is the CPU."""
    return wrap(array if placement.gpu is None else on_device(array, current_device()))


def from_array(array: Array) -> Tensor:
    """As `placed`, but a number stays on the CPU; while recording, a constant of the program."""
    if context.recorder is not None:
        return OPS["constant"](Literal(array))
    return placed(array) if array.ndim else wrap(array)


def is_symbolic(tensor: Tensor) -> bool:
    return type(tensor._data) is Value


def storage_of(tensor: Tensor) -> Storage:
    """Most tensors are never shared, saved or written, so the record is made on demand."""
    storage = tensor._storage
    if storage is None:
        storage = tensor._storage = Storage()
    return storage


def alias(tensor: Tensor) -> Tensor:
    """The present data of `tensor`, without its history. For the engine only: it is not a view."""
    other = _new(Tensor)
    other._data, other._storage = tensor._data, storage_of(tensor)
    return other


def device_of(tensor: Tensor) -> str:
    """A static value has none of its own: its program runs wherever its inputs are."""
    return current_device() if is_symbolic(tensor) else tensor._data.device


def beside(tensor: Tensor) -> AbstractContextManager[None]:
    """For a `with` block whose new tensors are to meet this one."""
    return _ANYWHERE if placement.gpu is None else context.using(device=device_of(tensor))


def read(tensor: Tensor) -> Array:
    """The elements on the CPU, for Python to look at; not to be written or kept."""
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
            tensor._data = tensor._data.copy()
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
    return Dim("item", (value, index)) if value.constant is None else int(value.constant.flat[index])
