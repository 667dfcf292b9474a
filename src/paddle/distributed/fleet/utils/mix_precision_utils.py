"""Adding up the gradients of float16 and bfloat16 parameters in float32, under the name `main_grad`."""

from __future__ import annotations

from typing import TypeVar

from paddle.amp.decoration import widen_gradients
from paddle.distributed.layer_wrapper import LayerWrapper
from paddle.nn import Layer
from paddle.optimizer.wrapper import OptimizerWrapper
from paddlewheel.support.errors import InvalidArgument

T = TypeVar("T")


class MixPrecisionLayer(LayerWrapper):
    """From now on, the parameters of `layers` have their gradient as `main_grad`, and None as `grad`."""

    def __init__(self, layers: Layer, dtype: str = "float16") -> None:
        super().__init__(layers, "mix_precision")
        if dtype not in ("float16", "bfloat16"):
            raise InvalidArgument(
                f"`dtype` is {dtype!r}, but must be float16 or bfloat16", "MixPrecisionLayer"
            )
        self._dtype = dtype
        for parameter in layers.parameters():
            if not parameter._has_main_grad:
                parameter._has_main_grad = True
                if parameter.dtype.itemsize <= 4:  # a float32 one may yet be narrowed
                    widen_gradients(parameter)


class MixPrecisionOptimizer(OptimizerWrapper):
    """It has nothing to add, since every optimizer reads `main_grad`."""


def MixPrecisionScaler(scaler: T) -> T:
    """`scaler` itself, since every scaler reads `main_grad`."""
    return scaler
