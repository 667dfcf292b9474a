"""Calls that our ops accept but Paddle's ops of the same name do not, and how such a call is saved."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from paddlewheel.ir.dims import are_known, broadcast
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, integers_as_float32
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.shape.views import broadcast_to
from paddlewheel.tensor.tensor import Tensor


def _of_one_dtype(x: Tensor, y: Any, **_: object) -> bool:
    return isinstance(y, Tensor) and x.dtype is y.dtype


def _is_complex(x: Tensor) -> bool:
    return x.dtype.real is not x.dtype


def _fits_float32(value: object) -> bool:
    return isinstance(value, int | float) and float(np.float32(value)) == value


def _uses_stored_statistics(
    is_test: bool, use_global_stats: bool, trainable_statistics: bool, **_: Any
) -> bool:
    """Whether `batch_norm` only reads the running statistics. Otherwise Paddle's op would overwrite them."""
    return use_global_stats or (is_test and not trainable_statistics)


def _keeps_axes(decrease_axes: tuple[int, ...], none_axes: tuple[int, ...], **_: object) -> bool:
    return not decrease_axes and not none_axes


ACCEPTS: dict[str, Callable[..., bool]] = {
    "batch_norm": _uses_stored_statistics,
    "bilinear": lambda bias, **_: bias is None or bias.dims[:-1] == (1,),
    "copysign": lambda x, y: _of_one_dtype(x, y) and x.dtype.is_inexact,
    "dequantize_linear": lambda **_: False,  # in a JSON program, Paddle runs it as `quantize_linear`
    "diag": lambda padding_value, **_: _fits_float32(padding_value),
    "fill_diagonal": lambda x, value, offset, **_: x.ndim == 2 and offset >= 0 and _fits_float32(value),
    "imag": _is_complex,
    "logical_and": _of_one_dtype,
    "logical_or": _of_one_dtype,
    "logical_xor": _of_one_dtype,
    "lp_pool2d": lambda norm_type, **_: abs(norm_type) < float("inf"),
    "lrn": lambda x, n, **_: x.ndim == 4 and n % 2 == 1,
    "mean": lambda x, **_: x.dtype.is_inexact,
    "nearest_interp": lambda x, **_: x.ndim > 3,
    "nll_loss": lambda input, **_: input.ndim in (2, 4),
    "pad": lambda paddings, **_: are_known(paddings) and min(paddings, default=0) >= 0,
    "polygamma": lambda n, **_: n > 0,
    "real": _is_complex,
    "rms_norm": lambda **_: False,  # Paddle has no kernel for it on the CPU
    "round": lambda x, **_: x.dtype.is_inexact,
    "set_value": _keeps_axes,
    "set_value_with_tensor": _keeps_axes,
    "sigmoid_cross_entropy_with_logits": lambda pos_weight, **_: pos_weight is None,
    "slice": lambda ends, decrease_axis, **_: not decrease_axis or (are_known(ends) and 0 not in ends),
    "stft": lambda x, **_: x.ndim == 2 and not _is_complex(x),
    "swiglu": lambda x, y: y is None or (_of_one_dtype(x, y) and x.dims == y.dims),
    "take_along_axis": lambda arr, **_: arr.ndim > 0,
}
"""For each op, whether Paddle accepts a call with these keyword arguments. If not, the op is decomposed."""


def _of_one_shape(named: dict[str, Any]) -> dict[str, Any]:
    tensors = {key: x for key, x in named.items() if isinstance(x, Tensor)}
    dims = broadcast(*(x.dims for x in tensors.values()))
    return {key: broadcast_to(x, dims) for key, x in tensors.items()}


def _nonnegative_axes(named: dict[str, Any]) -> dict[str, Any]:
    rank = max(next(iter(named.values())).ndim, 1)
    if "axes" in named:
        return {"axes": tuple(axis % rank for axis in named["axes"])}
    return {"axis": named["axis"] % rank} if isinstance(named["axis"], int) else {}


def _interpolation(method: str) -> Callable[[dict[str, Any]], dict[str, Any]]:
    def changes(named: dict[str, Any]) -> dict[str, Any]:
        scale, axes = tuple(named["scale"]), named["x"].ndim - 2
        return {
            "interp_method": method,
            "scale": scale * axes if len(scale) == 1 else scale,
            "data_format": "NHWC" if named["data_format"].endswith("C") else "NCHW",
        }

    return changes


def _repeats_for_each(named: dict[str, Any]) -> dict[str, Any]:
    return {"repeats": broadcast_to(as_index(named["repeats"]), (named["x"].dims[named["axis"]],))}


def _counts_in_int32(named: dict[str, Any]) -> dict[str, Any]:
    return {} if named["boxes_num"] is None else {"boxes_num": as_type(named["boxes_num"], DType.INT32)}


def _with_all_statistics(named: dict[str, Any]) -> dict[str, Any]:
    missing = (key for key in ("zero_point", "in_accum", "in_state") if named[key] is None)
    return {key: full((1,), 0, named["scale"].dtype) for key in missing}


ARGUMENT_FIXES: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {
    **dict.fromkeys(
        ("allclose", "atan2", "binomial", "gammaincc", "isclose", "nextafter", "where"), _of_one_shape
    ),
    **dict.fromkeys(
        ("fft_c2c", "fft_c2r", "fft_r2c", "slice", "split", "split_with_num", "strided_slice", "unbind"),
        _nonnegative_axes,
    ),
    **{f"{x}_interp": _interpolation(x) for x in ("nearest", "linear", "bilinear", "bicubic", "trilinear")},
    **dict.fromkeys(("psroi_pool", "roi_align", "roi_pool"), _counts_in_int32),
    "binomial": lambda named: _of_one_shape({key: as_type(x, DType.FLOAT64) for key, x in named.items()}),
    "fill_diagonal_tensor": lambda named: {key: named[key] % named["x"].ndim for key in ("dim1", "dim2")},
    "quantize_linear": _with_all_statistics,
    "repeat_interleave_with_tensor_index": _repeats_for_each,
    "rsqrt": lambda named: {"x": integers_as_float32(named["x"])},
    "unique": lambda named: {"is_sorted": True},
}
"""For each op, the arguments to replace in a call, so that Paddle accepts it and gives the same result."""
