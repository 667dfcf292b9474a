"""Which initializer a parameter gets when its ParamAttr names none."""

from __future__ import annotations

from paddle.nn.initializer.fixed import Constant
from paddle.nn.initializer.initializer import Initializer
from paddle.nn.initializer.random import XavierUniform
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.support.errors import InvalidType

__all__ = ["set_global_initializer"]

_global: dict[str, Initializer | None] = {"weight": None, "bias": None}


def set_global_initializer(weight_init: Initializer | None, bias_init: Initializer | None = None) -> None:
    """Replace the layers' own defaults for parameters made from now on. None restores them."""
    for initializer in (weight_init, bias_init):
        if not isinstance(initializer, Initializer | None):
            raise InvalidType(
                f"needs an Initializer or None, but got {initializer!r}", "set_global_initializer"
            )
    _global.update(weight=weight_init, bias=bias_init)


def choose_initializer(dtype: DType, is_bias: bool, default: Initializer | None) -> Initializer:
    chosen = _global["bias" if is_bias else "weight"] or default
    if chosen is None and not is_bias and dtype.kind is not Kind.FLOAT:
        raise InvalidType(f"a weight of type {dtype.label} needs an initializer", "create_parameter")
    return chosen or (Constant() if is_bias else XavierUniform())
