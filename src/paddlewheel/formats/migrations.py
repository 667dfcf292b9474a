"""Migration of saved programs of revision 1, which release 0.1.0 wrote, where an op has changed its meaning.

Each rewrite records the current ops that give the result of revision 1, or returns None if the op does so as
it is. Its docstring says how revision 1 differs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from paddlewheel.ir.dims import Dims, Extent, are_known, larger
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.op import Op
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import index_select
from paddlewheel.ops.math import arithmetic, reduction
from paddlewheel.ops.math.arithmetic import minimum
from paddlewheel.ops.math.rounding import floor
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.search.searching import argmax
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import raveled, reshape_to
from paddlewheel.ops.vision.interpolation import Resizing, resize_axis, spatial_axes
from paddlewheel.ops.vision.resampling import as_float64, saturate_cast
from paddlewheel.tensor.tensor import Tensor, item_of

AnyOp = Op[..., Any]


def migrated(op: AnyOp, args: Sequence[Any]) -> Any:
    """The result of a call as revision 1 meant it."""
    rewrite = _REWRITES.get(op.name)
    result = rewrite and rewrite(op, op.schema.by_name(args))
    return op(*args) if result is None else result


def _spatial(x: Tensor, named: dict[str, Any]) -> Dims:
    return x.dims[1:-1] if named["data_format"].endswith("C") else x.dims[2:]


def _padded(x: Tensor, named: dict[str, Any], window: Window, sign: int = 1) -> Tensor:
    amounts = tuple(sign * side for pair in zip(window.before, window.after) for side in pair)
    return pad(x, (0, 0, *amounts, 0, 0) if named["data_format"].endswith("C") else (0, 0, 0, 0, *amounts), 0)


def _unpadded(named: dict[str, Any], rank: int) -> dict[str, Any]:
    return named | {"padding_algorithm": "EXPLICIT", "paddings": (0,) * rank}


def _convolution(op: AnyOp, named: dict[str, Any]) -> Tensor | None:
    """In revision 1, "SAME" padding is computed from the dilated size of the filter."""
    if named["padding_algorithm"] != "SAME" or set(named["dilations"]) == {1}:
        return None
    x = named["x" if "x" in named else "input"]
    spans = tuple((size - 1) * step + 1 for size, step in zip(named["filter"].dims[2:], named["dilations"]))
    window = Window.padded(_spatial(x, named), spans, named["strides"], (1,) * len(spans), (), "SAME")
    named = _unpadded(named, len(spans))
    if not op.name.endswith("_transpose"):
        return op(**named | {"input": _padded(x, named, window)})
    uncut = tuple(map(sum, zip(named["output_size"], window.before, window.after)))
    return _padded(op(**named | {"output_size": uncut}), named, window, -1)


def _pool(op: AnyOp, named: dict[str, Any]) -> Tensor | None:
    """In revision 1, an average that is not `exclusive` counts all the padding at the end of an axis."""
    if named["pooling_type"] != "avg" or named["exclusive"] or named["adaptive"] or named["global_pooling"]:
        return None
    x, rank = named["x"], named["x"].ndim - 2
    geometry = named["kernel_size"], named["strides"], (1,) * rank, named["paddings"]
    window = Window.padded(_spatial(x, named), *geometry, named["padding_algorithm"])
    if window.before == window.after:
        return None
    return op(**_unpadded(named, rank) | {"x": _padded(x, named, window)})


def _hardshrink(op: AnyOp, named: dict[str, Any]) -> Tensor:
    """In revision 1, the result is 0 at the threshold itself."""
    return where(arithmetic.abs(named["x"]) <= named["threshold"], 0, named["x"])


def _interpolation(op: AnyOp, named: dict[str, Any]) -> Tensor | None:
    """In revision 1, scales are exact fractions and so are the sampling positions.

    An output of one pixel is read from the centre, and integer results are rounded.
    """
    x, corners, method = named["x"], named["align_corners"], op.name.removesuffix("_interp")
    if _is_unchanged(method, named):
        return None
    found = _resizings(x, named)
    change = sum((size - x.dims[axis]) * (size - x.dims[axis]) for axis, size, _, _ in found)
    out = x
    for axis, size, taken, given in found if change != 0 else ():
        if corners:
            taken, given = x.dims[axis] - 1, larger(size - 1, 1)
        elif not isinstance(change, int):  # a scale that changes no size moves nothing
            given = where(as_float64(change) == 0, as_float64(taken), as_float64(given))
        if method == "nearest":
            at = as_float64(iota(size)) * as_float64(taken) / as_float64(given)
            index = minimum(as_type(at + 0.5 if corners else at, DType.INT64), x.dims[axis] - 1)
            out = index_select(out, index, axis)
        else:
            filter = "cubic" if method == "bicubic" else "linear"
            out = resize_axis(out, Resizing(axis, size, taken, given), filter, corners, named["align_mode"])
    return saturate_cast(out, x.dtype)


def _is_unchanged(method: str, named: dict[str, Any]) -> bool:
    """Whether an interpolation gives the same result in revision 1 as in the current one."""
    x, scale = named["x"], named["scale"]
    if named["size_tensor"] or named["out_size"] is not None or named["scale_tensor"] is not None:
        return False
    if method == "nearest":
        return bool(scale) and set(scale) <= {1, 2, 4, 8} and not named["align_corners"]
    if scale:
        return x.dtype.is_inexact and all(factor >= 2 and factor == int(factor) for factor in scale)
    sizes = _listed_sizes(x, named)
    return x.dtype.is_inexact and are_known(sizes) and 1 not in sizes


def _listed_sizes(x: Tensor, named: dict[str, Any]) -> Dims:
    return (named["out_d"], named["out_h"], named["out_w"])[5 - x.ndim :]


def _resizings(x: Tensor, named: dict[str, Any]) -> list[Resizing]:
    axes, factors = spatial_axes(x, named["data_format"]), named["scale"]
    if named["size_tensor"]:
        sizes = tuple(item_of(full((), size, DType.INT64)) for size in named["size_tensor"])
    elif named["out_size"] is not None:
        sizes = tuple(item_of(named["out_size"], position) for position in range(len(axes)))
    elif named["scale_tensor"] is not None or factors:
        if named["scale_tensor"] is not None:
            factors = unbind(raveled(named["scale_tensor"]), 0)
        return [
            _scaled(axis, x.dims[axis], factors[position % len(factors)])
            for position, axis in enumerate(axes)
        ]
    else:
        sizes = _listed_sizes(x, named)
    return [Resizing(axis, size, x.dims[axis], size) for axis, size in zip(axes, sizes, strict=True)]


def _scaled(axis: int, size: Extent, factor: float | Tensor) -> Resizing:
    if isinstance(factor, Tensor):
        return Resizing(axis, item_of(as_type(floor(factor * size), DType.INT64)), 1, factor)
    ratio = Fraction(factor).limit_denominator(10**5)
    return Resizing(axis, size * ratio.numerator // ratio.denominator, ratio.denominator, ratio.numerator)


def _extreme(op: AnyOp, named: dict[str, Any]) -> Tensor | None:
    """In revision 1, `argmax` and `argmin` give the position of the first NaN if there is one."""
    if not (x := named["x"]).dtype.is_inexact:
        return None
    flags = as_type(x != x, DType.INT32)
    first, usual = argmax(**named | {"x": flags}), op(**named)
    count = reduction.sum(flags, () if named["flatten"] else (named["axis"],))
    return where(reshape_to(count, usual.dims) > 0, first, usual)


def _arange(op: AnyOp, named: dict[str, Any]) -> Tensor | None:
    """In revision 1, the length of a float range is computed in float64."""
    if not named["dtype"].is_inexact or named["dtype"] is DType.FLOAT64:
        return None
    bounds = [as_float64(x) if isinstance(x, Tensor) else x for x in list(named.values())[:3]]
    return as_type(op(*bounds, DType.FLOAT64), named["dtype"])


def _power(op: AnyOp, named: dict[str, Any]) -> Tensor | None:
    """In revision 1, the exponent is a float, so an integer base gives a float result."""
    return None if named["x"].dtype.is_inexact else op(as_type(named["x"], DType.FLOAT32), named["y"])


def _scaling(op: AnyOp, named: dict[str, Any]) -> Tensor | None:
    """In revision 1, an integer tensor is scaled in floats if the scale or the bias may have a fraction."""
    x, *others = named.values()
    floats = [each.dtype for each in others if isinstance(each, Tensor) and each.dtype.is_inexact]
    if x.dtype.is_inexact or not (floats or any(isinstance(n, float) and n % 1 for n in others)):
        return None
    return as_type(op(as_type(x, floats[0] if floats else DType.FLOAT32), *others), x.dtype)


def _histogram(op: AnyOp, named: dict[str, Any]) -> Tensor:
    """In revision 1, a histogram is computed in float64.

    Only `min == max == 0` selects the range of the data, and a range of one point is widened to a width of 1,
    not 2.
    """
    x, low, high = as_float64(named["input"]), named["min"], named["max"]
    margin = 0.5 if low == high != 0 else 0.0
    out = op(**named | {"input": x, "min": low - margin, "max": high + margin})
    if named["density"] and low == high == 0:
        return where(reduction.max(x, (), False) == reduction.min(x, (), False), out * 2, out)
    return out


_CONVOLUTIONS = ("conv2d", "conv3d", "depthwise_conv2d")
_REWRITES: dict[str, Callable[[AnyOp, dict[str, Any]], Any]] = {
    **{name + suffix: _convolution for name in _CONVOLUTIONS for suffix in ("", "_transpose")},
    **{f"{x}_interp": _interpolation for x in ("nearest", "linear", "bilinear", "bicubic", "trilinear")},
    "arange": _arange,
    "argmax": _extreme,
    "argmin": _extreme,
    "hardshrink": _hardshrink,
    "histogram": _histogram,
    "increment": _scaling,
    "pow": _power,
    "scale": _scaling,
    "pool2d": _pool,
    "pool3d": _pool,
}
