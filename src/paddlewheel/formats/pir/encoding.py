"""How PIR spells types and attributes in JSON."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ir.graph import TensorType
from paddlewheel.support.errors import Unimplemented

Node: TypeAlias = dict[str, Any]

VERSION = 4
REVISION_KEY, REVISION = "paddlewheel_revision", 2
"""Our files have the revision in their header, where Paddle ignores it.

It counts up when an op changes its meaning; see `migrations`.
"""
TENSOR, LIST = "0.t_dtensor", "0.t_vec"

_TAG_BY_DTYPE = {
    DType.BOOL: "0.t_bool",
    DType.INT8: "0.t_i8",
    DType.UINT8: "0.t_ui8",
    DType.INT16: "0.t_i16",
    DType.INT32: "0.t_i32",
    DType.INT64: "0.t_i64",
    DType.FLOAT16: "0.t_f16",
    DType.BFLOAT16: "0.t_bf16",
    DType.FLOAT32: "0.t_f32",
    DType.FLOAT64: "0.t_f64",
    DType.COMPLEX64: "0.t_c64",
    DType.COMPLEX128: "0.t_c128",
    DType.FLOAT8_E4M3FN: "0.t_f8e4m3fn",
    DType.FLOAT8_E5M2: "0.t_f8e5m2",
}
_DTYPE_BY_TAG = {tag: dtype for dtype, tag in _TAG_BY_DTYPE.items()} | {"0.t_index": DType.INT64}
_TYPE_BY_KIND = {"bool": bool, "i32": int, "i64": int, "f32": float, "f64": float, "str": str}
_KIND_BY_TYPE = (bool, "bool"), (int, "i64"), (complex, "c128"), (object, "f64")
_NO_DTYPE = "Undefined(ALL_DTYPE)"
_NON_FINITE = {"INF": math.inf, "-INF": -math.inf, "NaN": math.nan}


def read_dtype(node: Node) -> DType:
    """The element dtype of a tensor type or a tensor array type."""
    return _DTYPE_BY_TAG[node["D"][0]["#"]]


def read_type(node: Node) -> TensorType | None:
    """The type of a tensor, or None if `node` is any other type."""
    if node["#"] != TENSOR:
        return None
    shape = node["D"][1]
    if not all(type(size) is int for size in shape):
        raise ValueError(f"{shape} is not a shape")
    return TensorType(tuple(UNKNOWN if size < 0 else size for size in shape), read_dtype(node))


def read_attribute(node: Node) -> Any:
    """An attribute's value.

    The widths of numbers are dropped, and with them all differences between versions.
    """
    if "VD" in node:
        return _NON_FINITE[node["VD"]]
    data: Any = node.get("D")
    match node["#"]:
        case "0.a_array":
            return [read_attribute(item) for item in data]
        case "0.a_i32" | "0.a_i64":
            return operator.index(data)  # JSON's `true` would pass for an int, until NumPy sees it
        case "1.a_intarray":
            return [*map(operator.index, data)]
        case "0.a_f32" | "0.a_f64":
            return float(data)
        case "0.a_c64" | "0.a_c128":
            return complex(*data)
        case "1.a_dtype":
            return None if data == _NO_DTYPE else as_dtype(data)
        case "1.a_scalar":
            return complex(*data[1:]) if len(data) > 2 else data[1]
    return data


def write_type(type: TensorType | list[TensorType]) -> Node:
    if isinstance(type, list):
        return {"#": LIST, "D": [write_type(each) for each in type]}
    if type.dtype not in _TAG_BY_DTYPE:
        raise Unimplemented(f"a saved model cannot hold {type.dtype.label} tensors")
    return {"#": TENSOR, "D": [{"#": _TAG_BY_DTYPE[type.dtype]}, declared_shape(type.dims), "NCHW", [], 0]}


def declared_shape(dims: Sequence[object]) -> list[int]:
    """`dims` with -1 for each unknown size."""
    return [size if isinstance(size, int) else -1 for size in dims]


def write_attribute(kind: str, value: Any) -> Node:
    """The node for an attribute of `kind`, which must be exactly the kind that Paddle declares for it.

    `kind[]` is an array of that kind.
    """
    if kind.endswith("[]"):
        return {"#": "0.a_array", "D": [write_attribute(kind[:-2], item) for item in value]}
    match kind:
        case "f32" | "f64" if not math.isfinite(value):
            return {"#": f"0.a_{kind}", "VD": "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"}
        case "c64" | "c128":
            return {"#": f"0.a_{kind}", "D": [value.real, value.imag]}
        case "dtype":
            return {"#": "1.a_dtype", "D": _NO_DTYPE if value is None else value.label}
        case "place":
            return {"#": "1.a_place", "D": [int(value == "cpu"), 0, ""]}
        case "intarray":
            return {"#": "1.a_intarray", "D": [int(item) for item in value]}
        case "number":
            return write_attribute(next(k for type, k in _KIND_BY_TYPE if isinstance(value, type)), value)
    return {"#": f"0.a_{kind}", "D": _TYPE_BY_KIND[kind](value)}
