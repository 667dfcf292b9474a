"""Programs and parameters, under the path that Paddle's IR gives them."""

from __future__ import annotations

from typing import Any

from paddle._arguments import DTypeLike, ShapeLike
from paddle.base.mode import default_main_program, default_startup_program, program_guard
from paddle.base.param_attr import ParamAttr
from paddle.nn import _parameters
from paddlewheel.ir.dtypes import as_dtype as convert_np_dtype_to_dtype_
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "convert_np_dtype_to_dtype_",
    "create_parameter",
    "default_main_program",
    "default_startup_program",
    "program_guard",
]


def create_parameter(dtype: DTypeLike, shape: ShapeLike, name: str | None = None, **kwargs: Any) -> Tensor:
    """A new parameter. `kwargs` are the fields of a ParamAttr, such as `initializer`."""
    return _parameters.create_parameter(shape, dtype, attr=ParamAttr(name, **kwargs))
