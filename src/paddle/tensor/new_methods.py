"""`x.new_zeros` and its relatives: new tensors that take their dtype from `x`."""

from __future__ import annotations

from collections.abc import Callable

from paddle._arguments import DTypeLike, ShapeLike
from paddle._keywords import spread_sizes
from paddle.device import PlaceLike
from paddle.tensor._elementwise import named
from paddle.tensor.creation import dtype_or, full
from paddlewheel.tensor.tensor import Operand, Tensor, on_device_of

__all__ = ["new_empty", "new_full", "new_ones", "new_zeros"]


def new_full(
    var: Tensor,
    size: ShapeLike,
    fill_value: Operand,
    *,
    dtype: DTypeLike | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`full`, by default in the dtype of this tensor."""
    with on_device_of(var):
        return full(size, fill_value, dtype_or(var.dtype, dtype), device=device, requires_grad=requires_grad)


def _filled_with(value: int, name: str) -> Callable[..., Tensor]:
    def method(
        var: Tensor,
        size: ShapeLike,
        *,
        dtype: DTypeLike | None = None,
        device: PlaceLike = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        return new_full(var, size, value, dtype=dtype, device=device, requires_grad=requires_grad)

    doc = f"`{name}`, by default in the dtype of this tensor."
    return spread_sizes()(named(method, f"new_{name}", doc, __name__))


new_empty = _filled_with(0, "empty")
new_ones = _filled_with(1, "ones")
new_zeros = _filled_with(0, "zeros")
