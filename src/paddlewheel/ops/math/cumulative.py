"""Running sums, products and extrema along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from paddlewheel.ir.dims import product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_inexact, as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import conjugate, where
from paddlewheel.ops.indexing.gather import take_along_axis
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


@primitive(widens=True)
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
    out = np.zeros_like(terms, order="C")
    terms, sums = (np.moveaxis(array, axis, 0)[:: -1 if reverse else 1] for array in (terms, out))
    if exclusive:
        terms, sums = terms[:-1], sums[1:]
    sums[...] = np.cumsum(terms, 0, accumulator_dtype(x))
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


@primitive(internal=True, widens=True)
def running_leader(x: Tensor, largest: bool) -> TensorType:
    """The running argmax or argmin on the first axis. The last of ties wins, and NaN beats any number."""
    require_kind(x, ORDERED)
    return TensorType(x.dims, DType.INT64)


@running_leader.kernel
def _(x: Array, largest: bool) -> Array:
    leads = (x == (np.maximum if largest else np.minimum).accumulate(x)) | (x != x)
    return np.maximum.accumulate((leads.T * np.arange(len(x), dtype=np.int64)).T)


def _running_extremum(x: Tensor, axis: int, dtype: DType, largest: bool) -> tuple[Tensor, Tensor]:
    require_choice(dtype, (DType.INT32, DType.INT64), "dtype")
    indices = _scan_along_axis(lambda steps: running_leader(steps, largest), x, axis, False, False, 0)
    return take_along_axis(x, indices, axis), as_type(indices, dtype)


@composite()
def cummax(x: Tensor, axis: int = -1, dtype: DType = DType.INT64) -> tuple[Tensor, Tensor]:
    return _running_extremum(x, axis, dtype, largest=True)


@composite()
def cummin(x: Tensor, axis: int = -1, dtype: DType = DType.INT64) -> tuple[Tensor, Tensor]:
    return _running_extremum(x, axis, dtype, largest=False)
