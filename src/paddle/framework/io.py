"""Saving and loading checkpoints."""

from __future__ import annotations

import os
import pickle
from contextlib import AbstractContextManager, nullcontext
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from paddle._arguments import check_options
from paddle.base.program import Program
from paddle.base.scope import ScopeVariable, stored_array
from paddlewheel.formats import checkpoint, records, safetensors
from paddlewheel.formats.files import BoundedReader, decoding, replacing
from paddlewheel.formats.pickles import read_pickle
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.tensor import Tensor, wrap, wrap_on_device

__all__ = ["load", "save"]

Target: TypeAlias = str | os.PathLike[str] | BinaryIO


def save(obj: Any, path: Target, protocol: int = 4, **configs: Any) -> None:
    """Write a state dict, a tensor, or anything else that pickle takes, to a file or a stream.

    An existing file is replaced only once the new one is complete. With `use_binary_format=True`, a single
    tensor is written as a binary record instead of a pickle. With `safetensors=True`, a flat state dict is
    written in that format. A Program becomes JSON, without the data of its variables.
    """
    check_options(configs, ("use_binary_format", "pickle_protocol", "safetensors"), "save")
    protocol = checked_protocol(configs.get("pickle_protocol") or protocol)
    if isinstance(obj, ScopeVariable):
        obj = wrap(np.asarray(obj))
    if isinstance(obj, Program) or configs.get("safetensors"):
        content = _program_bytes(obj) if isinstance(obj, Program) else safetensors.encode(obj, stored_array)
        with _writing(path) as stream:
            stream.write(content)
    elif not configs.get("use_binary_format"):
        with _writing(path) as stream:
            checkpoint.write(stream, obj, protocol, stored_array)
    elif isinstance(obj, Tensor):
        with _writing(path) as stream:
            records.write_record(stream, stored_array(obj))
    else:
        raise Unimplemented(f"`use_binary_format` stores one Tensor, but got {type(obj).__name__}", "save")


def load(path: Target, **configs: Any) -> Any:
    """Read what `save` wrote. Nothing that the file names is imported or run.

    Standard value types come back as they were, and other objects as stand-ins that have their data.
    `return_numpy=True` gives arrays for tensors. `keep_name_table=True` keeps a state dict's table of names.
    The format is told by the content; `safetensors=True` insists on that one.
    """
    known = "return_numpy", "keep_name_table", "safetensors"
    check_options(configs, known, "load", ("model_filename", "params_filename"))
    return_numpy, keep_name_table = (bool(configs.get(key)) for key in ("return_numpy", "keep_name_table"))
    with _reading(path) as stream:
        source = BoundedReader(stream)
        is_safetensors = configs.get("safetensors") or safetensors.has_header(source)
        if not is_safetensors and _is_program(source, path):
            return _load_program(stream, path)
        with decoding(getattr(stream, "name", "the stream")):
            if is_safetensors:
                return safetensors.decode(source, return_numpy)
            if source.peek(len(records.MAGIC)) != records.MAGIC:
                return checkpoint.decode(read_pickle(source), return_numpy, keep_name_table)
            array = records.read_record(source)
            if source.remaining and stream is not path:
                raise ValueError("it holds more than one tensor, as the weights of an exported model do")
            return checkpoint.storable(array) if return_numpy else wrap_on_device(array)


def checked_protocol(protocol: object) -> int:
    if not isinstance(protocol, int) or not 2 <= protocol <= 4:
        raise InvalidArgument(f"`protocol` is {protocol!r}, but must be 2, 3 or 4", "save")
    return protocol


def _is_program(source: BoundedReader, path: object) -> bool:
    """`save_group_sharded_model` gives a pickle the suffix of a program."""
    return source.peek(1) == b"{" or (str(path).endswith(".pdmodel") and source.peek(1) != pickle.PROTO)


def _program_bytes(program: Program) -> bytes:
    from paddle.static.models import whole_model  # the op table is slow to load
    from paddlewheel.formats.pir.writer import write_pir

    return write_pir(whole_model(program))


def _load_program(stream: BinaryIO, path: Any) -> Program:
    from paddle.static.models import read_as_program

    return read_as_program(stream.read() if stream is path else path)


def _writing(path: Any) -> AbstractContextManager[BinaryIO]:
    if hasattr(path, "write"):
        return nullcontext(path)
    if not os.path.basename(name := _file_name(path, "save")) or os.path.isdir(name):
        raise InvalidArgument(f"{name!r} is a folder, but the path must name a file", "save")
    return replacing(name)


def _reading(path: Any) -> AbstractContextManager[BinaryIO]:
    if hasattr(path, "read"):
        return nullcontext(path)
    if not os.path.isfile(name := _file_name(path, "load")):
        raise InvalidArgument(f"there is no file {name}", "load")
    return open(name, "rb")


def _file_name(path: object, caller: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InvalidType(f"`path` must be a path or a binary stream, but got {type(path).__name__}", caller)
    return os.fsdecode(path)
