"""The methods that only tensors have. The functions of `paddle.tensor` become methods as well."""

from __future__ import annotations

import copy
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from paddle._arguments import DTypeLike, in_dtype
from paddle._keywords import also_named
from paddle.base.mode import in_dynamic_mode
from paddle.device import Device, Place, PlaceLike, as_place, moved
from paddle.tensor.conversion import over_array, to_tensor
from paddle.tensor.indexing import getitem, setitem
from paddle.tensor.inplace import overwrite, rebind, refill
from paddle.tensor.printing import format_tensor
from paddle.tensor.size import Size, element_count, user_size
from paddlewheel.ir.dims import product
from paddlewheel.ir.dtypes import DType, default_float
from paddlewheel.ir.graph import Array, Value
from paddlewheel.ops.creation import constants
from paddlewheel.ops.math import arithmetic
from paddlewheel.ops.shape import views
from paddlewheel.support.errors import InvalidArgument, InvalidType, NeedsData, OutOfRange, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.copying import row_major_copy
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tape import attach, edge_of
from paddlewheel.tensor.tensor import (
    Operand,
    Tensor,
    device_of,
    is_symbolic,
    on_device_of,
    read,
    storage_of,
    wrap_on_device,
)

_serial_numbers = itertools.count()
_BFLOAT16 = DType.BFLOAT16  # Python 3.11 is slow to find enum members

_ENGINE_STATE = frozenset(
    {"_data", "_storage", "_view", "_base_ref", "_edge", "_grad", "_grad_is_zero", "_borrowed"}
    | {"_backward_hooks"}
)
"""What a copy of a tensor does not inherit."""


def extends_tensor(methods: type[Tensor]) -> None:
    """Class decorator that moves the methods and properties onto Tensor itself."""
    for name, member in vars(methods).items():
        if callable(member) or isinstance(member, property):
            setattr(Tensor, name, member)


def add_as_methods(functions: Mapping[str, Callable[..., Any]]) -> None:
    """Make a method of each function whose first argument is a tensor, unless Tensor has that name."""
    for name, function in functions.items():
        first = next(iter(function.__annotations__.values()), "")
        if first.split(" | ")[0] == "Tensor" and not hasattr(Tensor, name):
            setattr(Tensor, name, function)


@extends_tensor
class _Description(Tensor):
    @property
    def shape(self) -> Size:
        """The size of each axis."""
        data = self._data
        return Size(map(user_size, data.shape) if type(data) is Value else data.shape)

    @property
    def size(self) -> Any:
        """The number of elements."""
        count = user_size(product(self.dims))
        return element_count(count, self.shape) if isinstance(count, int) else count

    @property
    def name(self) -> str:
        if not hasattr(self, "_name"):
            self._name = f"generated_tensor_{next(_serial_numbers)}"
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def place(self) -> Place:
        return as_place(device_of(self))

    @property
    def device(self) -> Device:
        return Device(self.place)

    @property
    def is_cuda(self) -> bool:
        return self.place.is_gpu_place()

    def get_device(self) -> int:
        """The number of the GPU that holds the tensor: -1 for none."""
        return self.device.index if self.is_cuda else -1

    @property
    def inplace_version(self) -> int:
        """How often the storage has been written to by in-place ops."""
        return storage_of(self).inplace_version

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    ndimension = dim

    def element_size(self) -> int:
        """The bytes that one element takes."""
        return self.dtype.itemsize

    itemsize = property(element_size)

    def is_same_shape(self, y: Tensor) -> bool:
        """Whether `y` has the shape of this tensor."""
        return self.shape == y.shape

    def __len__(self) -> int:
        if not (dims := self._data.shape):
            raise InvalidType("a 0-D tensor has no length")
        return operator.index(dims[0])

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self) if self.ndim else 0))

    __getitem__, __setitem__ = getitem, setitem

    def __repr__(self) -> str:
        return format_tensor(self)


@extends_tensor
class _Reading(Tensor):
    def numpy(self, warn: bool = True) -> Array:
        """A copy as a NumPy array. As in Paddle, bfloat16 comes as its bits, in uint16."""
        array = row_major_copy(read(self))
        return array.view(np.uint16) if self.dtype is _BFLOAT16 else array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """As in Paddle, a copy whatever `copy` says."""
        return self.numpy() if dtype is None else read(self).astype(dtype, "C")

    def item(self, *index: int) -> Any:
        """An element as a Python number: the only one, the one at a flat index, or at one index per axis."""
        array = read(self)
        try:
            return array.item(*index)
        except IndexError as error:
            raise OutOfRange(str(error), "item") from None
        except ValueError:
            raise InvalidArgument(
                f"shape {list(self.dims)} needs a flat index or one index per axis, but got {list(index)}; "
                "only one element tensors can be converted to Python scalars without",
                "item",
            ) from None

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return read(self).tolist()

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if product(self.dims) != 1:
            raise InvalidType(f"an index is one integer, not {self.dtype.label} of shape {list(self.dims)}")
        return int(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec or not (self.ndim or is_symbolic(self)) else str(self)


@extends_tensor
class _Conversion(Tensor):
    @also_named(data="value", device="place")
    def __init__(self, *args: Any, **options: Any) -> None:
        """A copy of an array; a list in the default float; zeros of the given sizes; or a tensor's memory."""
        if "value" not in options and all(size.__class__ is int for size in args):
            args = (constants.full(args or (0,), 0, default_float()),)
        elif len(args) == 5 and isinstance(args[0], DType):  # toolkits go on to give such a one its memory
            dtype, dims, name, _, persistable = args
            args = constants.full(tuple(dims), 0, dtype), None, persistable, False, name
        self._construct(*args, **options)

    def _construct(
        self,
        value: Any,
        place: PlaceLike = None,
        persistable: bool = False,
        zero_copy: bool = False,
        name: str | None = None,
        stop_gradient: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        if zero_copy and isinstance(value, np.ndarray):
            holds_bits = value.dtype == np.uint16 and dtype in (None, "bfloat16", _BFLOAT16)
            value = over_array(value.view(_BFLOAT16.numpy) if holds_bits else value, None)
        if dtype is None and isinstance(value, list | tuple):
            dtype = default_float()
        if isinstance(value, Tensor) and in_dynamic_mode():  # only eager tensors have memory to share
            value = moved(in_dtype(views.detach(value), dtype), place)
            self._storage, self._view = value._storage, value._view
        else:
            value = to_tensor(value, dtype, place)
        self._data = value._data
        self.persistable, self.stop_gradient = persistable, stop_gradient
        if name is not None:
            self.name = name

    def detach(self) -> Tensor:
        """A tensor over the same memory that gradients do not flow through."""
        return views.detach(self)

    @property
    def T(self) -> Tensor:
        """A view with the axes in reverse order."""
        return views.transpose(self, tuple(reversed(range(self.ndim)))) if self.ndim > 1 else self

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise InvalidArgument(f"needs at least 2 axes, but got shape {list(self.dims)}", "mT")
        return views.move_axis(self, -1, -2)

    def __abs__(self) -> Tensor:
        return arithmetic.abs(self)

    __div__, __rdiv__, __nonzero__ = Tensor.__truediv__, Tensor.__rtruediv__, Tensor.__bool__

    def __pos__(self) -> Tensor:
        return self


@extends_tensor
class _Writing(Tensor):
    @property
    def data(self) -> Tensor:
        """The elements without their history. Assigning a tensor to it shares that tensor's memory."""
        return views.detach(self)

    @data.setter
    def data(self, value: Tensor) -> None:
        rebind(self, value)

    def set_value(self, value: Any) -> None:
        """Take the elements of an array or a tensor of the same shape and dtype. Records no gradient."""
        if not isinstance(value, Tensor | np.ndarray):
            raise InvalidType(f"needs an array or a Tensor, but got {type(value).__name__}", "set_value")
        with context.using(grad_enabled=False):
            write(self, value if isinstance(value, Tensor) else to_tensor(value), is_counted=False)

    def copy_(self, src: Tensor, blocking: bool = True, *, non_blocking: bool = False) -> Tensor:
        """Take the shape and the elements of `src`, in this tensor's dtype. No gradient flows to `src`."""
        return overwrite(self, to_tensor(src, self.dtype, self.place), is_counted=False)

    def reconstruct_from_(self, other: Tensor) -> None:
        """Share the memory of `other`, and take its shape, dtype and history."""
        rebind(self, other)
        attach(self, edge_of(other))

    def apply(self, func: Callable[[Tensor], Tensor]) -> Tensor:
        """`func(self)`, for a tensor that takes no gradient."""
        if not self.stop_gradient:
            raise PreconditionNotMet("Cannot apply function on a tensor that required gradient", "apply")
        return func(self)

    def apply_(self, func: Callable[[Tensor], Tensor]) -> Tensor:
        """Become `func(self)`. Earlier views stay as they are."""
        self.reconstruct_from_(self.apply(func))
        return self

    def fill_(x: Tensor, value: Operand) -> Tensor:
        """Set every element to `value`."""
        with on_device_of(x):
            return refill(x, constants.full(x.dims, value, x.dtype))

    def zero_(x: Tensor) -> Tensor:
        """Set every element to zero."""
        return x.fill_(0)


@extends_tensor
class _Copying(Tensor):
    def __getstate__(self) -> tuple[Array, dict[str, Any]]:
        return read(self), _attributes(self)

    def __setstate__(self, state: tuple[Array, dict[str, Any]]) -> None:
        array, attributes = state
        vars(self).update(attributes, _data=wrap_on_device(array.copy())._data)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        """A leaf with the same class, elements and attributes, under a name of its own."""
        from paddle.utils import unique_name  # `import paddle` does without it

        if self.persistable and not in_dynamic_mode():  # a recorded copy would not outlive the run
            raise NeedsData("a parameter cannot be copied while a static program is recorded", "deepcopy")
        other = memo[id(self)] = object.__new__(type(self))
        vars(other).update(
            copy.deepcopy(_attributes(self), memo), _data=to_tensor(self, place=self.place)._data
        )
        other.name = self.name + unique_name.generate("_deepcopy")
        return other


def _attributes(tensor: Tensor) -> dict[str, Any]:
    return {name: value for name, value in vars(tensor).items() if name not in _ENGINE_STATE}
