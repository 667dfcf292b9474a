"""Covariance and correlation matrices."""

from __future__ import annotations

from paddlewheel.ir.dims import differ
from paddlewheel.ir.dtypes import Kind
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.linalg.matmul import adjoint
from paddlewheel.ops.linalg.matrices import as_column, as_row
from paddlewheel.ops.math.arithmetic import clip, maximum, sqrt
from paddlewheel.ops.math.complex_numbers import complex, imag, real
from paddlewheel.ops.math.reduction import sum
from paddlewheel.ops.math.rounding import floor
from paddlewheel.ops.rules import INEXACT, REAL, require_kind
from paddlewheel.ops.shape.diagonals import main_diagonal
from paddlewheel.ops.shape.views import reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _weights(given: Tensor | None, name: str, x: Tensor) -> Tensor:
    """The checked weight of each observation, by default 1."""
    count = x.dims[1]
    if given is None:
        return full((count,), 1, x.dtype.real)
    require_kind(given, REAL, name)
    if given.ndim != 1 or differ(given.dims[0], count):
        raise InvalidArgument(f"`{name}` has shape {list(given.dims)}, but there are {count} observations")
    weights = as_type(given, x.dtype.real)
    if name == "fweights":
        weights = checked(weights, weights == floor(weights), "`fweights` must be whole numbers")
    return checked(reshape_to(weights, (count,)), weights >= 0, f"`{name}` must not be negative")


@composite(internal=True, inline=True, widens=True)
def cov(x: Tensor, rowvar: bool, ddof: int, fweights: Tensor | None, aweights: Tensor | None) -> Tensor:
    """The weighted covariance matrix. As in Paddle, a single row is one variable, whatever `rowvar` says."""
    require_kind(x, INEXACT)
    if x.ndim not in (1, 2):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must have 1 or 2 axes")
    x = as_row(x) if x.ndim == 1 else x if rowvar or x.dims[0] == 1 else transpose(x, (1, 0))
    importance = _weights(aweights, "aweights", x)
    weights = _weights(fweights, "fweights", x) * importance
    total = sum(weights)
    centred = x - sum(x * weights, (1,), None, True) / total
    freedom = total - ddof * (sum(weights * importance) / total)
    out = (centred * weights) @ adjoint(centred) / maximum(freedom, 0)
    return reshape_to(out, ()) if x.dims[0] == 1 else out


@composite(internal=True, inline=True, widens=True)
def corrcoef(x: Tensor, rowvar: bool) -> Tensor:
    """`cov[i, j] / sqrt(cov[i, i] * cov[j, j])`, clipped to [-1, 1] against rounding."""
    covariances = cov(x, rowvar, 1, None, None)
    if not covariances.ndim:
        return covariances / covariances
    deviations = sqrt(real(main_diagonal(covariances)))
    out = covariances / as_column(deviations) / deviations
    if out.dtype.kind is Kind.COMPLEX:
        return complex(clip(real(out), -1, 1), clip(imag(out), -1, 1))
    return clip(out, -1, 1)
