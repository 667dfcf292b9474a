"""A layer or a function as a SavedModel."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import paddle
from paddle.jit.api import StaticFunction, StaticMethod
from paddle.jit.recording import Call, record_call
from paddle.jit.translated_layer import TranslatedLayer
from paddle.static.input import InputSpec
from paddle.static.models import with_data
from paddlewheel.capture.structure import flatten_sorted
from paddlewheel.formats.model import SavedModel
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

_CALLER = "export"


def export_model(
    layer: Any,
    input_spec: Sequence[Any] | None = None,
    output_spec: Sequence[int] | None = None,
    *,
    method: str = "forward",
    is_pure: bool = True,
) -> SavedModel:
    """What a Layer's `method`, or a function, computes. The layer stays as it is.

    With `is_pure` it is recorded in evaluation mode, and writes to no buffer. Otherwise, as Paddle does it,
    it is recorded in its present mode, and only its ops are then put in test mode.

    Without `input_spec`, that of `to_static` applies, or else the latest kind of call of the converted
    function. `output_spec` chooses among the flattened outputs by position.
    """
    is_layer = isinstance(layer, paddle.nn.Layer)
    if not is_layer and (not callable(layer) or inspect.isclass(layer)):
        raise InvalidType(f"needs a Layer or a function, but got {type(layer).__name__}", _CALLER)
    function = getattr(layer, method) if is_layer else layer
    owner = layer if is_layer else getattr(getattr(function, "dygraph_function", function), "__self__", None)
    if input_spec is None and isinstance(layer, TranslatedLayer):
        input_spec = layer._input_spec(method)
    whole = layer if is_layer and method == "forward" else None
    call = _described_call(function, input_spec)
    return with_data(record_call(function, call, owner, whole, output_spec, is_pure).model)


def example_call(function: Any) -> Call | None:
    """How a converted function is called: as its `input_spec` says, or else as in its latest trace."""
    return function._example_call() if isinstance(function, StaticFunction | StaticMethod) else None


def leaves_out_inputs(function: Any, input_spec: Sequence[Any]) -> bool:
    """Whether the `input_spec` of `to_static` has more tensors than this one. If so, Paddle uses that."""
    declared = getattr(getattr(function, "__func__", function), "input_spec", None)
    return declared is not None and len(tensor_specs(input_spec)) < len(tensor_specs(declared))


def tensor_specs(input_spec: Any) -> list[Any]:
    """The tensors and their descriptions in a nest."""
    return list(flatten_sorted(input_spec, (InputSpec, Tensor)))


def _described_call(function: Any, input_spec: Sequence[Any] | None) -> Call:
    if input_spec is not None:
        if not isinstance(input_spec, list | tuple):
            raise InvalidType(f"`input_spec` must be a list, but got {type(input_spec).__name__}", _CALLER)
        if not leaves_out_inputs(function, input_spec):
            return input_spec, {}
    if call := example_call(function):
        return call
    try:
        inspect.signature(function).bind()
    except TypeError:
        raise InvalidArgument(
            "needs an `input_spec`, or a converted function that was called", _CALLER
        ) from None
    return (), {}
