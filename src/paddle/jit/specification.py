"""Checking the arguments of a converted function against its `input_spec`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import paddle
from paddle.static.input import InputSpec
from paddlewheel.capture.classify import is_strided_view, user_attributes
from paddlewheel.ir.dims import UNKNOWN, Dims
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor


class Specification:
    """An `input_spec`. Each leading parameter has an InputSpec or a Tensor, a nest of them, or a constant."""

    def __init__(self, function: Callable[..., Any], entries: Sequence[Any]) -> None:
        if not isinstance(entries, list | tuple):
            raise InvalidType(
                f"`input_spec` must be a list or a tuple, but got {type(entries).__name__}", "to_static"
            )
        parameters = inspect.signature(function).parameters
        skipped = [None] if next(iter(parameters), "") in ("self", "cls") else []
        self._entries = [*skipped, *entries]
        self._names = [
            name for name, p in parameters.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ]
        takes_any_number = any(p.kind is p.VAR_POSITIONAL for p in parameters.values())
        if len(self._entries) > len(self._names) and not takes_any_number:
            raise InvalidArgument(
                f"`input_spec` has {len(entries)} entries for the parameters {self._names[len(skipped) :]}",
                "to_static",
            )

    def apply(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any], dict[int, Dims]]:
        """The arguments, checked, and with tensors in place of the NumPy arrays that are described.

        Last come, by a tensor's id, the shapes that have unknown sizes.
        """
        by_name = dict(zip(self._names, self._entries))
        dynamic_shapes: dict[int, Dims] = {}
        conformed = partial(_conformed, dynamic_shapes)
        return (
            (*map(conformed, args, self._entries), *args[len(self._entries) :]),
            {name: conformed(value, by_name.get(name)) for name, value in kwargs.items()},
            dynamic_shapes,
        )


def _conformed(dynamic_shapes: dict[int, Dims], value: Any, entry: Any) -> Any:
    if isinstance(entry, InputSpec | Tensor):
        tensor = _conformed_tensor(value, entry)
        is_plain = type(tensor) is Tensor and not user_attributes(tensor) and not is_strided_view(tensor)
        if -1 in entry.shape and is_plain:  # a recorded tensor has nothing else that code could look at
            dynamic_shapes[id(tensor)] = tuple(UNKNOWN if size == -1 else size for size in entry.shape)
        return tensor
    if isinstance(entry, list | tuple) and type(value) in (list, tuple):
        if len(value) < len(entry):
            raise InvalidArgument(f"got {len(value)} items where `input_spec` has {len(entry)}", "to_static")
        items = [*map(partial(_conformed, dynamic_shapes), value, entry), *value[len(entry) :]]
        return value if all(new is old for new, old in zip(items, value)) else type(value)(items)
    if isinstance(entry, dict) and isinstance(value, dict):
        if missing := [key for key in entry if key not in value]:
            raise InvalidArgument(f"got a dict without {missing}, which `input_spec` has", "to_static")
        named = {key: _conformed(dynamic_shapes, item, entry.get(key)) for key, item in value.items()}
        return value if all(named[key] is value[key] for key in value) else named
    return value


def _conformed_tensor(value: Any, spec: InputSpec | Tensor) -> Tensor:
    tensor = paddle.to_tensor(value) if isinstance(value, np.ndarray) else value
    if not isinstance(tensor, Tensor):
        raise InvalidType(f"`input_spec` asks for a Tensor, but got {type(value).__name__}", "to_static")
    shape = list(spec.shape)
    fits = len(shape) == tensor.ndim and all(size in (-1, given) for size, given in zip(shape, tensor.dims))
    if not fits or tensor.dtype is not spec.dtype:
        raise InvalidArgument(
            f"`input_spec` asks for {spec.dtype.label}{shape}, "
            f"but got {tensor.dtype.label}{list(tensor.dims)}",
            "to_static",
        )
    return tensor
