"""Writing a saved model's two files: the program and the weights."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from paddlewheel.formats.files import Content, replace_all
from paddlewheel.formats.model import (
    MOST_PROGRAM_BYTES,
    UNFINISHED_SUFFIX,
    WEIGHTS_SUFFIX,
    SavedModel,
    parameter_path,
)
from paddlewheel.formats.pir.writer import write_pir
from paddlewheel.formats.records import write_record
from paddlewheel.ir.graph import Array, Block
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.devices import CPU, on_device
from paddlewheel.tensor.tensor import wrap

_MOST_INLINE_ELEMENTS = 1024


class Combined(NamedTuple):
    """The prefix of the one file for all methods' weights, and the content of the `.meta` beside it."""

    prefix: str
    properties: bytes


def as_prefix(path: object, caller: str) -> str:
    """`path` as a string, checked to end in a name that a suffix can be added to."""
    if not isinstance(path, str | os.PathLike) or not os.path.basename(prefix := os.fsdecode(path)):
        raise InvalidArgument(f"the path must have the form folder/prefix, but is {path!r}", caller)
    return prefix


def save_models(
    models: Mapping[str, SavedModel], separately: bool = False, combined: Combined | None = None
) -> None:
    """Write `.json` and `.pdiparams` for each prefix. No file is replaced until all new ones are complete.

    `separately` writes `__model__.json` and a file for each parameter to the prefix's folder instead.
    """
    files: dict[str, Content] = {}
    flags = []
    all_arrays: dict[str, Array] = {}
    taken = {name for model in models.values() for name in model.parameters}
    constant_names = (name for n in itertools.count() if (name := f"constant_{n}") not in taken)
    for prefix, model in models.items():
        model, folder = _with_constants_as_buffers(model, constant_names), os.path.dirname(prefix)
        arrays = {name: on_device(tensor._data, CPU) for name, tensor in model.parameters.items()}
        all_arrays |= arrays
        path = os.path.join(folder, "__model__.json") if separately else f"{prefix}.json"
        flags.append(path + UNFINISHED_SUFFIX)
        program = files[path] = write_pir(model)
        if len(program) > MOST_PROGRAM_BYTES:
            raise InvalidArgument(f"{path} would have over {MOST_PROGRAM_BYTES} bytes")
        if separately:
            files |= {str(parameter_path(folder, x)): partial(write_weights, {x: arrays[x]}) for x in arrays}
        else:
            files[prefix + WEIGHTS_SUFFIX] = partial(write_weights, arrays) if arrays else None
    if combined is not None:
        files[combined.prefix + WEIGHTS_SUFFIX] = partial(write_weights, all_arrays) if all_arrays else None
        files[f"{combined.prefix}.meta"] = combined.properties
    replace_all({**dict.fromkeys(flags, b""), **files})
    for flag in flags:
        Path(flag).unlink(missing_ok=True)


def write_weights(arrays: Mapping[str, Array], stream: BinaryIO) -> None:
    """Write the arrays as records, sorted by name."""
    for name in sorted(arrays):
        write_record(stream, arrays[name])


def _with_constants_as_buffers(model: SavedModel, names: Iterator[str]) -> SavedModel:
    """`model` with its large constants moved to the weights. In JSON, an element takes ten times its size."""
    block = model.block
    large = dict.fromkeys(
        x
        for x in block.operations
        if x.op.name == "constant" and x.args[0].array.size > _MOST_INLINE_ELEMENTS
    )
    buffers = {name: wrap(operation.args[0].array) for operation, name in zip(large, names)}
    arguments = (*block.arguments, *(operation.results[0] for operation in large))
    return replace(
        model,
        block=Block(arguments, tuple(x for x in block.operations if x not in large), block.results),
        parameters=model.parameters | buffers,
        buffers=model.buffers.union(buffers),
    )
