"""Running sums, products and extrema along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from paddlewheel.ir.dims import product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_inexact, as_type
from paddlewheel.ops.costs import per_element
from paddlewheel.ops.creation.constants import full, zeros_like
from paddlewheel.ops.elementwise import conjugate, where
from paddlewheel.ops.indexing.gather import along_axis_indices
from paddlewheel.ops.indexing.take_put import put
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.math.reduction import accumulator_dtype
from paddlewheel.ops.math.transcendental import exp
from paddlewheel.ops.rules import FLOAT, NUMERIC, ORDERED, require_choice, require_kind, wrap_axis
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.flip_roll import flip
from paddlewheel.ops.shape.views import move_axis, narrow, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


@primitive(widens=True, cost=per_element(16), calls=4)
def cumsum(
    x: Tensor, axis: int = -1, flatten: bool = False, exclusive: bool = False, reverse: bool = False
) -> TensorType:
    require_kind(x, NUMERIC)
    dims = (product(x.dims),) if flatten else x.dims
    wrap_axis(axis, len(dims))
    return TensorType(dims, x.dtype)


@cumsum.kernel
def _(x: Array, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Array:
    terms = x.reshape(-1) if flatten or not x.ndim else x
    sums = (np.flip(terms, axis) if reverse else terms).cumsum(axis, accumulator_dtype(x))
    if exclusive:
        sums, inclusive = np.zeros_like(sums), sums
        sums.swapaxes(0, axis)[1:] = inclusive.swapaxes(0, axis)[:-1]
    out = (np.flip(sums, axis) if reverse else sums).astype(x.dtype, "C")
    return out if flatten else out.reshape(x.shape)


@cumsum.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Tensor:
    """The running sum of `g` in the opposite direction."""
    return reshape_to(cumsum(g, axis, False, exclusive, not reverse), x.dims)


def _shift_by_one(x: Tensor, first: float) -> Tensor:
    """`out[0] = first` and `out[i] = x[i - 1]`, on the first axis."""
    return narrow(concat([full((1, *x.dims[1:]), first, x.dtype), x]), 0, 0, x.dims[0])


@primitive(internal=True, widens=True)
def recurrence(factors: Tensor, terms: Tensor) -> TensorType:
    """The linear recurrence `out[i] = terms[i] + factors[i] * out[i - 1]`, for the gradients below."""
    if not terms.ndim or shapes_differ(factors.dims, terms.dims):
        raise InvalidArgument(f"needs two equal shapes, but got {list(factors.dims)} and {list(terms.dims)}")
    return terms.tensor_type


def _odd_even_scan(factors: Array, terms: Array) -> Array:
    """The odd steps obey a recurrence of half the length, and the even ones follow from them."""
    out = terms.copy()
    if len(terms) > 1:
        out[1::2] = _odd_even_scan(factors[1::2] * factors[:-1:2], terms[1::2] + factors[1::2] * terms[:-1:2])
        out[2::2] += factors[2::2] * out[1:-1:2]
    return out


@recurrence.kernel
def _(factors: Array, terms: Array) -> Array:
    wide = accumulator_dtype(terms)
    return _odd_even_scan(factors.astype(wide), terms.astype(wide)).astype(terms.dtype)


def _reverse_recurrence(factors: Tensor, g: Tensor) -> Tensor:
    """`out[i] = g[i] + factors[i + 1] * out[i + 1]`, the adjoint of `recurrence`."""
    return flip(recurrence(_shift_by_one(flip(conjugate(factors), (0,)), 0), flip(g, (0,))), (0,))


@recurrence.gradient
def _(g: Tensor, out: Tensor, factors: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
    by_terms = _reverse_recurrence(factors, g)
    return by_terms * conjugate(_shift_by_one(out, 0)), by_terms


def _accumulating(ufunc: np.ufunc) -> Callable[[Array], Array]:
    return lambda x: ufunc.accumulate(x, 0, accumulator_dtype(x)).astype(x.dtype, copy=False)


@primitive(internal=True, array_kernel=_accumulating(np.multiply), widens=True)
def running_product(x: Tensor) -> TensorType:
    require_kind(x, NUMERIC)
    return x.tensor_type


@running_product.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """`out[i] = x[i] * out[i - 1]` is a linear recurrence, so no zero in `x` is divided by."""
    return _reverse_recurrence(x, g) * conjugate(_shift_by_one(out, 1))


@primitive(internal=True, array_kernel=_accumulating(np.logaddexp), widens=True)
def running_logsumexp(x: Tensor) -> TensorType:
    require_kind(x, FLOAT)
    return x.tensor_type


@running_logsumexp.gradient
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """`sum(g[j] * exp(x[i] - out[j]) for j >= i)`, as a recurrence whose exponents are at most 0."""
    level = where(isfinite(out), out, 0)
    return _reverse_recurrence(exp(_shift_by_one(out, -math.inf) - level), g) * exp(x - level)


def _scan_along_axis(
    run: Callable[[Tensor], Tensor], x: Tensor, axis: int, exclusive: bool, reverse: bool, neutral: float
) -> Tensor:
    """Apply `run`, which scans the first axis forwards, under Paddle's `axis`, `exclusive` and `reverse`."""
    axis, flipped = wrap_axis(axis, x.ndim), (0,) * reverse
    steps = flip(move_axis(x if x.ndim else reshape_to(x, (1,)), axis, 0), flipped)
    out = run(_shift_by_one(steps, neutral) if exclusive else steps)
    return reshape_to(move_axis(flip(out, flipped), 0, axis), x.dims)


@composite()
def cumprod(x: Tensor, dim: int, exclusive: bool = False, reverse: bool = False) -> Tensor:
    return _scan_along_axis(running_product, x, dim, exclusive, reverse, 1)


@composite()
def logcumsumexp(
    x: Tensor, axis: int = -1, flatten: bool = False, exclusive: bool = False, reverse: bool = False
) -> Tensor:
    terms = as_inexact(raveled(x) if flatten else x)
    return _scan_along_axis(running_logsumexp, terms, axis, exclusive, reverse, -math.inf)


@primitive(internal=True, widens=True, cost=per_element(32), calls=2)
def running_leader(x: Tensor, axis: int, largest: bool) -> TensorType:
    """The running argmax or argmin. The last of ties wins, and NaN beats any number."""
    require_kind(x, ORDERED)
    return TensorType(x.dims, DType.INT64)


@running_leader.kernel
def _(x: Array, axis: int, largest: bool) -> Array:
    leads = (x == _running_extremum(x, axis, largest)) | (x != x)
    places = np.arange(x.shape[axis], dtype=np.int64).reshape((x.shape[axis],) + (1,) * (x.ndim - axis - 1))
    return np.maximum.accumulate(leads * places, axis)


@primitive(internal=True, widens=True, cost=per_element(32), calls=2)
def running_extremum(x: Tensor, axis: int, largest: bool) -> TensorType:
    """The elements at the places that `running_leader` gives."""
    require_kind(x, ORDERED)
    return x.tensor_type


@running_extremum.kernel
def _running_extremum(x: Array, axis: int, largest: bool) -> Array:
    return (np.maximum if largest else np.minimum).accumulate(x, axis)


@running_extremum.gradient
def _(g: Tensor, out: Tensor, x: Tensor, axis: int, largest: bool) -> Tensor:
    return put(zeros_like(x), along_axis_indices(x, running_leader(x, axis, largest), axis), g, 0, "add")


def _extrema_and_places(x: Tensor, axis: int, dtype: DType, largest: bool) -> tuple[Tensor, Tensor]:
    require_choice(dtype, (DType.INT32, DType.INT64), "dtype")
    along = reshape_to(x, x.dims or (1,)), wrap_axis(axis, x.ndim), largest
    places = as_type(running_leader(*along), dtype)
    return reshape_to(running_extremum(*along), x.dims), reshape_to(places, x.dims)


@composite()
def cummax(x: Tensor, axis: int = -1, dtype: DType = DType.INT64) -> tuple[Tensor, Tensor]:
    return _extrema_and_places(x, axis, dtype, largest=True)


@composite()
def cummin(x: Tensor, axis: int = -1, dtype: DType = DType.INT64) -> tuple[Tensor, Tensor]:
    return _extrema_and_places(x, axis, dtype, largest=False)
