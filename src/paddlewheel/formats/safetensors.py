"""Flat state dicts in the safetensors format."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import safetensors.numpy

from paddlewheel.formats.checkpoint import storable
from paddlewheel.formats.files import BoundedReader
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, wrap_on_device

_DTYPE_BY_CODE = {
    "BOOL": DType.BOOL,
    "BF16": DType.BFLOAT16,
    "C64": DType.COMPLEX64,
    "F8_E4M3": DType.FLOAT8_E4M3FN,
    "F8_E5M2": DType.FLOAT8_E5M2,
    **{f"F{bits}": DType[f"FLOAT{bits}"] for bits in (16, 32, 64)},
    **{f"{kind[0]}{bits}": DType[f"{kind}{bits}"] for kind in ("INT", "UINT") for bits in (8, 16, 32, 64)},
}


def has_header(source: BoundedReader) -> bool:
    """Whether `source` starts as a safetensors file: with the length of a JSON object, and that object."""
    head = source.peek(9)
    return head[8:] == b"{" and 0 < int.from_bytes(head[:8], "little") < source.remaining


def encode(state: Any, array_of: Callable[[Tensor], Array]) -> bytes:
    if not isinstance(state, dict) or not all(
        isinstance(key, str) and isinstance(x, Tensor | np.ndarray) for key, x in state.items()
    ):
        raise InvalidArgument("safetensors holds only a flat dict of tensors by name", "save")
    if "__metadata__" in state:  # the library would write a file that it cannot read
        raise InvalidArgument("safetensors keeps the name '__metadata__' for itself", "save")
    arrays = {
        key: np.asarray(array_of(x) if isinstance(x, Tensor) else x, order="C") for key, x in state.items()
    }
    try:
        return safetensors.numpy.save(arrays)
    except safetensors.SafetensorError as error:
        raise InvalidArgument(str(error), "save") from error


def decode(source: BoundedReader, return_numpy: bool) -> dict[str, Any]:
    convert = storable if return_numpy else wrap_on_device
    return {key: convert(array) for key, array in read_arrays(source).items()}


def read_arrays(source: BoundedReader) -> dict[str, Array]:
    """Each tensor is read straight into its own memory.

    The library would hold the file twice, or map it, and then another program that rewrote the file would
    crash this one.
    """
    header = json.loads(source.read(int.from_bytes(source.read(8), "little")))
    header.pop("__metadata__", None)
    state, total = {}, source.remaining
    for key, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        if entry["dtype"] not in _DTYPE_BY_CODE:
            raise ValueError(f"{key!r} has the dtype {entry['dtype']}, which Paddle lacks")
        start = total - source.remaining
        array = source.read_array(entry["shape"], _DTYPE_BY_CODE[entry["dtype"]].numpy)
        if entry["data_offsets"] != [start, start + array.nbytes]:
            raise ValueError(f"the offsets of {key!r} do not fit its shape and the tensors before it")
        state[key] = array
    if source.remaining:
        raise ValueError(f"{source.remaining} bytes belong to no tensor")
    return dict(sorted(state.items()))
