"""Creating a parameter from a `ParamAttr` and the default initializers."""

from __future__ import annotations

from typing import Any

from paddle._arguments import DTypeLike, ShapeLike, as_dims
from paddle.base.mode import default_main_program, is_building_program
from paddle.base.param_attr import ParamAttr, ParamAttrLike
from paddle.base.parameter import new_parameter
from paddle.nn.initializer import Initializer
from paddle.nn.initializer.defaults import choose_initializer
from paddle.utils import unique_name
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.rules import require_shape
from paddlewheel.support.errors import InvalidArgument


def create_parameter(
    shape: ShapeLike,
    dtype: DTypeLike,
    name: str | None = None,
    attr: ParamAttrLike = None,
    is_bias: bool = False,
    default_initializer: Initializer | None = None,
) -> Any:
    """A new parameter, or None if `attr` is False. Biases start at zero and weights Xavier-uniform."""
    owner = name or unique_name.generate("create_parameter")
    return parameter_of(owner, shape, dtype, name if attr is None else attr, is_bias, default_initializer)


def parameter_of(
    owner: str,
    shape: ShapeLike,
    dtype: DTypeLike,
    attr: ParamAttrLike,
    is_bias: bool,
    default_initializer: Initializer | None,
) -> Any:
    """As `create_parameter`, named `{owner}.w_0` or the like unless `attr` has a name."""
    settings = ParamAttr._to_attr(attr)
    if not isinstance(settings, ParamAttr):
        return None
    type = TensorType(as_dims(shape), as_dtype(dtype))
    require_shape(type.dims)
    initializer = settings.initializer or choose_initializer(type.dtype, is_bias, default_initializer)
    name = settings.name or unique_name.generate(f"{owner}.{'b' if is_bias else 'w'}")
    # As in Paddle, layers of one program share a parameter by giving it the same name.
    if is_building_program() and (shared := default_main_program().variables.get(name)) is not None:
        if shared.tensor_type != type:
            raise InvalidArgument(
                f"the program's {name!r} is already {shared.dtype.label}{list(shared.dims)}",
                "create_parameter",
            )
        return shared
    parameter = new_parameter(name, type, initializer)
    parameter.trainable, parameter.regularizer = settings.trainable, settings.regularizer
    parameter.optimize_attr = {"learning_rate": settings.learning_rate}
    parameter.do_model_average, parameter.need_clip = settings.do_model_average, settings.need_clip
    return parameter
