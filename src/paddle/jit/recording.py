"""Recording a call whose inputs are only described."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import paddle
from paddle.static.input import InputSpec
from paddle.static.models import as_model, saved_writes
from paddlewheel.capture import rewrite
from paddlewheel.capture.arrays import TensorArray
from paddlewheel.capture.structure import ShapeDtype, flatten_sorted, tree_leaves, tree_map
from paddlewheel.formats.model import SavedModel
from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.graph import TensorType, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.shape.views import detach
from paddlewheel.recording.program import as_saved
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.sparse import SparseTensor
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


class RecordedCall(NamedTuple):
    model: SavedModel
    """Its parameters are the live tensors."""
    arguments: list[Any]
    result: Any
    tensors: list[Tensor]
    """The tensors in `arguments` and `result` that are the model's inputs and outputs, in its order."""


def record_call(
    function: Callable[..., Any],
    call: Call,
    owner: object,
    layer: Callable[..., Any] | None = None,
    output_spec: Sequence[int] | None = None,
    is_pure: bool = False,
) -> RecordedCall:
    """Record `function`, which may be a method of `owner`. It is called through `layer`, for the hooks."""
    args, kwargs = call
    if len(names := list(itertools.islice(_argument_names(function), len(args)))) < len(args):
        raise InvalidArgument(f"`input_spec` has {len(args)} entries for the parameters {names}", _CALLER)
    recorder = _Exporter()
    inputs: dict[str, Tensor] = {}
    args = [_declare_inputs(x, name, recorder, inputs) for x, name in zip(args, names)]
    kwargs = {name: _declare_inputs(x, name, recorder, inputs) for name, x in kwargs.items()}
    given = tree_map(lambda leaf: leaf, [*args, *kwargs.values()])  # the function may edit its containers
    declared = {x._data: x for x in tree_leaves(given) if isinstance(x, Tensor)}
    with _restoring_layers(owner, evaluates=is_pure), recorder.active(grad_enabled=True):
        result = rewrite.converted(function if layer is None else layer)(*args, **kwargs)
        selected = _selected_outputs(result, output_spec)
        outputs = [_detached_if_stopped(recorder.symbolic(x)) for x in selected]
    recorder.operations = list(map(as_saved, recorder.operations))
    written = [] if is_pure else saved_writes(recorder, inputs, outputs)
    tensors = [*(declared[x._data] for x in inputs.values()), *selected]
    return RecordedCall(as_model(recorder, inputs, outputs, written), given, result, tensors)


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
    if isinstance(spec, SparseTensor):
        raise InvalidType(
            f"the input {name!r} is sparse, but a saved model must take its dense parts", _CALLER
        )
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
