"""What the array kernels of linear algebra share. SciPy is imported on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument

NOT_CONVERGED = "the decomposition of `x` did not converge"


def scipy_routine(name: str, like: Array) -> Any:
    """The BLAS or LAPACK routine for the dtype of `like`, where NumPy has no batched form of it."""
    return _routine(name, like.dtype)


@cache
def _routine(name: str, dtype: np.dtype[Any]) -> Any:
    import scipy.linalg

    find = scipy.linalg.get_blas_funcs if name == "trsm" else scipy.linalg.get_lapack_funcs
    return find(name, dtype=dtype)


@contextmanager
def report_failure_as(reason: str) -> Iterator[None]:
    """Report LAPACK's failure as an invalid argument."""
    try:
        yield
    except np.linalg.LinAlgError:
        raise InvalidArgument(reason) from None


def decompose_finite(
    decompose: Callable[[Array], Sequence[Array]],
    x: Array,
    failure: str = NOT_CONVERGED,
    upper: bool | None = None,
) -> tuple[Array, ...]:
    """`decompose(x)`, with NaN for each matrix that is not finite: on those LAPACK may never return.

    If `upper` is given, the routine reads only one triangle, so only that counts.
    """
    try:
        if np.isfinite(x).all():
            return tuple(decompose(x))
        x = x if upper is None else triangle(x, upper)
        finite: Any = np.isfinite(x).all((-2, -1), keepdims=True)
        identity = np.tril(np.triu(np.ones_like(x)))  # `np.eye` with `like` passes a keyword that CuPy lacks
        results = decompose(np.where(finite, x, identity))
    except np.linalg.LinAlgError:
        raise InvalidArgument(failure) from None
    return tuple(np.where(finite if y.ndim == x.ndim else finite[..., 0], y, np.nan) for y in results)


def triangle(x: Array, upper: bool) -> Array:
    """`x` without the half that a Hermitian routine ignores."""
    return np.triu(x) if upper else np.tril(x)
