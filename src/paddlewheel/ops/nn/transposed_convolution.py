"""Transposed convolution: the gradient of a convolution by its input, used as a layer."""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, below, differ
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.nn.convolution import as_one_row, convolve_transposed, from_one_row, is_channels_last
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.normalization.affine import channel_bias
from paddlewheel.ops.rules import FLOAT, require_choice, require_kind, require_rank
from paddlewheel.ops.shape.views import move_axis
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import with_bias
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _output_size(spatial: Dims, window: Window, output_padding: Dims, output_size: Dims) -> Dims:
    """A strided convolution maps several sizes to `spatial`; either attribute picks one of them."""
    window.check(len(spatial))
    least = [
        (extent - 1) * stride + span - before - after
        for extent, stride, span, before, after in zip(
            spatial, window.stride, window.spans, window.before, window.after
        )
    ]
    extra = output_padding or (0,) * len(spatial)
    if len(extra) != len(spatial) or any(
        below(e, 0) or below(s, e + 1) for e, s in zip(extra, window.stride)
    ):
        raise InvalidArgument(
            f"`output_padding` is {list(extra)}, but must be at least 0 and below the stride "
            f"{list(window.stride)} on each axis"
        )
    sizes = output_size or tuple(size + more for size, more in zip(least, extra))
    most = [size + stride - 1 for size, stride in zip(least, window.stride)]
    if len(sizes) != len(spatial) or any(map(below, sizes, least)) or any(map(below, most, sizes)):
        raise InvalidArgument(f"`output_size` is {list(sizes)}, but must be from {least} to {most}")
    if any(below(size, int(extent != 0)) for size, extent in zip(sizes, spatial)):
        raise InvalidArgument(f"the padding leaves nothing of the output: its size would be {list(sizes)}")
    return sizes


def _conv_transpose(
    rank: int,
    x: Tensor,
    filter: Tensor,
    strides: Dims,
    paddings: Dims,
    output_padding: Dims,
    output_size: Dims,
    padding_algorithm: str,
    groups: int,
    dilations: Dims,
    data_format: str,
) -> Tensor:
    require_rank(x, rank + 2)
    x, filter = to_common_dtype(x, filter)
    require_kind(x, FLOAT)
    require_rank(filter, rank + 2, "filter")
    require_choice(data_format, ("NCHW", "NHWC", "NCDHW", "NDHWC", "AnyLayout"), "data_format")
    channel = -1 if data_format.endswith("C") else 1
    x = move_axis(x, channel, 1)
    if differ(x.dims[1], filter.dims[0]):
        raise InvalidArgument(
            f"the input has {x.dims[1]} channels, but a filter of shape {list(filter.dims)} "
            f"needs {filter.dims[0]}"
        )
    window = Window.padded(x.dims[2:], filter.dims[2:], strides, dilations, paddings, padding_algorithm)
    shape = (
        x.dims[0],
        filter.dims[1] * groups,
        *_output_size(x.dims[2:], window, output_padding, output_size),
    )
    empty = 0 in x.dims[2:]  # no convolution gives that
    out = full(shape, 0, x.dtype) if empty else convolve_transposed(x, filter, window, groups, shape)
    return move_axis(out, 1, channel)


@composite()
def conv2d_transpose(
    x: Tensor,
    filter: Tensor,
    strides: Dims = (1, 1),
    paddings: Dims = (0, 0),
    output_padding: Dims = (),
    output_size: Dims = (),
    padding_algorithm: str = "EXPLICIT",
    groups: int = 1,
    dilations: Dims = (1, 1),
    data_format: str = "NCHW",
) -> Tensor:
    geometry = strides, paddings, output_padding, output_size, padding_algorithm
    return _conv_transpose(2, x, filter, *geometry, groups, dilations, data_format)


depthwise_conv2d_transpose = composite(name="depthwise_conv2d_transpose")(conv2d_transpose.definition)


@composite()
def conv3d_transpose(
    x: Tensor,
    filter: Tensor,
    strides: Dims = (1, 1, 1),
    paddings: Dims = (0, 0, 0),
    output_padding: Dims = (),
    output_size: Dims = (),
    padding_algorithm: str = "EXPLICIT",
    groups: int = 1,
    dilations: Dims = (1, 1, 1),
    data_format: str = "NCHW",
) -> Tensor:
    geometry = strides, paddings, output_padding, output_size, padding_algorithm
    return _conv_transpose(3, x, filter, *geometry, groups, dilations, data_format)


@composite(internal=True, inline=True)
def conv_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    strides: Dims,
    paddings: Dims,
    output_padding: Dims,
    output_size: Dims,
    padding_algorithm: str,
    groups: int,
    dilations: Dims,
    data_format: str,
) -> Tensor:
    """A transposed convolution and its bias, in as many spatial axes as there are strides."""
    channels_last = is_channels_last(data_format, len(strides))
    height, layout = (1, "NHWC") if channels_last else (2, "NCHW")
    if len(strides) == 1:
        image, filter = as_one_row(x, height), as_one_row(weight, 2, "weight")
        paddings = (0,) * len(paddings) + paddings
        sizes = output_padding and (0, *output_padding), output_size and (1, *output_size)
        out = conv2d_transpose(
            image, filter, (1, *strides), paddings, *sizes, padding_algorithm, groups, (1, *dilations), layout
        )
        out = from_one_row(out, height)
    else:
        geometry = strides, paddings, output_padding, output_size, padding_algorithm
        op = conv2d_transpose if len(strides) == 2 else conv3d_transpose
        out = op(x, weight, *geometry, groups, dilations, layout)
    channel = out.ndim - 1 if channels_last else 1
    return with_bias(out, channel_bias(bias, out, channel))
