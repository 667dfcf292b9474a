"""Fully connected layers: linear and bilinear maps."""

from __future__ import annotations

from paddlewheel.ir.dims import differ, shapes_differ
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.reduction import sum
from paddlewheel.ops.normalization.affine import reshape_parameter, scale_and_shift
from paddlewheel.ops.rules import FLOAT_TRAITS, require_rank
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import with_bias
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


@composite(inline=True)
def linear_v2(input: Tensor, weight: Tensor, bias: Tensor | None, transpose_weight: bool = False) -> Tensor:
    return with_bias(matmul(input, weight, False, transpose_weight), bias)


@composite(**FLOAT_TRAITS)
def bilinear(x: Tensor, y: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`out[b, o] = x[b] @ weight[o] @ y[b] + bias[o]`."""
    require_rank(x, 2, "x1")
    require_rank(y, 2, "x2")
    if differ(x.dims[0], y.dims[0]) or shapes_differ(weight.dims[1:], (x.dims[1], y.dims[1])):
        raise InvalidArgument(
            "needs shapes [batch, m], [batch, n] and [outputs, m, n], but got "
            f"{list(x.dims)}, {list(y.dims)} and {list(weight.dims)}"
        )
    outputs, m, n = weight.dims
    halfway = matmul(x, reshape_to(move_axis(weight, 1, 0), (m, outputs * n)))
    out = sum(reshape_to(halfway, (x.dims[0], outputs, n)) * reshape_to(y, (y.dims[0], 1, n)), (2,))
    return scale_and_shift(out, None, reshape_parameter(bias, (outputs,), out.dtype, "bias"))


@composite(inline=True)
def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return with_bias(matmul(x, weight), bias)
