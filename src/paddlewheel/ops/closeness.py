"""Whether two tensors agree, exactly or nearly."""

from __future__ import annotations

from paddlewheel.core.dims import shapes_differ
from paddlewheel.core.dtypes import DType
from paddlewheel.core.ir import TensorType
from paddlewheel.core.op import composite
from paddlewheel.core.tensor import Tensor
from paddlewheel.ops.arithmetic import abs
from paddlewheel.ops.creation import full
from paddlewheel.ops.logic import isfinite, isnan
from paddlewheel.ops.reduction import all_
from paddlewheel.ops.rules import as_type


@composite(widens=True)
def isclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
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
