"""Pooling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from paddle._arguments import per_axis, require_tensor
from paddle._keywords import also_named
from paddle.nn.functional._padding import Padding, Sizes, read_padding
from paddlewheel.ir.dims import Dims, product
from paddlewheel.ops.nn import fractional_pooling
from paddlewheel.ops.nn import pooling as ops
from paddlewheel.ops.nn.convolution import is_channels_last
from paddlewheel.ops.rules import require_rank
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "fractional_max_pool2d",
    "fractional_max_pool3d",
    "lp_pool1d",
    "lp_pool2d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
]

OutputSize: TypeAlias = int | Sequence[int | None]
"""None keeps the size of the input."""
Maxima: TypeAlias = Any
"""A Tensor or, with `return_mask`, that and the index of each maximum in the flattened spatial axes."""

_WITH_INDEX = {1: ops.max_pool1d_with_index, 2: ops.max_pool2d_with_index, 3: ops.max_pool3d_with_index}


def _pool(x: Tensor, size: Dims, strides: Dims, paddings: Dims, *settings: Any) -> Tensor:
    if len(size) == 1:
        return ops.pool1d(x, size, strides, paddings, settings)
    return (ops.pool2d if len(size) == 2 else ops.pool3d)(x, size, strides, paddings, *settings)


def _read_window(
    rank: int, kernel_size: Sizes, stride: Sizes | None, padding: Padding, ceil_mode: bool, data_format: str
) -> tuple[Dims, Dims, Dims, str]:
    size = per_axis(kernel_size, rank, "kernel_size")
    paddings, algorithm = read_padding(padding, rank, data_format)
    if ceil_mode and algorithm == "VALID":
        raise InvalidArgument("`ceil_mode` pads the input, so it cannot be used with 'VALID' padding")
    return size, size if stride is None else per_axis(stride, rank, "stride"), paddings, algorithm


def _spatial_dims(x: Tensor, rank: int, data_format: str) -> Dims:
    require_tensor(f"pool{rank}d", x)
    require_rank(x, rank + 2)
    return x.dims[1:-1] if data_format.endswith("C") else x.dims[2:]


def _average_pool(
    rank: int,
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Padding,
    ceil_mode: bool,
    exclusive: bool,
    divisor: float | None,
    data_format: str,
) -> Tensor:
    size, strides, paddings, algorithm = _read_window(
        rank, kernel_size, stride, padding, ceil_mode, data_format
    )
    if divisor is not None and divisor <= 0:
        raise InvalidArgument(f"`divisor_override` is {divisor}, but must be positive")
    out = _pool(x, size, strides, paddings, ceil_mode, exclusive, data_format, "avg", False, False, algorithm)
    # As in Paddle, the mean is rescaled, so a window that the edge cuts short counts as a full one.
    return out if divisor is None else out * product(size) / divisor


def _max_pool(
    rank: int,
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Padding,
    return_mask: bool,
    ceil_mode: bool,
    data_format: str,
) -> Maxima:
    size, strides, paddings, algorithm = _read_window(
        rank, kernel_size, stride, padding, ceil_mode, data_format
    )
    if not return_mask:
        return _pool(x, size, strides, paddings, ceil_mode, True, data_format, "max", False, False, algorithm)
    if is_channels_last(data_format, max(rank, 2)):
        raise InvalidArgument(f"`return_mask` needs the channels first, but `data_format` is {data_format!r}")
    # As in Paddle, "SAME" pads nothing here: the op with an index has no padding algorithm.
    return _WITH_INDEX[rank](x, size, strides, paddings, False, False, ceil_mode)


def _read_output_size(rank: int, x: Tensor, output_size: OutputSize, data_format: str) -> Dims:
    wanted: Any = output_size
    if isinstance(wanted, list | tuple) and len(wanted) == rank:
        spatial = _spatial_dims(x, rank, data_format)
        wanted = [extent if size is None else size for size, extent in zip(wanted, spatial)]
    return per_axis(wanted, rank, "output_size")


def _adaptive_pool(
    rank: int, x: Tensor, output_size: OutputSize, kind: str, data_format: str, return_mask: bool = False
) -> Maxima:
    window = _read_output_size(rank, x, output_size, data_format), (1,) * rank, (0,) * rank
    if return_mask:
        return _WITH_INDEX[rank](x, *window, False, True, False)
    if kind == "max":
        return ops.adaptive_max_pool(x, window[0])
    return _pool(x, *window, False, True, data_format, kind, False, True, "EXPLICIT")


def _fractional_pool(
    rank: int,
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None,
    u: float | None,
    return_mask: bool,
) -> Maxima:
    if u is not None and not 0 < u < 1:
        raise InvalidArgument(f"`random_u` is {u}, but must be between 0 and 1, or None")
    op = fractional_pooling.fractional_max_pool2d if rank == 2 else fractional_pooling.fractional_max_pool3d
    size = per_axis(0 if kernel_size is None else kernel_size, rank, "kernel_size")
    results = op(x, _read_output_size(rank, x, output_size, "NCHW"), size, u or 0.0, return_mask)
    return results if return_mask else results[0]


def _lp_pool(
    rank: int,
    x: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Padding,
    ceil_mode: bool,
    data_format: str,
) -> Tensor:
    if isinstance(padding, bool):  # PyTorch has `ceil_mode` in this position
        return _lp_pool(rank, x, norm_type, kernel_size, stride, 0, padding, data_format)
    size, strides, paddings, algorithm = _read_window(
        rank, kernel_size, stride, padding, ceil_mode, data_format
    )
    channels_last = is_channels_last(data_format, rank)
    settings = ceil_mode, True, "NHWC" if channels_last else "NCHW", "lp", False, False, algorithm, norm_type
    if rank == 1:
        return ops.lp_pool1d(x, size, strides, paddings, settings, 1 if channels_last else 2)
    return ops.lp_pool2d(x, size, strides, paddings, *settings)


def avg_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Tensor:
    """The mean of each window of sequences. With `exclusive`, padding does not count."""
    return _average_pool(1, x, kernel_size, stride, padding, ceil_mode, exclusive, None, "NCHW")


def avg_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The mean of each window of images. With `exclusive`, padding does not count."""
    return _average_pool(
        2, x, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override, data_format
    )


def avg_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """The mean of each window of volumes. With `exclusive`, padding does not count."""
    return _average_pool(
        3, x, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override, data_format
    )


def max_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Maxima:
    """The maximum of each window of sequences, and with `return_mask` its index."""
    return _max_pool(1, x, kernel_size, stride, padding, return_mask, ceil_mode, "NCHW")


def max_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Maxima:
    """The maximum of each window of images, and with `return_mask` its index."""
    return _max_pool(2, x, kernel_size, stride, padding, return_mask, ceil_mode, data_format)


def max_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Maxima:
    """The maximum of each window of volumes, and with `return_mask` its index."""
    return _max_pool(3, x, kernel_size, stride, padding, return_mask, ceil_mode, data_format)


@also_named(input="x")
def adaptive_avg_pool1d(x: Tensor, output_size: OutputSize, name: str | None = None) -> Tensor:
    """Average sequences over windows that are chosen to give `output_size`."""
    return _adaptive_pool(1, x, output_size, "avg", "NCHW")


@also_named(input="x")
def adaptive_avg_pool2d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """Average images over windows that are chosen to give `output_size`."""
    return _adaptive_pool(2, x, output_size, "avg", data_format)


@also_named(input="x")
def adaptive_avg_pool3d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCDHW", name: str | None = None
) -> Tensor:
    """Average volumes over windows that are chosen to give `output_size`."""
    return _adaptive_pool(3, x, output_size, "avg", data_format)


@also_named(input="x", return_indices="return_mask")
def adaptive_max_pool1d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Maxima:
    """The maxima of sequences over windows that are chosen to give `output_size`."""
    return _adaptive_pool(1, x, output_size, "max", "NCHW", return_mask)


@also_named(input="x", return_indices="return_mask")
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Maxima:
    """The maxima of images over windows that are chosen to give `output_size`."""
    return _adaptive_pool(2, x, output_size, "max", "NCHW", return_mask)


@also_named(input="x", return_indices="return_mask")
def adaptive_max_pool3d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Maxima:
    """The maxima of volumes over windows that are chosen to give `output_size`."""
    return _adaptive_pool(3, x, output_size, "max", "NCDHW", return_mask)


@also_named(input="x")
def lp_pool1d(
    x: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """`sum(x ** norm_type) ** (1 / norm_type)` over each window of sequences."""
    return _lp_pool(1, x, norm_type, kernel_size, stride, padding, ceil_mode, data_format)


@also_named(input="x")
def lp_pool2d(
    x: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """`sum(x ** norm_type) ** (1 / norm_type)` over each window of images."""
    return _lp_pool(2, x, norm_type, kernel_size, stride, padding, ceil_mode, data_format)


def fractional_max_pool2d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Maxima:
    """The maxima of images over windows that `random_u`, or else a draw, places. By default they abut."""
    return _fractional_pool(2, x, output_size, kernel_size, random_u, return_mask)


def fractional_max_pool3d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Maxima:
    """The maxima of volumes over windows that `random_u`, or else a draw, places. By default they abut."""
    return _fractional_pool(3, x, output_size, kernel_size, random_u, return_mask)
