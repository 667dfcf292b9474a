"""Convolution in any number of spatial axes. It and its two gradients are each other's gradients."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dims, differ, shapes_differ
from paddlewheel.ir.graph import Array, TensorType, Value
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.linalg.matmul import MULTIPLY_ADDS_PER_STEP
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.normalization.affine import channel_bias
from paddlewheel.ops.rules import FLOAT, require_choice, require_kind, require_rank
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import with_bias
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


def _output_dims(x: Dims, filter: Dims, window: Window, groups: int) -> Dims:
    """For an input `[batch, channel, *spatial]` and a filter `[output, channel / groups, *window]`."""
    if groups < 1:
        raise InvalidArgument(f"`groups` is {groups}, but must be at least 1")
    if not len(x) == len(filter) == len(window.size) + 2 or shapes_differ(filter[2:], window.size):
        raise InvalidArgument(f"an input of shape {list(x)} does not suit a filter of shape {list(filter)}")
    if differ(x[1], filter[1] * groups) or differ(filter[0] % groups, 0):
        raise InvalidArgument(
            f"the input has {x[1]} channels, but a filter of shape {list(filter)} in {groups} group(s) needs "
            f"{filter[1] * groups}, and a number of outputs that the groups divide"
        )
    return (x[0], filter[0], *window.output_size(x[2:]))


def _check_gradient(g: Tensor, dims: Dims) -> None:
    require_kind(g, FLOAT)
    if shapes_differ(g.dims, dims):
        raise InvalidArgument(f"the convolution's output has shape {list(dims)}, but got {list(g.dims)}")


def _grouped(x: Array, groups: int) -> Array:
    """`[batch, channel, *spatial]` as `[batch, group, channel, position]`."""
    return x.reshape(x.shape[0], groups, x.shape[1] // groups, math.prod(x.shape[2:]))


def _tap_matrices(filter: Array, position: Any, groups: int) -> Array:
    """The filter's weights at one tap, as `[group, output, channel]`."""
    return filter[:, :, *position].reshape(groups, filter.shape[0] // groups, filter.shape[1])


def _work(output: Value, filter: Value) -> int:
    """The cost in elementwise steps. Beside its products, the array kernel pays for taps and short rows."""
    return (
        math.prod(output.shape)
        * math.prod(filter.shape[2:])
        * (4 + filter.shape[1] // MULTIPLY_ADDS_PER_STEP)
    )


_TRAITS: dict[str, Any] = {"promote": to_common_dtype, "widens": True}


@primitive(internal=True, **_TRAITS, calls=8, cost=lambda out, x, filter, *_: _work(out, filter))
def convolve(x: Tensor, filter: Tensor, window: Window, groups: int) -> TensorType:
    """`out[n, o, p] = sum(x[n, c, p * stride + t * dilation - before] * filter[o, c, t])`.

    The sum is over the taps `t`, and over the channels `c` in the group of `o`.
    """
    require_kind(x, FLOAT)
    return TensorType(_output_dims(x.dims, filter.dims, window, groups), x.dtype)


@convolve.kernel
def _(x: Array, filter: Array, window: Window, groups: int) -> Array:
    out = np.zeros_like(x, shape=_output_dims(x.shape, filter.shape, window, groups))
    for position, windows, read in window.taps(x.shape[2:]):
        part = out[windows]
        part += (_tap_matrices(filter, position, groups) @ _grouped(x[read], groups)).reshape(part.shape)
    return out


@convolve.gradient
def _(
    g: Tensor, out: Tensor, x: Tensor, filter: Tensor, window: Window, groups: int
) -> tuple[Tensor, Tensor]:
    return convolve_transposed(g, filter, window, groups, x.dims), correlate(x, g, window, groups)


@primitive(internal=True, **_TRAITS, calls=8, cost=lambda out, g, filter, *_: _work(g, filter))
def convolve_transposed(g: Tensor, filter: Tensor, window: Window, groups: int, shape: Dims) -> TensorType:
    """The gradient of a convolution by its input, which has `shape`."""
    _check_gradient(g, _output_dims(shape, filter.dims, window, groups))
    return TensorType(shape, g.dtype)


@convolve_transposed.kernel
def _(g: Array, filter: Array, window: Window, groups: int, shape: tuple[int, ...]) -> Array:
    out = np.zeros_like(g, shape=shape)
    for position, windows, read in window.taps(shape[2:]):
        part = out[read]
        part += (_tap_matrices(filter, position, groups).mT @ _grouped(g[windows], groups)).reshape(
            part.shape
        )
    return out


@convolve_transposed.gradient
def _(
    h: Tensor, out: Tensor, g: Tensor, filter: Tensor, window: Window, groups: int, shape: Dims
) -> tuple[Tensor, Tensor]:
    return convolve(h, filter, window, groups), correlate(h, g, window, groups)


@primitive(internal=True, **_TRAITS, calls=8, cost=lambda out, x, g, *_: _work(g, out))
def correlate(x: Tensor, g: Tensor, window: Window, groups: int) -> TensorType:
    """The gradient of a convolution by its filter."""
    dims = (g.dims[1], x.dims[1] // groups, *window.size)
    _check_gradient(g, _output_dims(x.dims, dims, window, groups))
    return TensorType(dims, x.dtype)


@correlate.kernel
def _(x: Array, g: Array, window: Window, groups: int) -> Array:
    out = np.zeros_like(x, shape=(g.shape[1], x.shape[1] // groups, *window.size))
    for position, windows, read in window.taps(x.shape[2:]):
        per_sample = _grouped(g[windows], groups) @ _grouped(x[read], groups).mT
        out[:, :, *position] = per_sample.sum(0).reshape(out.shape[:2])
    return out


@correlate.gradient
def _(h: Tensor, out: Tensor, x: Tensor, g: Tensor, window: Window, groups: int) -> tuple[Tensor, Tensor]:
    return convolve_transposed(g, h, window, groups, x.dims), convolve(x, h, window, groups)


def is_channels_last(data_format: str, rank: int) -> bool:
    """Read Paddle's `data_format` for a tensor with `rank` spatial axes."""
    spatial = "L" if rank == 1 else "DHW"[-rank:]
    require_choice(data_format, (f"NC{spatial}", f"N{spatial}C", "AnyLayout"), "data_format")
    return data_format.endswith("C")


def _conv(
    rank: int,
    x: Tensor,
    filter: Tensor,
    strides: Dims,
    paddings: Dims,
    padding_algorithm: str,
    dilations: Dims,
    groups: int,
    data_format: str,
) -> Tensor:
    require_rank(x, rank + 2, "input")
    require_rank(filter, rank + 2, "filter")
    channel = -1 if is_channels_last(data_format, rank) else 1
    x = move_axis(x, channel, 1)
    if x.dims[1] == 0:  # Paddle programs rely on this: no input channels give no output channels
        filter = reshape_to(filter, (0, *filter.dims[1:])) if filter.dims[1] == 0 else filter
    window = Window.padded(x.dims[2:], filter.dims[2:], strides, dilations, paddings, padding_algorithm)
    return move_axis(convolve(x, filter, window, groups), 1, channel)


@composite()
def conv2d(
    input: Tensor,
    filter: Tensor,
    strides: Dims = (1, 1),
    paddings: Dims = (0, 0),
    padding_algorithm: str = "EXPLICIT",
    dilations: Dims = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
) -> Tensor:
    return _conv(2, input, filter, strides, paddings, padding_algorithm, dilations, groups, data_format)


@composite()
def depthwise_conv2d(
    input: Tensor,
    filter: Tensor,
    strides: Dims = (1, 1),
    paddings: Dims = (0, 0),
    padding_algorithm: str = "EXPLICIT",
    groups: int = 1,
    dilations: Dims = (1, 1),
    data_format: str = "NCHW",
) -> Tensor:
    return _conv(2, input, filter, strides, paddings, padding_algorithm, dilations, groups, data_format)


@composite()
def conv3d(
    input: Tensor,
    filter: Tensor,
    strides: Dims = (1, 1, 1),
    paddings: Dims = (0, 0, 0),
    padding_algorithm: str = "EXPLICIT",
    groups: int = 1,
    dilations: Dims = (1, 1, 1),
    data_format: str = "NCDHW",
) -> Tensor:
    return _conv(3, input, filter, strides, paddings, padding_algorithm, dilations, groups, data_format)


def as_one_row(x: Tensor, axis: int, name: str = "x") -> Tensor:
    """A batch of sequences as images of height 1, which is how Paddle's 1-D ops reach the 2-D ones."""
    require_rank(x, 3, name)
    return reshape_to(x, (*x.dims[:axis], 1, *x.dims[axis:]))


def from_one_row(x: Tensor, axis: int) -> Tensor:
    """The inverse of `as_one_row`."""
    return reshape_to(x, (*x.dims[:axis], *x.dims[axis + 1 :]))


@composite(internal=True, inline=True)
def conv(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    strides: Dims,
    paddings: Dims,
    padding_algorithm: str,
    dilations: Dims,
    groups: int,
    data_format: str,
) -> Tensor:
    """A convolution and its bias, in as many spatial axes as there are strides."""
    channels_last = is_channels_last(data_format, len(strides))
    if len(strides) == 1:
        height, layout = (1, "NHWC") if channels_last else (2, "NCHW")
        image, filter = as_one_row(x, height), as_one_row(weight, 2, "weight")
        paddings = (0,) * len(paddings) + paddings
        out = conv2d(
            image, filter, (1, *strides), paddings, padding_algorithm, (1, *dilations), groups, layout
        )
        out = from_one_row(out, height)
    elif len(strides) == 2:
        out = conv2d(x, weight, strides, paddings, padding_algorithm, dilations, groups, data_format)
    else:
        out = conv3d(x, weight, strides, paddings, padding_algorithm, groups, dilations, data_format)
    channel = out.ndim - 1 if channels_last else 1
    if out.dims[channel] == 0:
        return out
    return with_bias(out, channel_bias(bias, out, channel))
