"""Convolutions of sparse images and volumes. Weights are `[*kernel_size, in_channels, out_channels]`."""

from __future__ import annotations

from paddle._arguments import per_axis, require_tensor
from paddle.nn.functional._padding import Padding, Sizes, read_padding
from paddle.sparse.nn.functional._sites import as_sites
from paddlewheel.ir.dims import differ, shapes_differ
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.sparse import windows
from paddlewheel.support.errors import InvalidArgument, Unimplemented, names_its_errors
from paddlewheel.tensor.sparse import with_values
from paddlewheel.tensor.tensor import Tensor

__all__ = ["conv2d", "conv3d", "subm_conv2d", "subm_conv2d_igemm", "subm_conv3d", "subm_conv3d_igemm"]


def require_one_group(groups: int) -> None:
    if groups != 1:
        raise Unimplemented(f"`groups` is {groups}, but a sparse convolution has only one")


def conv(
    rank: int,
    is_submanifold: bool,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Padding,
    dilation: Sizes,
    groups: int,
    data_format: str,
) -> Tensor:
    """The convolution over `rank` spatial axes that all the functions and layers share."""
    x = as_sites(x, rank, data_format)
    require_one_group(groups)
    require_tensor("", weight, "weight")
    if weight.ndim != rank + 2 or differ(weight.dims[-2], x.dims[-1]):
        raise InvalidArgument(
            f"`weight` has shape {list(weight.dims)}, but must have {rank} axes of taps, then the "
            f"{x.dims[-1]} channels of `x`, then those of the result"
        )
    if bias is not None:
        require_tensor("", bias, "bias")
        if shapes_differ(bias.dims, weight.dims[-1:]):
            raise InvalidArgument(f"`bias` has shape {list(bias.dims)}, but must have [{weight.dims[-1]}]")
    steps = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
    window = Window.padded(x.dims[1:-1], weight.dims[:-2], *steps, *read_padding(padding, rank, data_format))
    if is_submanifold:
        out = windows.convolve_submanifold(x, weight, steps[1])
    else:
        out = windows.convolve(x, weight, window)
    return out if bias is None else with_values(out, out._values + as_type(bias, out.dtype))


@names_its_errors
def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """Convolve a COO tensor. The result has an entry wherever a window holds one of `x`."""
    return conv(2, False, x, weight, bias, stride, padding, dilation, groups, data_format)


@names_its_errors
def subm_conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NHWC",
    key: str | None = None,
    name: str | None = None,
) -> Tensor:
    """A centred convolution at the entries of `x` alone, whatever `stride` and `padding` say."""
    return conv(2, True, x, weight, bias, stride, padding, dilation, groups, data_format)


@names_its_errors
def conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """Convolve a COO tensor. The result has an entry wherever a window holds one of `x`."""
    return conv(3, False, x, weight, bias, stride, padding, dilation, groups, data_format)


@names_its_errors
def subm_conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NDHWC",
    key: str | None = None,
    name: str | None = None,
) -> Tensor:
    """A centred convolution at the entries of `x` alone, whatever `stride` and `padding` say."""
    return conv(3, True, x, weight, bias, stride, padding, dilation, groups, data_format)


# In Paddle these choose another algorithm for the same result.
subm_conv2d_igemm, subm_conv3d_igemm = subm_conv2d, subm_conv3d
