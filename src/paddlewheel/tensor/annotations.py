"""Reads an op's schema from its definition. Annotations count as types, so their spelling does not matter."""

from __future__ import annotations

import functools
import inspect
import operator
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.ir.dims import Extent
from paddlewheel.ir.dtypes import DType, Number
from paddlewheel.ir.schema import Parameter, ParameterKind, Schema
from paddlewheel.tensor.tensor import Operand, Tensor

_KINDS: dict[object, ParameterKind] = {
    Tensor: ParameterKind.TENSOR,
    Operand: ParameterKind.SCALAR,
    Number: ParameterKind.NUMBER,
    bool: ParameterKind.BOOL,
    int: ParameterKind.INT,
    float: ParameterKind.FLOAT,
    str: ParameterKind.STRING,
    DType: ParameterKind.DTYPE,
    Extent: ParameterKind.EXTENT,
}
_KINDS_BY_ITEM: dict[object, ParameterKind] = {
    Tensor: ParameterKind.TENSORS,
    Extent: ParameterKind.DIMS,
    Number: ParameterKind.NUMBERS,
    int: ParameterKind.INTS,
    float: ParameterKind.FLOATS,
}


def infer_schema(definition: Callable[..., Any], is_internal: bool) -> Schema:
    signature = inspect.signature(definition)
    parameters = []
    for name, parameter in signature.parameters.items():
        annotation = _evaluate(parameter.annotation, definition)
        kind, is_optional = _classify(annotation)
        kind = ParameterKind.PLACE if name == "place" else kind
        record_type = annotation if kind is ParameterKind.OTHER and hasattr(annotation, "_make") else None
        parameters.append(Parameter(name, kind, is_optional, parameter.default, record_type))
    return Schema(tuple(parameters), is_internal, signature)


_compile = functools.cache(functools.partial(compile, filename="<annotation>", mode="eval"))


def _evaluate(annotation: object, definition: Callable[..., Any]) -> Any:
    # `typing.get_type_hints` compiles each string anew, and this is on the path of every op's first call.
    return eval(_compile(annotation), definition.__globals__) if isinstance(annotation, str) else annotation


@functools.cache
def _classify(annotation: Any) -> tuple[ParameterKind, bool]:
    """The kind, and whether None is allowed too."""
    is_union = typing.get_origin(annotation) in (types.UnionType, typing.Union)
    members = typing.get_args(annotation) if is_union else (annotation,)
    others = [member for member in members if member not in (None, types.NoneType)]
    kind = _kind_of(functools.reduce(operator.or_, others)) if others else ParameterKind.OTHER
    return kind, len(others) < len(members)


def _kind_of(annotation: object) -> ParameterKind:
    origin, items = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (Sequence, list) or (origin is tuple and items[1:] == (...,)):
        return _KINDS_BY_ITEM.get(items[0], ParameterKind.OTHER)
    return _KINDS.get(annotation, ParameterKind.OTHER)
