"""Rewriting a saved model so that it keeps its weights, and computes, in float16 or bfloat16."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from paddle._arguments import check_options
from paddle.amp.amp_lists import cast_policy
from paddle.amp.auto_cast import as_op_names
from paddle.inference.kinds import PlaceType, PrecisionType
from paddle.static.models import as_model
from paddlewheel.formats.files import replace_all
from paddlewheel.formats.model import SavedModel, load_model
from paddlewheel.formats.pir.writer import write_pir
from paddlewheel.formats.saving import write_weights
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block
from paddlewheel.ops.casting import as_type, cast
from paddlewheel.recording.narrowing import narrow_program
from paddlewheel.recording.program import ProgramRecorder
from paddlewheel.recording.replay import replay
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import CastPolicy
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU
from paddlewheel.tensor.mutation import write

_CALLER = "convert_to_mixed_precision"
_DTYPES = {PrecisionType.Half: DType.FLOAT16, PrecisionType.Bfloat16: DType.BFLOAT16}


def convert_to_mixed_precision(
    model_file: str,
    params_file: str,
    mixed_model_file: str,
    mixed_params_file: str,
    mixed_precision: PrecisionType,
    backend: PlaceType,
    keep_io_types: bool = True,
    black_list: Collection[str] = frozenset(),
    **kwargs: Collection[str],
) -> None:
    """Write a copy of a model, in JSON, whose ops have the precision that `auto_cast` gives them at "O1".

    `black_list` and the option `white_list` are its custom lists. `backend` is a hint: the copy runs on any.
    """
    check_options(kwargs, ("white_list",), _CALLER)
    if mixed_precision not in _DTYPES:
        raise InvalidArgument(f"`mixed_precision` is {mixed_precision!r}, not Half or Bfloat16", _CALLER)
    lists = as_op_names(kwargs.get("white_list"), _CALLER), as_op_names(black_list, _CALLER)
    policy = cast_policy("O1", _DTYPES[mixed_precision], *lists, True)
    with context.using(recorder=None, device=CPU, grad_enabled=False, autocast=None):
        model = _narrowed(load_model(model_file, params_file or None), policy, keep_io_types)
        model = _with_narrow_weights(model, policy.dtype)
    weights = partial(write_weights, {name: x._data for name, x in model.parameters.items()})
    replace_all({os.fspath(mixed_model_file): write_pir(model), os.fspath(mixed_params_file): weights})


def _narrowed(model: SavedModel, policy: CastPolicy, keeps_io_types: bool) -> SavedModel:
    outer = {} if keeps_io_types else {DType.FLOAT32: policy.dtype}
    recorder, types = ProgramRecorder(), model.input_types
    with recorder.active():
        inputs = {
            name: recorder.feed(name, x._replace(dtype=outer.get(x.dtype, x.dtype)))
            for name, x in types.items()
        }
        arguments = [as_type(x, types[name].dtype) for name, x in inputs.items()]
        results = replay(model.block, [*arguments, *model.parameters.values()])
        outputs = [
            recorder.symbolic(as_type(x, outer.get(x.dtype, x.dtype))) for x in results[: len(model.outputs)]
        ]
        for name, value in zip(model.updated, results[len(outputs) :]):
            write(model.parameters[name], value)
    narrow_program(recorder, policy, lambda operation: True)
    written = [capture for capture in recorder.captures.values() if capture.is_written]
    return replace(as_model(recorder, inputs, outputs, written), outputs=model.outputs, buffers=model.buffers)


def _with_narrow_weights(model: SavedModel, dtype: DType) -> SavedModel:
    """`model` with the cast done in advance for each parameter that has no other use."""
    block, parameters = model.block, dict(model.parameters)
    arguments, done = list(block.arguments), set()
    for position, name in enumerate(parameters, len(model.inputs)):
        users = block.consumers[arguments[position]]
        is_only_cast = len(users) == 1 and users[0].op is cast and users[0].results[0].type.dtype is dtype
        if is_only_cast and name not in model.updated and arguments[position] not in block.results:
            arguments[position], parameters[name] = users[0].results[0], cast(parameters[name], dtype)
            parameters[name].stop_gradient = model.parameters[name].stop_gradient
            done.add(users[0])
    operations = tuple(operation for operation in block.operations if operation not in done)
    return replace(model, block=Block(tuple(arguments), operations, block.results), parameters=parameters)
