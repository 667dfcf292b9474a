"""The runs of ops that a transformer repeats. As one op each, they are fused in eager mode too."""

from __future__ import annotations

import math
from collections.abc import Callable

from paddlewheel.ir.dims import broadcast, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.creation.triangular import tril
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.arithmetic import rsqrt
from paddlewheel.ops.nn.activation import gelu, relu, softmax, swiglu
from paddlewheel.ops.nn.dropout import dropout
from paddlewheel.ops.normalization.affine import reshape_parameter, scale_and_shift
from paddlewheel.ops.normalization.per_sample import layer_norm
from paddlewheel.ops.normalization.uncentred import rms_norm
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.shape.concat_split import split_with_num
from paddlewheel.ops.shape.views import raveled
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import with_bias
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor


def _geglu(x: Tensor) -> Tensor:
    gate, value = split_with_num(x, 2, -1)
    return gelu(gate) * value


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda x: x,
    "relu": relu,
    "gelu": gelu,
    "geglu": _geglu,
    "swiglu": lambda x: swiglu(x, None),
}
"""By Paddle's names. Those that end in "glu" gate the second half of the last axis by the first."""


def _plus(x: Tensor, term: Tensor | None, name: str) -> Tensor:
    """`x + term`, where the term must not enlarge `x`. Under autocast, a narrow `x` stays narrow."""
    if term is not None and shapes_differ(broadcast(x.dims, term.dims), x.dims):
        raise InvalidArgument(f"`{name}` has shape {list(term.dims)}, but must broadcast to {list(x.dims)}")
    return with_bias(x, term)


@composite(internal=True, inline=True)
def bias_activation(x: Tensor, bias: Tensor | None, activation: str) -> Tensor:
    require_choice(activation, tuple(ACTIVATIONS), "activation")
    return ACTIVATIONS[activation](_plus(x, bias, "bias"))


@composite(internal=True, inline=True)
def linear_activation(
    x: Tensor, y: Tensor, bias: Tensor | None, transpose_x: bool, transpose_y: bool, activation: str
) -> Tensor:
    return bias_activation(matmul(x, y, transpose_x, transpose_y), bias, activation)


@composite(internal=True, inline=True)
def dropout_add(
    x: Tensor, bias: Tensor | None, residual: Tensor, p: float, is_test: bool, mode: str
) -> Tensor:
    """`dropout(x + bias) + residual`."""
    return dropout(_plus(x, bias, "bias"), None, p, is_test or p == 0, mode)[0] + residual


@composite(internal=True, inline=True)
def residual_sum(x: Tensor, bias: Tensor | None, residual: Tensor | None, alpha: float) -> Tensor:
    """`x + bias + alpha * residual`."""
    total = _plus(x, bias, "bias")
    if residual is None:
        return assign(total)  # a copy, so that a write to the result leaves `x` alone
    if shapes_differ(residual.dims, x.dims):
        raise InvalidArgument(f"`residual` has shape {list(residual.dims)}, but `x` has {list(x.dims)}")
    return total + (residual if alpha == 1 else residual * alpha)


@composite(internal=True, inline=True)
def residual_layer_norm(
    x: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    alpha: float,
    scale: Tensor | None,
    shift: Tensor | None,
    epsilon: float,
    first_axis: int,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The norm of `residual_sum`, that sum, and each row's mean and `1 / sqrt(variance + epsilon)`."""
    total = residual_sum(x, bias, residual, alpha)
    out, mean, variance = layer_norm(total, scale, shift, epsilon, first_axis)
    return out, total, raveled(mean), raveled(rsqrt(variance + epsilon))


@composite(internal=True, inline=True)
def residual_rms_norm(
    x: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    scale: Tensor | None,
    shift: Tensor | None,
    epsilon: float,
    first_axis: int,
) -> tuple[Tensor, Tensor]:
    """The root-mean-square norm of `residual_sum`, and that sum."""
    total, row = residual_sum(x, bias, residual, 1.0), x.dims[first_axis:]
    out, _ = rms_norm(total, scale, row, epsilon)
    return scale_and_shift(out, None, reshape_parameter(shift, row, out.dtype, "norm_bias")), total


@composite(internal=True, inline=True)
def masked_softmax(x: Tensor, mask: Tensor) -> Tensor:
    """`softmax(x + mask)` of `[batch, heads, queries, keys]`."""
    require_rank(x, 4)
    return as_type(softmax(_plus(x, mask, "mask"), -1), x.dtype)


@composite(internal=True, inline=True)
def causal_softmax(x: Tensor) -> Tensor:
    """The softmax of `[batch, heads, queries, keys]` over the keys up to each query."""
    require_rank(x, 4)
    return softmax(where(tril(full(x.dims[2:], True, DType.BOOL)), x, -math.inf), -1)
