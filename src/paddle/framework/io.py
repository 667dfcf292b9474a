"""Saving and loading checkpoints."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext
from typing import Any, BinaryIO, TypeAlias

from paddle.base.variables import stored_array
from paddlewheel.core.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.core.tensor import Tensor, wrap
from paddlewheel.formats import checkpoint, records
from paddlewheel.formats.files import Source, decoding, replacing
from paddlewheel.formats.pickles import read_pickle, write_pickle

__all__ = ["load", "save"]

Target: TypeAlias = str | os.PathLike[str] | BinaryIO

_UNIMPLEMENTED = ("safetensors", "model_filename", "params_filename")


def save(obj: Any, path: Target, protocol: int = 4, **configs: Any) -> None:
    """Write a state dict, a tensor, or containers of them and of plain values, to a file or a stream.

    An existing file is replaced only once the new one is complete. With `use_binary_format=True`, a single
    tensor is written as a binary record instead of a pickle.
    """
    _check_options(configs, ("use_binary_format", "pickle_protocol"), "save")
    protocol = configs.get("pickle_protocol") or protocol
    if not isinstance(protocol, int) or not 2 <= protocol <= 4:
        raise InvalidArgument(f"`protocol` is {protocol!r}, but must be 2, 3 or 4", "save")
    if not configs.get("use_binary_format"):
        data = checkpoint.encode(obj, protocol, stored_array)
        with _writing(path) as stream:
            write_pickle(stream, data, protocol)
    elif isinstance(obj, Tensor):
        with _writing(path) as stream:
            records.write_record(stream, stored_array(obj))
    else:
        raise Unimplemented(f"`use_binary_format` stores one Tensor, but got {type(obj).__name__}", "save")


def load(path: Target, **configs: Any) -> Any:
    """Read what `save` wrote. No code in the file is run, so it may hold only plain data.

    `return_numpy=True` gives arrays for tensors. `keep_name_table=True` keeps a state dict's table of names.
    """
    _check_options(configs, ("return_numpy", "keep_name_table"), "load")
    return_numpy, keep_name_table = (bool(configs.get(key)) for key in ("return_numpy", "keep_name_table"))
    with _reading(path) as stream, decoding(getattr(stream, "name", "the stream")):
        source = Source(stream)
        if source.peek(len(records.MAGIC)) != records.MAGIC:
            return checkpoint.decode(read_pickle(source), return_numpy, keep_name_table)
        array = records.read_record(source)
        if source.remaining and stream is not path:
            raise ValueError("it holds more than one tensor, as the weights of an exported model do")
        return checkpoint.storable(array) if return_numpy else wrap(array)


def _check_options(configs: dict[str, Any], known: tuple[str, ...], caller: str) -> None:
    for name, value in configs.items():
        if name not in known + _UNIMPLEMENTED:
            raise InvalidArgument(f"`{name}` is not an option; there are {' and '.join(known)}", caller)
        if name in _UNIMPLEMENTED and value:
            raise Unimplemented(f"the option `{name}` is not supported", caller)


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
