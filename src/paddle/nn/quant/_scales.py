"""The stored scales of quantising layers."""

from __future__ import annotations

from collections.abc import Sequence

import paddle
from paddle._arguments import DTypeLike
from paddle.base.param_attr import ParamAttr
from paddle.nn.initializer import Constant
from paddle.nn.layer.layers import Layer
from paddle.utils import unique_name
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor


class ScaleKeeper(Layer):
    """A layer that keeps its scales as parameters, as Paddle's checkpoints have them.

    With `reduce_type="max"`, the ranks of a job agree on the largest scale.
    """

    def __init__(self, reduce_type: str | None = None) -> None:
        super().__init__()
        require_choice(reduce_type, (None, "max"), "reduce_type")
        self._reduce_type = reduce_type

    def _agree_on(self, scale: Tensor) -> None:
        if self._reduce_type == "max":
            with paddle.no_grad():
                paddle.distributed.all_reduce(scale, paddle.distributed.ReduceOp.MAX)


def scale_parameter(
    layer: Layer,
    name: str,
    value: float,
    dtype: DTypeLike,
    shape: Sequence[int] = (1,),
    trainable: bool = False,
) -> Tensor:
    attr = ParamAttr(unique_name.generate(name), Constant(value), trainable=trainable)
    parameter: Tensor = layer.create_parameter(list(shape), attr, dtype)
    parameter.stop_gradient = not trainable
    return parameter


def add_moving_average(layer: Layer, prefix: str, scale: float, start: float, dtype: DTypeLike) -> None:
    """Give `layer` the three statistics of a moving average of the scale."""
    for part, value in (("scale", scale), ("state", start), ("accum", start)):
        setattr(layer, f"_{part}", scale_parameter(layer, f"{prefix}.{part}", value, dtype))


def store(parameter: Tensor, value: Tensor) -> None:
    """Overwrite a statistic. A backward pass that is still to come is not disturbed by this."""
    with paddle.no_grad():
        write(parameter, reshape_to(as_type(detach(value), parameter.dtype), parameter.dims), False)


def store_moving_average(layer: Layer, statistics: Sequence[Tensor]) -> None:
    for part, value in zip(("_scale", "_state", "_accum"), statistics, strict=True):
        store(getattr(layer, part), value)


def is_float_tensor(x: object) -> bool:
    return isinstance(x, Tensor) and paddle.is_floating_point(x)
