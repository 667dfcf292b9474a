"""Makes the functions of `paddle._C_ops` from the ops' schemas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle._arguments import as_axes, as_axis, as_dims, as_extent
from paddle.device import as_place
from paddle.tensor.inplace import in_place_form
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ir.op import Op
from paddlewheel.ir.schema import Parameter, ParameterKind
from paddlewheel.ops.table import table
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import transform, write
from paddlewheel.tensor.tensor import Tensor


def _number(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _no_place(place: Any) -> None:
    """A place is checked, but not recorded: a program runs wherever its executor does."""
    as_place(place)


_CONVERSIONS: dict[ParameterKind, Callable[[Any], Any]] = {
    ParameterKind.BOOL: bool,
    ParameterKind.DIMS: as_dims,
    ParameterKind.DTYPE: as_dtype,
    ParameterKind.EXTENT: as_extent,
    ParameterKind.FLOAT: lambda value: value.item() if isinstance(value, Tensor) else _number(value),
    ParameterKind.INT: as_axis,
    ParameterKind.INTS: as_axes,
    ParameterKind.NUMBER: _number,
    ParameterKind.PLACE: _no_place,
    ParameterKind.SCALAR: _number,
}
"""From the forms that Paddle's callers pass to the one that an op takes."""

_ADAM_STATE = (0, 3, 4, 5, 6, 7, 8)
_STATE: dict[str, tuple[int | None, ...]] = {
    "adadelta": (0, 2, 3, 5),
    "adagrad": (0, 2, 4),
    "adam": _ADAM_STATE,
    "adamax": (0, 3, 4, 6),
    "adamw": _ADAM_STATE,
    "asgd": (0, 3, 4, 6),
    "batch_norm": (None, 1, 2),
    "lamb": (0, 3, 4, 5, 6, 7),
    "momentum": (0, 2, 4),
    "nadam": _ADAM_STATE,
    "radam": _ADAM_STATE,
    "rmsprop": (0, 3, 1, 5, 6),
    "rprop": (0, 2, 3, 4),
    "sgd": (0, 3),
    "sync_batch_norm": (None, 1, 2),
}
"""For ops that update state: the position of the operand that each result is written to."""

_MAIN_RESULT_ONLY = frozenset(
    {"dropout", "group_norm", "instance_norm", "layer_norm", "roi_pool", "rrelu", "yolo_loss"}
    | {"segment_pool", "send_u_recv", "send_ue_recv"}
)
"""Paddle keeps the other results of these for the backward pass, and does not return them."""


def function_for(name: str) -> Callable[..., Any] | None:
    """None if Paddle has no such op, or we lack it."""
    stem = name.removesuffix("_")
    op = table().get(stem)
    if op is None or op.schema.is_internal or (name != stem and not _takes_tensor_first(op)):
        return None
    function = _converting(op)
    if stem in _STATE and (name != stem or stem == "batch_norm"):  # Paddle updates its statistics either way
        function = _updating(function, _STATE[stem])
    elif name != stem:
        function = (
            in_place_form(function, transform, writes_in_programs=True)
            if op.aliases or stem == "cast"
            else in_place_form(function, writes_in_programs=True)
        )
    function.__name__ = function.__qualname__ = name
    return function


def op_names() -> list[str]:
    return sorted(name for name, op in table().items() if not op.schema.is_internal)


def _takes_tensor_first(op: Op[..., Any]) -> bool:
    return any(
        first.kind is ParameterKind.TENSOR and not first.is_optional for first in op.schema.parameters[:1]
    )


def _converting(op: Op[..., Any]) -> Callable[..., Any]:
    conversions = list(map(_conversion, op.schema.parameters))

    def call(*args: Any) -> Any:
        result = op(*[convert(arg) for convert, arg in zip(conversions, op.schema.bind(args, {}))])
        return result[0] if op.name in _MAIN_RESULT_ONLY else result

    call.__name__ = op.name
    return call


def _conversion(parameter: Parameter) -> Callable[[Any], Any]:
    convert = _CONVERSIONS.get(parameter.kind, lambda arg: arg)
    return (lambda arg: None if arg is None else convert(arg)) if parameter.is_optional else convert


def _updating(function: Callable[..., Any], positions: tuple[int | None, ...]) -> Callable[..., Any]:
    def call(*args: Any) -> tuple[Any, ...]:
        results = list(function(*args))
        with context.using(grad_enabled=False):
            for index, position in enumerate(positions):
                if position is not None and args[position] is not None and results[index] is not None:
                    results[index] = write(args[position], results[index])
        return tuple(results)

    return call
