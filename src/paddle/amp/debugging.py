"""Finding where infinities and NaNs arise. These functions read data, so they need eager mode."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from typing import Any

import paddle
from paddle._arguments import require_tensors
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import find
from paddlewheel.ops.rules import FLOAT, require_kind
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["DebugMode", "check_layer_numerics", "check_numerics"]

_LARGEST_FLOAT16 = 65504


class DebugMode(enum.Enum):
    """Which tensors are reported: each mode reports those of the one before it, and more."""

    CHECK_NAN_INF_AND_ABORT = 0
    CHECK_NAN_INF = 1
    CHECK_ALL_FOR_OVERFLOW = 2
    """Also reports tensors with values that float16 could not hold."""
    CHECK_ALL = 3


@without_autocast
@on_operands_device
def check_numerics(
    tensor: Tensor, op_type: str, var_name: str, debug_mode: DebugMode = DebugMode.CHECK_NAN_INF_AND_ABORT
) -> tuple[Tensor, Tensor]:
    """The counts of NaNs, infinities and zeros, and the maximum, minimum and mean.

    `debug_mode` says whether to print them, or to raise; `op_type` and `var_name` label that report.
    """
    require_tensors("check_numerics", tensor=tensor)
    require_kind(tensor, FLOAT, "tensor")
    mode, x = DebugMode(debug_mode), tensor.detach().astype(DType.FLOAT64)
    counts = paddle.stack([x.isnan().sum(), x.isinf().sum(), (x == 0).sum()])
    numbers = x[~x.isnan()]
    values = paddle.stack([numbers.max(), numbers.min(), x.mean()]) if numbers.size else paddle.zeros([3])
    (nans, infinities, zeros), (largest, smallest, mean) = counts.tolist(), values.tolist()
    report = (
        f"op={op_type}, tensor={var_name}, dtype={tensor.dtype.label}: num_nan={nans}, "
        f"num_inf={infinities}, num_zero={zeros}, max={largest:e}, min={smallest:e}, mean={mean:e}"
    )
    if (nans or infinities) and mode is DebugMode.CHECK_NAN_INF_AND_ABORT:
        raise PreconditionNotMet(f"There are NAN or INF in {report}", "check_numerics")
    would_overflow = mode is DebugMode.CHECK_ALL_FOR_OVERFLOW and max(largest, -smallest) > _LARGEST_FLOAT16
    if nans or infinities or would_overflow or mode is DebugMode.CHECK_ALL:
        print(f"[PRECISION] {report}")
    return counts, values.astype(DType.FLOAT32)


def check_layer_numerics(func: Callable[..., Any]) -> Callable[..., Any]:
    """Decorator for `forward`, which then raises if a float input or output is not finite."""

    def check(layer: object, role: str, values: list[Any]) -> None:
        for index, tensor in enumerate(find(Tensor, values)):
            if tensor.dtype.kind is Kind.FLOAT:
                check_numerics(tensor, type(layer).__name__, f"{role} {index}")

    @functools.wraps(func)
    def forward(self: object, *args: Any, **kwargs: Any) -> Any:
        check(self, "input", [*args, *kwargs.values()])
        result = func(self, *args, **kwargs)
        check(self, "output", list(result.values()) if isinstance(result, dict) else [result])
        return result

    return forward
