"""The tensors that a function gets in place of its arguments, while it is traced with symbolic sizes."""

from __future__ import annotations

from typing import Any

from paddlewheel.capture.state.journal import require_plain_sizes
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.graph import TensorType, Value
from paddlewheel.tensor.tensor import Tensor


def _of_the_real_tensor(name: str) -> Any:
    return property(lambda _: require_plain_sizes(f"it uses `{name}` of an argument"))


class StandIn(Tensor):
    """It passes for an eager tensor, and like one is captured when an op first gets it."""

    __class__ = property(lambda _: Tensor)

    name = _of_the_real_tensor("name")
    is_leaf = _of_the_real_tensor("is_leaf")
    grad_fn = _of_the_real_tensor("grad_fn")
    inplace_version = _of_the_real_tensor("inplace_version")
    _is_shared_buffer_with = _of_the_real_tensor("_is_shared_buffer_with")


class _StridedStandIn(StandIn):
    is_contiguous = _of_the_real_tensor("is_contiguous")
    contiguous = _of_the_real_tensor("contiguous")


def stand_in_for(tensor: Tensor, dims: Dims, is_strided: bool) -> Tensor:
    """A tensor without data that has the dtype and the `stop_gradient` of `tensor`."""
    stand_in = object.__new__(_StridedStandIn if is_strided else StandIn)
    stand_in._data, stand_in._tracked = Value(TensorType(dims, tensor.dtype)), tensor._tracked
    return stand_in
