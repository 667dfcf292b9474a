"""Fully connected layers: linear and bilinear maps."""

from __future__ import annotations

from paddlewheel.ir.dims import differ, product, shapes_differ
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.reduction import sum
from paddlewheel.ops.nn.activation import silu
from paddlewheel.ops.normalization.affine import reshape_parameter, scale_and_shift
from paddlewheel.ops.rules import FLOAT_TRAITS, require_rank
from paddlewheel.ops.shape.manipulation import split_with_num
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


@composite(**FLOAT_TRAITS)
def swiglu(x: Tensor, y: Tensor | None) -> Tensor:
    """`silu(x) * y`. Without `y`, the operands are the halves of the last axis of `x`."""
    gate, value = split_with_num(x, 2, -1) if y is None else (x, y)
    return silu(gate) * value


@composite(**FLOAT_TRAITS)
def label_smooth(label: Tensor, prior_dist: Tensor | None, epsilon: float = 0.0) -> Tensor:
    """`(1 - epsilon) * label + epsilon * prior_dist`. The default prior is uniform."""
    if not 0 <= epsilon <= 1:
        raise InvalidArgument(f"`epsilon` is {epsilon}, but must be between 0 and 1")
    classes = label.dims[-1:]
    prior = reshape_parameter(prior_dist, classes, label.dtype, "prior_dist")
    share = full((), epsilon, label.dtype) / product(classes) if prior is None else epsilon * prior
    return (1 - epsilon) * label + share
