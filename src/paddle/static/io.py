"""Inference models of static programs, in files and in memory."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from paddle._arguments import check_options
from paddle.base.program import Program
from paddle.base.scope import global_scope, store
from paddle.static.checkpoints import required_program
from paddle.static.models import as_model, as_program, read_as_program, saved_writes, with_data
from paddlewheel.formats.files import replace_all
from paddlewheel.formats.model import SavedModel, find_model, load_model, read_weights
from paddlewheel.formats.pir.writer import write_pir
from paddlewheel.formats.saving import as_prefix, save_models, write_weights
from paddlewheel.recording.program import as_saved
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.devices import CPU, on_device
from paddlewheel.tensor.tape import snapshot
from paddlewheel.tensor.tensor import Tensor, is_symbolic

Values: TypeAlias = Tensor | Sequence[Tensor]

_HINTS = "clip_extra", "skip_prune_program", "legacy_format"


def save_inference_model(
    path_prefix: str | os.PathLike[str],
    feed_vars: Values,
    fetch_vars: Values,
    executor: object,
    **kwargs: Any,
) -> None:
    """Write what leads from `feed_vars` to `fetch_vars`, in test mode, to `.json` and `.pdiparams` files.

    `program` defaults to the main one. `separate_parameters` writes a folder with a file for each.
    `clip_extra` and `skip_prune_program` are hints, and Paddle ignores `legacy_format` too.
    """
    prefix = as_prefix(path_prefix, "save_inference_model")
    separately = kwargs.pop("separate_parameters", False)
    model = with_data(_inference_model(feed_vars, fetch_vars, kwargs, "save_inference_model"))
    save_models({prefix: model}, separately)


def load_inference_model(
    path_prefix: str | os.PathLike[str] | None, executor: object, **kwargs: Any
) -> list[Any]:
    """The program, the names of its inputs, and its outputs. The weights go to the global scope.

    In a folder, `model_filename` and `params_filename` name the files; with no path they are their content.
    """
    check_options(kwargs, ("model_filename", "params_filename"), "load_inference_model")
    if path_prefix is not None:
        model = load_model(*find_model(path_prefix, **kwargs))
    elif isinstance(kwargs.get("model_filename"), bytes):
        model = load_model(kwargs["model_filename"], kwargs.get("params_filename"))
    else:
        raise InvalidArgument("needs a path, or bytes as `model_filename`", "load_inference_model")
    program = as_program(model)
    for name, tensor in model.parameters.items():
        global_scope().var(name).tensor = tensor
    return [program, list(model.inputs), list(program.outputs)]


def normalize_program(program: Program, feed_vars: Values, fetch_vars: Values, **kwargs: Any) -> Program:
    """The part of `program` that an inference model would hold. Fetch its outputs by the same values."""
    model = _inference_model(feed_vars, fetch_vars, {**kwargs, "program": program}, "normalize_program")
    pruned = program.clone(for_test=True)
    recorder, kept = pruned.recorder, set(model.block.arguments)
    recorder.operations = list(model.block.operations)
    recorder.writes = [x for x in recorder.writes if x.value in model.block.results[len(model.outputs) :]]
    written = {x.target for x in recorder.writes}
    recorder.feeds = {x._data: x for x in _listed(feed_vars, "feed_vars", "normalize_program")}
    recorder.captures = {
        key: capture
        if capture.initial._data in written
        else capture._replace(current=snapshot(capture.initial))
        for key, capture in recorder.captures.items()
        if capture.initial._data in kept
    }
    pruned.variables = {}
    return pruned


def serialize_program(feed_vars: Values, fetch_vars: Values, **kwargs: Any) -> bytes:
    """The program of an inference model, as JSON."""
    return write_pir(_inference_model(feed_vars, fetch_vars, kwargs, "serialize_program"))


def serialize_persistables(feed_vars: Values, fetch_vars: Values, executor: object, **kwargs: Any) -> bytes:
    """The weights of an inference model."""
    model, stream = (
        with_data(_inference_model(feed_vars, fetch_vars, kwargs, "serialize_persistables")),
        io.BytesIO(),
    )
    write_weights({name: on_device(tensor._data, CPU) for name, tensor in model.parameters.items()}, stream)
    return stream.getvalue()


def deserialize_program(data: bytes) -> Program:
    """The inverse of `serialize_program`. It also reads a legacy program."""
    return read_as_program(_as_bytes(data, "deserialize_program"))


def deserialize_persistables(program: Program, data: bytes, executor: object) -> Program:
    """Fill the variables of `program` from what `serialize_persistables` gave."""
    variables = {tensor.name: tensor for tensor in required_program(program).persistables()}
    types = {name: tensor.tensor_type for name, tensor in variables.items()}
    for name, array in read_weights(types, _as_bytes(data, "deserialize_persistables")).items():
        store(variables[name], array)
    return program


def save_to_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Write bytes. An existing file is replaced only once the new one is complete."""
    replace_all({os.fsdecode(path): _as_bytes(content, "save_to_file")})


def load_from_file(path: str | os.PathLike[str]) -> bytes:
    """The bytes in a file."""
    with open(path, "rb") as stream:
        return stream.read()


def _inference_model(
    feed_vars: Values, fetch_vars: Values, options: dict[str, Any], caller: str
) -> SavedModel:
    check_options(options, ("program", *_HINTS), caller)
    feeds, fetches = _listed(feed_vars, "feed_vars", caller), _listed(fetch_vars, "fetch_vars", caller)
    recorder = required_program(options.get("program")).recorder.clone(True, as_saved)
    inputs = {x.name: x for x in feeds}
    if len(inputs) < len(feeds):
        raise InvalidArgument(f"the feeds need distinct names, but have {[x.name for x in feeds]}", caller)
    for x in (*feeds, *fetches):
        if x._data not in recorder.values and not x.persistable:
            raise InvalidArgument(f"{x.name} is no value of the program in test mode", caller)
    outputs = [recorder.symbolic(x) for x in fetches]
    return as_model(recorder, inputs, outputs, saved_writes(recorder, inputs, outputs))


def _listed(values: Values, name: str, caller: str) -> list[Tensor]:
    listed: list[Any] = list(values) if isinstance(values, list | tuple) else [values]
    if not all(isinstance(x, Tensor) and is_symbolic(x) for x in listed):
        raise InvalidArgument(f"`{name}` must be a static value or a list of them", caller)
    return listed


def _as_bytes(data: object, caller: str) -> bytes:
    if not isinstance(data, bytes):
        raise InvalidArgument(f"needs bytes, but got {type(data).__name__}", caller)
    return data
