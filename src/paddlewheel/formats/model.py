"""A saved model in memory, and reading one from its files."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeAlias

from paddlewheel.formats.builder import ProgramBuilder, UnsupportedOps
from paddlewheel.formats.files import BoundedReader, decoding
from paddlewheel.formats.records import read_elements, read_header
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, Block, TensorType
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, wrap_on_device

Stored: TypeAlias = str | os.PathLike[str] | bytes
"""The path of a file, or its content."""

MOST_PROGRAM_BYTES = 2**28
PROGRAM_SUFFIXES, WEIGHTS_SUFFIX = (".json", ".pdmodel"), ".pdiparams"
UNFINISHED_SUFFIX = ".unfinished"
"""The suffix of a marker file, which exists beside a program while a save is replacing the model's files."""


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A saved model: a block whose pd_ops are not decomposed, and its parameters.

    The block takes the inputs and then the parameters, and gives the outputs.
    """

    block: Block
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    parameters: dict[str, Tensor]
    """Persistable tensors with data. Those that training must leave alone have `stop_gradient`."""
    buffers: frozenset[str] = frozenset()
    """The names in `parameters` that are buffers of a layer, and not Parameters."""
    updated: tuple[str, ...] = ()
    """The parameters whose new values the block gives after the outputs."""
    reread: Callable[[Mapping[str, Sequence[int]]], Block] | None = None
    """Reads the block from its file again, for other input shapes.

    It is None unless Paddle wrote the file: in paddlewheel's own files, a fixed size may have been folded
    into a constant.
    """

    @property
    def input_types(self) -> dict[str, TensorType]:
        return {name: value.type for name, value in zip(self.inputs, self.block.arguments)}

    @property
    def updated_indices(self) -> list[int]:
        """The index of each `updated` parameter among the block's arguments."""
        names = list(self.parameters)
        return [len(self.inputs) + names.index(name) for name in self.updated]


def load_model(
    program: Stored,
    params: Stored | None = None,
    with_lengths: bool = False,
    siblings: Sequence[SavedModel] = (),
) -> SavedModel:
    """Read a JSON or protobuf program and its weights: one file, or a folder with a file per parameter.

    For `with_lengths`, see `ProgramBuilder`. `siblings` are the layer's other methods, whose weights the file
    may hold too.
    """
    if not isinstance(program, bytes) and os.path.exists(flag := os.fspath(program) + UNFINISHED_SUFFIX):
        raise InvalidArgument(
            f"a save of {os.fspath(program)} did not finish, so its weights may be another model's. "
            f"Save it again, or delete {flag} to load it anyway"
        )
    source = _name_of(program, "the program"), _program_bytes(program), with_lengths
    builder = _parse(*source)
    declared = builder.parameters
    types = {name: each.tensor.tensor_type for name, each in declared.items()}
    try:
        arrays = read_weights(types, params, builder.quantized)
    except InvalidArgument:  # nothing but its records tells a combined file from the program's own
        shared = {name: x.tensor_type for model in siblings for name, x in model.parameters.items()}
        if shared.keys() <= types.keys():
            raise
        arrays = read_weights(shared | types, params, builder.quantized)
    parameters = {name: wrap_on_device(arrays[name]) for name in declared}
    for name, tensor in parameters.items():
        tensor.name, tensor.persistable = name, True
        tensor.stop_gradient = not (declared[name].trainable and tensor.dtype.is_inexact)
    return SavedModel(
        builder.block(),
        tuple(builder.inputs),
        tuple(name for name, _ in builder.outputs),
        parameters,
        frozenset(name for name, each in declared.items() if each.is_buffer),
        tuple(builder.updates),
        None if builder.revision else partial(_reread, *source),
    )


def find_model(
    path: str | os.PathLike[str], model_filename: str | None = None, params_filename: str | None = None
) -> tuple[str, str]:
    """Where the program and the weights of a model are. `path` is their prefix or their folder."""
    prefix = os.fsdecode(path)
    if model_filename is None and params_filename is None:
        for suffix in PROGRAM_SUFFIXES:
            if os.path.isfile(prefix + suffix):
                return prefix + suffix, prefix + WEIGHTS_SUFFIX
    name = os.path.join(prefix, model_filename or "__model__")
    for suffix in ("", *PROGRAM_SUFFIXES):
        if os.path.isfile(name + suffix):
            if params_filename is not None:
                return name + suffix, os.path.join(prefix, params_filename)
            beside = os.path.splitext(name + suffix)[0] + WEIGHTS_SUFFIX
            return name + suffix, beside if os.path.isfile(beside) else prefix
    raise InvalidArgument(
        f"there is no model at {prefix}: none of {prefix}.json, {prefix}.pdmodel and {name}"
    )


def read_program(program: Stored) -> ProgramBuilder:
    """What a program declares, without its weights."""
    return _parse(_name_of(program, "the program"), _program_bytes(program))


def _program_bytes(program: Stored) -> bytes:
    with _opened(program) as stream:
        if (size := BoundedReader(stream).remaining) > MOST_PROGRAM_BYTES:
            name = _name_of(program, "the program")
            raise InvalidArgument(f"{name} has {size} bytes, but a program has at most {MOST_PROGRAM_BYTES}")
        return stream.read()


def _reread(name: str, data: bytes, with_lengths: bool, input_shapes: Mapping[str, Sequence[int]]) -> Block:
    return _parse(name, data, with_lengths, input_shapes).block()


def _parse(
    name: str,
    data: bytes,
    with_lengths: bool = False,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
) -> ProgramBuilder:
    builder = ProgramBuilder(input_shapes, with_lengths)
    try:
        with decoding(name), builder.recorder.active(grad_enabled=False, autocast=None):
            if is_json(data):
                from paddlewheel.formats.pir.reader import read_pir

                read_pir(data, builder)
            else:
                from paddlewheel.formats.legacy import read_legacy  # protobuf is slow to import

                read_legacy(data, builder)
    except InvalidArgument as error:
        if isinstance(error.__cause__, UnsupportedOps):
            raise UnsupportedOps(error.__cause__.names, name) from None
        raise
    return builder


def is_json(data: bytes) -> bool:
    """Whether a program is JSON rather than protobuf.

    A protobuf program starts with a line feed and a length, which may look like a brace, but no quote
    follows.
    """
    head = b"".join(data[:256].removeprefix(b"\xef\xbb\xbf").split())
    return head.startswith(b'{"')


def is_program(path: Path) -> bool:
    """Whether a file looks like a program, by its name and its first bytes."""
    if path.suffix != ".json" or not path.is_file():
        return path.suffix == ".pdmodel"
    with path.open("rb") as stream:
        return b'"base_code"' in stream.read(64)


def read_weights(
    types: Mapping[str, TensorType], params: Stored | None, quantized: Collection[str] = ()
) -> dict[str, Array]:
    """An array for each of `types`, from a file of records sorted by name, or a folder with a file each.

    Those named in `quantized` may be stored as int8, whatever their type.
    """
    if not types and not (isinstance(params, bytes) or (params is not None and os.path.isfile(params))):
        return {}
    if params is None:
        raise InvalidArgument(f"the program has {len(types)} parameters, but no file of weights was given")
    if not isinstance(params, bytes) and os.path.isdir(params):
        return {
            name: read_weights({name: types[name]}, parameter_path(params, name), quantized)[name]
            for name in types
        }
    with _opened(params) as stream, decoding(_name_of(params, "the weights")):
        source = BoundedReader(stream)
        arrays = {
            name: _read_parameter(source, name, types[name], name in quantized) for name in sorted(types)
        }
        if source.remaining:
            raise ValueError(f"it holds more than the program's {len(types)} parameters")
        return arrays


def _read_parameter(source: BoundedReader, name: str, type: TensorType, is_quantized: bool) -> Array:
    found = read_header(source)
    if is_quantized and found == type._replace(dtype=DType.INT8):
        return read_elements(source, found).astype(type.dtype.numpy)
    if found != type:
        raise ValueError(
            f"the program's {name!r} is {type.dtype.label}{list(type.dims)}, "
            f"but the record in its place is {found.dtype.label}{list(found.dims)}"
        )
    return read_elements(source, type)


def parameter_path(folder: str | os.PathLike[str], name: str) -> Path:
    """The path of a parameter's file in `folder`. The name is untrusted, so it must not lead out of it."""
    if Path(name).anchor or ".." in Path(name).parts:
        raise InvalidArgument(f"the parameter {name!r} names a file outside {os.fspath(folder)}")
    return Path(folder, name)


def _opened(stored: Stored) -> BinaryIO:
    if isinstance(stored, bytes):
        return io.BytesIO(stored)
    if not os.path.isfile(stored):
        raise InvalidArgument(f"there is no file {os.fspath(stored)}")
    return open(stored, "rb")


def _name_of(stored: Stored, otherwise: str) -> str:
    return otherwise if isinstance(stored, bytes) else os.fspath(stored)
