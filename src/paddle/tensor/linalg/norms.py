"""Norms, distances and condition numbers."""

from __future__ import annotations

from typing import Any

from paddle._arguments import AxesLike, DTypeLike, as_axes, require_tensor, require_tensors
from paddle._keywords import also_named
from paddle.tensor._elementwise import in_widest_float
from paddle.tensor.inplace import into
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.linalg import distances, matrix_norms, vector_norms
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.tensor import Tensor

_ROWS_WORTH_A_PRODUCT = {
    "use_mm_for_euclid_dist_if_necessary": 26,
    "use_mm_for_euclid_dist": 0,
    "donot_use_mm_for_euclid_dist": None,
}


def _order(p: Any) -> Any:
    return p if isinstance(p, str) else float(p)


def _in_dtype(x: Tensor, dtype: DTypeLike | None) -> Tensor:
    require_tensor("norm", x)
    return x if dtype is None else as_type(x, as_dtype(dtype))


@also_named(ord="p", dim="axis")
def vector_norm(
    x: Tensor,
    p: float = 2.0,
    axis: AxesLike = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """The `p`-norm of the elements on the given axes. `p=0` counts those that are not zero."""
    return into(
        out, _vector_norm(_in_dtype(x, dtype), 2.0 if p is None else _order(p), as_axes(axis), keepdim)
    )


def _vector_norm(x: Tensor, order: float, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    if len(axes) > 1:
        return vector_norms.vector_norm(x, order, axes, keepdim)
    return vector_norms.p_norm(x, order, axes[0] if axes else -1, 1e-12, keepdim, not axes)


@also_named(A="x", ord="p", dim="axis")
def matrix_norm(
    x: Tensor,
    p: float | str = "fro",
    axis: AxesLike = [-2, -1],  # noqa: B006
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The norm of the matrices on two axes.

    `p` is "fro", "nuc", or selects the largest column sum (1), row sum (inf) or singular value (2).
    Negated, it selects the smallest.
    """
    return matrix_norms.matrix_norm(x, _order(p), as_axes(axis), keepdim)


@also_named(input="x", A="x", ord="p", dim="axis")
def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: AxesLike = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`matrix_norm` on two axes, and otherwise `vector_norm`. By default `p` is 2 for both."""
    x, axes = _in_dtype(x, dtype), as_axes(axis)
    if len(axes) == 2 or p == "nuc":
        whole = tuple(range(x.ndim))
        return into(out, matrix_norm(x, 2 if p is None else p, axes or whole, keepdim))
    return into(out, _vector_norm(x, 2.0 if p in (None, "fro") else _order(p), axes, keepdim))


def cond(x: Tensor, p: float | str | None = None, name: str | None = None) -> Tensor:
    """A matrix's norm times that of its inverse. For `p` of 2 (the default) or -2 it need not be square."""
    return matrix_norms.condition_number(x, 2 if p is None else _order(p))


@also_named(input="x", other="y")
def dist(x: Tensor, y: Tensor, p: float = 2, name: str | None = None) -> Tensor:
    """The `p`-norm of `x - y`."""
    x, y = in_widest_float(x, y)
    return distances.dist(x, y, float(p))


@also_named(x1="x", x2="y")
def cdist(
    x: Tensor,
    y: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
    name: str | None = None,
) -> Tensor:
    """The `p`-norm distance from each row of `x` to each row of `y`.

    `compute_mode` says when Euclidean distances come from a matrix product: by default, past 25 rows.
    """
    require_tensors("cdist", x=x, y=y)
    require_choice(compute_mode, _ROWS_WORTH_A_PRODUCT, "compute_mode")
    least, counts = _ROWS_WORTH_A_PRODUCT[compute_mode], x.dims[-2:-1] + y.dims[-2:-1]
    by_product = least is not None and any(not isinstance(rows, int) or rows >= least for rows in counts)
    return distances.cdist(x, y, float(p), by_product)
