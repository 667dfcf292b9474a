"""Whether two tensors agree, exactly or nearly."""

from __future__ import annotations

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.math.arithmetic import abs
from paddlewheel.ops.math.logic import isfinite, isnan
from paddlewheel.ops.math.reduction import all_
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(widens=True)
def isclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """`abs(x - y) <= atol + rtol * abs(y)`. An infinity is close only to itself."""
    x, y = (t if t.dtype.is_inexact else as_type(t, DType.FLOAT64) for t in (x, y))
    close = (x == y) | (isfinite(y) & (abs(x - y) <= abs(y) * rtol + atol))
    return close | (isnan(x) & isnan(y)) if equal_nan else close


@composite()
def allclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    return all_(isclose(x, y, rtol, atol, equal_nan))


@composite()
def equal_all(x: Tensor, y: Tensor) -> Tensor:
    return full((), False, DType.BOOL) if shapes_differ(x.dims, y.dims) else all_(x == y)


@equal_all.typed
def _(x: Tensor, y: Tensor) -> TensorType:
    return TensorType((), DType.BOOL)
