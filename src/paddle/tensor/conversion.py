"""Python and NumPy data as tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle._arguments import DTypeLike
from paddle._keywords import also_named
from paddle.base.mode import in_dynamic_mode, is_building_program
from paddle.device import PlaceLike, resolve_device
from paddlewheel.ir.dims import Dim
from paddlewheel.ir.dtypes import DType, Kind, Number, as_dtype, default_float, from_numpy
from paddlewheel.ir.graph import Array, find, substitute
from paddlewheel.ir.symbolic import computed_array, example, varies
from paddlewheel.ops.casting import cast
from paddlewheel.ops.creation.constants import size_as_tensor
from paddlewheel.ops.elementwise import as_tensors
from paddlewheel.ops.rules import MAX_RANK, require_shape
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.support.errors import InvalidArgument, InvalidType, NeedsData
from paddlewheel.tensor.context import silenced
from paddlewheel.tensor.devices import placement
from paddlewheel.tensor.tape import to_device
from paddlewheel.tensor.tensor import Tensor, from_array, storage_of, wrap

__all__ = ["as_tensor", "asarray", "to_tensor"]


@also_named(device="place")
def to_tensor(
    data: Any, dtype: DTypeLike | None = None, place: PlaceLike = None, stop_gradient: bool = True
) -> Tensor:
    """A copy of `data`, without history.

    Arrays and tensors keep their dtype; Python's numbers and lists take bool, int64 or the default float.
    As in Paddle, an array of uint16 holds the bits of bfloat16 numbers.
    """
    tensor = _converted(data, None if dtype is None else as_dtype(dtype))
    if place is not None or placement.gpu is not None:
        tensor = to_device(tensor, resolve_device(place))
    tensor.stop_gradient = stop_gradient
    return tensor


def as_tensor(
    data: Any,
    dtype: DTypeLike | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`to_tensor` with PyTorch's keywords. It too always copies."""
    return to_tensor(data, dtype, device, not requires_grad)


def asarray(
    obj: Any,
    *,
    dtype: DTypeLike | None = None,
    device: PlaceLike = None,
    copy: bool | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """Another name for `as_tensor`. As in Paddle, it copies whatever `copy` says."""
    return as_tensor(obj, dtype, device, requires_grad)


def _converted(data: Any, dtype: DType | None) -> Tensor:
    if isinstance(data, (np.ndarray, np.generic)):
        return from_array(_copied(np.asarray(data), dtype))
    if isinstance(data, Tensor):
        return cast(detach(data), dtype or (_list_dtype(data.dtype) if data._is_number else data.dtype))
    if isinstance(data, Dim):
        return _converted(size_as_tensor(data), dtype)
    if isinstance(data, (list, tuple)) and _holds_tensor(data):
        dtype = dtype or _mixed_dtype(data)
        parts = as_tensors(
            *(x if isinstance(x, Number) and not dtype else _converted(x, dtype) for x in data)
        )
        return concat([reshape_to(part, (1, *part.dims)) for part in parts])
    if varies(data):
        (data,) = substitute(np.ndarray, np.copy, [data])  # a copy, since each size reads it again
        array = _array_from_python(example(data), dtype)
        return from_array(computed_array(array.shape, _array_from_python, data, from_numpy(array.dtype)))
    if isinstance(data, (list, float, int, tuple, range, complex)):
        return from_array(_array_from_python(data, dtype))
    raise InvalidType(
        f"needs a number, a list, an array or a Tensor, but got {type(data).__name__}", "to_tensor"
    )


_PLAIN_NUMBERS = frozenset({int, float, bool})


def _holds_tensor(data: Sequence[Any]) -> bool:
    types = set(map(type, data))
    if types <= _PLAIN_NUMBERS:
        return False
    if any(issubclass(kind, Tensor | Dim) for kind in types):
        return True
    nested = any(issubclass(kind, list | tuple) for kind in types)
    return nested and any(_holds_tensor(part) for part in data if isinstance(part, list | tuple))


def _mixed_dtype(data: Sequence[Any]) -> DType | None:
    """The dtype of a list with tensors. As in Paddle it is NumPy's, where Python's numbers have 64 bits."""
    items = list(find((Tensor, Dim, np.ndarray, np.generic, int, float, complex), data))
    if not any(isinstance(x, Tensor) and not x._is_number for x in items):
        return None
    dtypes = {_own_dtype(x) for x in items}
    if DType.BFLOAT16 in dtypes:  # NumPy has no rule for it
        return None
    return from_numpy(np.result_type(*(dtype.numpy for dtype in dtypes)))


def _own_dtype(item: Any) -> DType:
    if isinstance(item, Tensor):
        return item.dtype
    return DType.INT64 if isinstance(item, Dim) else from_numpy(np.asarray(item).dtype)


def _list_dtype(dtype: DType) -> DType:
    """The dtype that `to_tensor` gives a Python list for which NumPy chose `dtype`."""
    if dtype.is_inexact:
        return default_float() if dtype.kind is Kind.FLOAT else default_float().complex
    return DType.INT64 if dtype is DType.INT32 else dtype


def _copied(array: Array, dtype: DType | None) -> Array:
    own = from_numpy(array.dtype)
    if not array.size or array.ndim > MAX_RANK or array.base is not None:  # a broadcast may be of any size
        require_shape(array.shape)
    if own is DType.UINT16 and dtype in (None, DType.BFLOAT16):
        return np.array(array, np.uint16, order="C").view(DType.BFLOAT16.numpy)
    if dtype is None or dtype is own:
        return np.array(array, own.numpy, order="C")
    if own.kind is Kind.COMPLEX and dtype.kind in (Kind.INTEGER, Kind.FLOAT):
        array = array.real
    return silenced().run(np.array, array, dtype.numpy, order="C")


def _array_from_python(data: Any, dtype: DType | None) -> Array:
    try:
        array = np.array(data)
        if _may_hold_huge_integers(data, array) and all(type(x) is int for x in np.array(data, object).flat):
            array = np.array(data, (dtype or DType.INT64).numpy)
        own = from_numpy(array.dtype)
    except (ValueError, OverflowError, InvalidType) as error:
        raise InvalidArgument(
            f"the data is not a regular block of numbers that fit one dtype: {error}", "to_tensor"
        ) from None
    return _copied(array, dtype or (None if own is DType.UINT16 else _list_dtype(own)))


def _may_hold_huge_integers(data: Any, array: Array) -> bool:
    """NumPy takes a list with an integer beyond int64 for floats, or for objects."""
    if type(data) is float or (type(data) is list and data and type(data[0]) is float):
        return False
    return array.dtype == object or (array.dtype.char in "dLQ" and array.max(initial=0) >= 2**63)


def require_no_trace() -> None:
    """Eager mode shares outside memory and a Program copies it. A trace could do neither, so it ends."""
    if not in_dynamic_mode() and not is_building_program():
        raise NeedsData("a traced function cannot share memory with an array; use paddle.to_tensor")


def over_array(array: Array, copy: bool | None) -> Tensor:
    """A tensor over the memory of an array; over a copy, if that is read-only or misaligned."""
    require_no_trace()
    native = from_numpy(array.dtype).numpy
    require_shape(array.shape)
    fits = (
        array.flags.writeable and array.flags.aligned and array.dtype.isnative and not is_building_program()
    )
    fits = fits and not any(stride % array.itemsize for stride in array.strides)
    if copy is False and not fits:
        raise BufferError("memory that is read-only, misaligned or meant for a Program must be copied")
    if copy or not fits:
        return from_array(np.array(array, native, order="C"))
    # A new view, since the owner may give `array` itself another shape.
    return wrap_shared(array.view(native, np.ndarray))


def wrap_shared(array: Array) -> Tensor:
    """A tensor over memory that its other owner may write at any time."""
    tensor = wrap(array)
    storage = storage_of(tensor)
    storage.exported, storage.whole = True, tensor._data
    return tensor
