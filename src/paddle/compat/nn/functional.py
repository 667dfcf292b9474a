"""Functions with the arguments and layouts of PyTorch's of the same name."""

from __future__ import annotations

from paddle._arguments import DTypeLike, ShapeLike, SizeLike, as_dims, require_tensor, require_tensors
from paddle.nn import functional as F
from paddlewheel.ir.dims import product
from paddlewheel.ops.nn.dense import linear_v2
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.tensor.tensor import Tensor

__all__ = ["linear", "pad", "scaled_dot_product_attention", "softmax", "unfold"]

Sizes = SizeLike | ShapeLike


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`: the weight has a row for each output."""
    return linear_v2(input, weight, bias, True)


def pad(input: Tensor, pad: ShapeLike, mode: str = "constant", value: float = 0.0) -> Tensor:
    """Extend the last axes. `pad` holds the amounts before and after each, starting from the last."""
    require_tensor("pad", input, "input")
    amounts = as_dims(pad)
    kept = input.ndim - len(amounts) // 2
    if kept < 0:
        raise InvalidArgument(f"`pad` is {list(amounts)}, but `input` has only {input.ndim} axes", "pad")
    if mode == "constant":
        return F.pad(input, amounts, mode, value, pad_from_left_axis=False)
    out = F.pad(reshape_to(input, (1, product(input.dims[:kept]), *input.dims[kept:])), amounts, mode)
    return reshape_to(out, (*input.dims[:kept], *out.dims[2:]))


def softmax(
    input: Tensor, dim: int | None = None, dtype: DTypeLike | None = None, *, out: Tensor | None = None
) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`: by default 0 for up to one axis or three, and else 1."""
    require_tensor("softmax", input, "input")
    if dim is None:
        dim = 0 if input.ndim in (0, 1, 3) else 1
    return F.softmax(input, dim, dtype, out=out)


def unfold(
    input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """Each window of the images as a column, in `[batch, channels * window, windows]`."""
    return F.unfold(input, kernel_size, stride, padding, dilation)


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Paddle's function of this name, for `[batch, heads, time, features]` with or without the batch."""
    function = "scaled_dot_product_attention"
    require_tensors(function, query=query, key=key, value=value)
    if is_causal and attn_mask is not None:
        raise PreconditionNotMet("takes `attn_mask` or `is_causal`, but not both", function)
    if any(x.ndim not in (3, 4) for x in (query, key, value)):
        raise InvalidArgument("needs [batch, heads, time, features], with or without the batch", function)
    query, key, value = (move_axis(x, -3, -2) for x in (query, key, value))
    out = F.scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
    )
    return move_axis(out, -3, -2)
