"""Pooling of sparse volumes."""

from __future__ import annotations

from paddle._arguments import per_axis
from paddle.nn.functional._padding import Padding, Sizes, read_padding
from paddle.sparse.nn.functional._sites import as_sites
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.sparse import windows
from paddlewheel.support.errors import names_its_errors
from paddlewheel.tensor.tensor import Tensor

__all__ = ["max_pool3d"]


@names_its_errors
def max_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """The largest entry in each window that has any. Other elements do not count as zeros."""
    x, size = as_sites(x, 3, data_format), per_axis(kernel_size, 3, "kernel_size")
    steps = size if stride is None else per_axis(stride, 3, "stride")
    window = Window.padded(x.dims[1:-1], size, steps, (1, 1, 1), *read_padding(padding, 3, data_format))
    if ceil_mode:
        window = window._replace(after=tuple(side + step - 1 for side, step in zip(window.after, steps)))
    return windows.max_pool(x, window)
