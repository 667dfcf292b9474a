"""Recording a layer or a function as a SavedModel, for inputs that are only described."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import paddle
from paddle.jit.api import StaticFunction, StaticMethod
from paddle.jit.translated_layer import TranslatedLayer
from paddle.static.input import InputSpec
from paddle.static.models import as_model, saved_writes, with_data
from paddlewheel.capture import rewrite
from paddlewheel.capture.arrays import TensorArray
from paddlewheel.capture.structure import ShapeDtype, flatten_sorted
from paddlewheel.formats.model import SavedModel
from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.graph import TensorType, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.shape.views import detach
from paddlewheel.recording.program import as_saved
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, wrap_value

Call: TypeAlias = tuple[Sequence[Any], dict[str, Any]]
"""Arguments and keywords, with a description in place of each tensor."""

_CALLER = "export"


class _Exporter(Recorder):
    """Records `stop_gradient` and `no_grad` as `detach` ops, since a loaded model may be trained further."""

    def _call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if not (self.lowers or op.inline or op is detach):
            args = substitute(Tensor, _detached_if_stopped, args)
        return super()._call(op, args)


def _detached_if_stopped(x: Tensor) -> Tensor:
    """`detach(x)` if `no_grad` or `stop_gradient` stops a gradient that `x` would otherwise pass on."""
    is_stopped = not context.grad_enabled if x._tracked else x._edge is not None
    return detach(x) if is_stopped else x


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
    args, kwargs = _described_call(function, input_spec)
    if len(names := list(itertools.islice(_argument_names(function), len(args)))) < len(args):
        raise InvalidArgument(f"`input_spec` has {len(args)} entries for the parameters {names}", _CALLER)
    recorder = _Exporter()
    inputs: dict[str, Tensor] = {}
    args = [_declare_inputs(x, name, recorder, inputs) for x, name in zip(args, names)]
    kwargs = {name: _declare_inputs(x, name, recorder, inputs) for name, x in kwargs.items()}
    call = layer if is_layer and method == "forward" else function
    with _restoring_layers(owner, evaluates=is_pure), recorder.active(grad_enabled=True):
        result = rewrite.converted(call)(*args, **kwargs)
        outputs = [_detached_if_stopped(recorder.symbolic(x)) for x in _selected_outputs(result, output_spec)]
    recorder.operations = list(map(as_saved, recorder.operations))
    written = [] if is_pure else saved_writes(recorder, inputs, outputs)
    return with_data(as_model(recorder, inputs, outputs, written))


def example_call(function: Any) -> Call | None:
    """How a converted function is called: as its `input_spec` says, or else as in its latest trace."""
    is_bound = isinstance(function, StaticMethod)
    converted = function.__func__ if is_bound else function
    if not isinstance(converted, StaticFunction):
        return None
    if converted.input_spec is not None:
        return converted.input_spec, {}
    example = converted._cache_for(function.__self__ if is_bound else None).example
    return example and (example[0][is_bound:], example[1])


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


def _argument_names(function: Callable[..., Any]) -> Iterator[str]:
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield from (f"{name}_{position}" for position in itertools.count())
        elif parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield name


def _declare_inputs(spec: Any, name: str, recorder: Recorder, inputs: dict[str, Tensor]) -> Any:
    """`spec` with a new input for each tensor that it describes. A dict's inputs are in sorted order."""
    if isinstance(spec, ShapeDtype):
        spec = InputSpec(spec.shape, spec.dtype)
    if type(spec) in (list, tuple):
        return type(spec)(
            _declare_inputs(x, f"{name}_{position}", recorder, inputs) for position, x in enumerate(spec)
        )
    if isinstance(spec, dict):
        made = {key: _declare_inputs(spec[key], str(key), recorder, inputs) for key in sorted(spec, key=str)}
        return {key: made[key] for key in spec}
    if not isinstance(spec, InputSpec | Tensor):
        return spec
    if isinstance(spec, InputSpec) and spec.name:
        name = spec.name
    if name in inputs:
        raise InvalidArgument(f"two inputs are named {name!r}", _CALLER)
    dims = tuple(UNKNOWN if size == -1 else size for size in spec.shape)
    tensor = recorder.argument(TensorType(dims, spec.dtype), tracked=spec.dtype.is_inexact)
    inputs[name] = wrap_value(tensor._data)  # a second handle, since an in-place op rebinds `tensor`
    return tensor


@contextmanager
def _restoring_layers(owner: object, evaluates: bool) -> Iterator[None]:
    """Restore the layers' attributes and buffers after the block, so that they hold no recorded value."""
    layers = owner.sublayers(include_self=True) if isinstance(owner, paddle.nn.Layer) else []
    tables = [table for layer in layers for table in (vars(layer), layer._buffers)]
    backups = [dict(table) for table in tables]
    try:
        if layers and evaluates:
            layers[0].eval()
        yield
    finally:
        for table, backup in zip(tables, backups):
            table.clear()
            table.update(backup)


def _selected_outputs(result: Any, output_spec: Sequence[int] | None) -> list[Tensor]:
    outputs = list(flatten_sorted(result, (Tensor, TensorArray)))
    if not all(isinstance(x, Tensor) for x in outputs):
        raise InvalidType("an output is a list whose length depends on data; stack or concat it", _CALLER)
    if not outputs:
        raise InvalidArgument("the function returns no tensor", _CALLER)
    if output_spec is None:
        return outputs
    if not isinstance(output_spec, list | tuple) or not all(isinstance(x, int) for x in output_spec):
        raise InvalidType("`output_spec` must be a list of positions among the outputs", _CALLER)
    if not output_spec or not all(0 <= position < len(outputs) for position in output_spec):
        raise InvalidArgument(
            f"`output_spec` is {output_spec}, but there are {len(outputs)} outputs", _CALLER
        )
    return [outputs[position] for position in output_spec]
