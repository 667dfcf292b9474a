"""Applying the learned scale and bias of a layer. The op `affine_channel` does only that."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, differ, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def reshape_parameter(x: Tensor | None, dims: Dims, dtype: DType, name: str) -> Tensor | None:
    """A parameter such as a scale or a bias, in the shape and dtype in which it meets the data."""
    if x is None:
        return None
    if differ(product(x.dims), product(dims)):
        raise InvalidArgument(
            f"`{name}` has shape {list(x.dims)}, but the input needs {product(dims)} elements"
        )
    return reshape_to(as_type(x, dtype), dims)


def channel_bias(bias: Tensor | None, out: Tensor, channel: int) -> Tensor | None:
    """A bias for each channel of `out`, or one for all, in the shape in which it is added."""
    if bias is not None and product(bias.dims) != 1:
        return reshape_parameter(
            bias, with_size((1,) * out.ndim, channel, out.dims[channel]), bias.dtype, "bias"
        )
    return bias if bias is None else reshape_to(bias, (1,) * out.ndim)


def scale_and_shift(x: Tensor, scale: Tensor | None, bias: Tensor | None) -> Tensor:
    x = x if scale is None else x * scale
    return x if bias is None else x + bias


def channel_axis(x: Tensor, data_format: str) -> int:
    if x.ndim < 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but needs a batch axis and a channel axis")
    return x.ndim - 1 if data_format.endswith("C") else 1


def per_channel_affine(x: Tensor, scale: Tensor | None, bias: Tensor | None, channel: int) -> Tensor:
    dims = with_size((1,) * x.ndim, channel, x.dims[channel])
    return scale_and_shift(
        x, reshape_parameter(scale, dims, x.dtype, "scale"), reshape_parameter(bias, dims, x.dtype, "bias")
    )


@composite(widens=True)
def affine_channel(x: Tensor, scale: Tensor, bias: Tensor, data_layout: str = "AnyLayout") -> Tensor:
    return per_channel_affine(x, scale, bias, channel_axis(x, data_layout))
