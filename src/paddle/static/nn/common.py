"""Builders: each call creates its parameters, and applies them to its input."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import paddle
from paddle._arguments import DTypeLike, require_tensors
from paddle.base.param_attr import ParamAttr, ParamAttrLike
from paddle.nn import functional as F
from paddle.nn._parameters import parameter_of
from paddle.nn.initializer import Constant, Initializer, Normal
from paddle.utils import unique_name
from paddlewheel.ir.dims import Dims, are_known, product
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "batch_norm",
    "bilinear_tensor_product",
    "embedding",
    "fc",
    "group_norm",
    "instance_norm",
    "layer_norm",
    "prelu",
    "row_conv",
    "spectral_norm",
]


class Builder:
    """Makes the parameters of one call, in the dtype of its input and under one name, such as `fc_0`."""

    def __init__(self, kind: str, name: str | None, x: Tensor) -> None:
        require_tensors(kind, input=x)
        self.kind, self._name, self._dtype = kind, name or unique_name.generate(kind), x.dtype

    def known(self, dims: Dims) -> Any:
        if not are_known(dims):
            raise InvalidArgument("the sizes that decide a parameter's shape must be known", self.kind)
        return dims

    def weight(self, dims: Dims, attr: ParamAttrLike, default: Initializer | None = None) -> Any:
        return parameter_of(self._name, self.known(dims), self._dtype, attr, False, default)

    def bias(self, dims: Dims, attr: ParamAttrLike) -> Any:
        return parameter_of(self._name, self.known(dims), self._dtype, attr, True, None)

    def affine(self, dims: Dims, weight_attr: ParamAttrLike, bias_attr: ParamAttrLike) -> tuple[Any, Any]:
        return self.weight(dims, weight_attr, Constant(1.0)), self.bias(dims, bias_attr)

    def activated(self, x: Tensor, act: str | None) -> Tensor:
        if act is None:
            return x
        function = getattr(F, act, None) or getattr(paddle.tensor, act, None)
        if not callable(function):
            raise InvalidArgument(f"there is no activation named {act!r}", self.kind)
        return function(x)


def channels_of(x: Tensor, layout: str) -> Any:
    if x.ndim < 2:
        raise InvalidArgument(f"needs a batch axis and a channel axis, but got shape {list(x.dims)}")
    return x.dims[1 if layout.startswith("NC") else -1]


def fc(
    x: Tensor | Sequence[Tensor],
    size: int,
    num_flatten_dims: int = 1,
    weight_attr: ParamAttrLike | Sequence[ParamAttrLike] = None,
    bias_attr: ParamAttrLike = None,
    activation: str | None = None,
    name: str | None = None,
) -> Tensor:
    """A dense layer over all axes after the first `num_flatten_dims`. Several inputs' products are summed."""
    inputs: Any = list(x) if isinstance(x, list | tuple) and x else [x]
    attrs: Any = weight_attr if isinstance(weight_attr, list | tuple) else [weight_attr] * len(inputs)
    if len(attrs) != len(inputs):
        raise InvalidArgument(f"got {len(attrs)} `weight_attr` for {len(inputs)} inputs", "fc")
    builder, products = Builder("fc", name, inputs[0]), []
    for each, attr in zip(inputs, attrs):
        require_tensors("fc", x=each)
        kept = each.ndim - 1 if num_flatten_dims == -1 else num_flatten_dims
        if not 0 <= kept < each.ndim:
            raise InvalidArgument(f"`num_flatten_dims` is {kept}, but `x` has shape {list(each.dims)}", "fc")
        width = product(each.dims[kept:])
        products.append(reshape_to(each, (*each.dims[:kept], width)) @ builder.weight((width, size), attr))
    total, bias = functools.reduce(operator.add, products), builder.bias((size,), bias_attr)
    return builder.activated(total if bias is None else total + bias, activation)


def embedding(
    input: Tensor,
    size: Sequence[int],
    is_sparse: bool = False,
    is_distributed: bool = False,
    padding_idx: int | None = None,
    param_attr: ParamAttrLike = None,
    dtype: DTypeLike = "float32",
) -> Tensor:
    """Look `input` up in a new table of shape `size`. `is_sparse` makes its gradient row-sparse."""
    if is_distributed:
        raise Unimplemented("there are no distributed tables", "embedding")
    table = parameter_of(unique_name.generate("embedding"), size, dtype, param_attr, False, None)
    return F.embedding(input, table, padding_idx, sparse=is_sparse)


def bilinear_tensor_product(
    x: Tensor,
    y: Tensor,
    size: int,
    act: str | None = None,
    name: str | None = None,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
) -> Tensor:
    """`out[n, k] = x[n] @ weight[k] @ y[n] + bias[k]`."""
    builder = Builder("bilinear_tensor_product", name, x)
    out = paddle.einsum("ni,kij,nj->nk", x, builder.weight((size, x.dims[-1], y.dims[-1]), param_attr), y)
    bias = builder.bias((1, size), bias_attr)
    return builder.activated(out if bias is None else out + bias, act)


def row_conv(
    input: Tensor, future_context_size: int, param_attr: ParamAttrLike = None, act: str | None = None
) -> Tensor:
    """For [batch, time, features]: a weighted sum of each step and the next few, feature by feature."""
    builder = Builder("row_conv", None, input)
    if input.ndim != 3:
        raise InvalidArgument(f"needs [batch, time, features], but got {list(input.dims)}", "row_conv")
    filters = builder.weight((future_context_size + 1, input.dims[2]), param_attr).T[:, None]
    out = F.conv1d(input, filters, padding=[0, future_context_size], groups=input.shape[2], data_format="NLC")
    return builder.activated(out, act)


def prelu(
    x: Tensor, mode: str, param_attr: ParamAttrLike = None, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """A ReLU that learns its negative slope: one for "all", for each "channel" or for each "element"."""
    builder = Builder("prelu", name, x)
    require_choice(mode, ("all", "channel", "element"), "mode")
    if mode == "element":
        return paddle.where(x > 0, x, x * builder.weight((1, *x.dims[1:]), param_attr, Constant(0.25)))
    count = 1 if mode == "all" else channels_of(x, data_format)
    return F.prelu(x, builder.weight((count,), param_attr, Constant(0.25)), data_format)


def batch_norm(
    input: Tensor,
    act: str | None = None,
    is_test: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    data_layout: str = "NCHW",
    in_place: bool = False,
    name: str | None = None,
    moving_mean_name: str | None = None,
    moving_variance_name: str | None = None,
    do_model_average_for_mean_and_var: bool = True,
    use_global_stats: bool = False,
) -> Tensor:
    """Batch normalisation with new running statistics. `in_place` is a hint."""
    builder = Builder("batch_norm", name, input)
    dims = (channels_of(input, data_layout),)
    weight, bias = builder.affine(dims, param_attr, bias_attr)
    settings: Any = {"trainable": False, "do_model_average": do_model_average_for_mean_and_var}
    mean, variance = (
        builder.weight(dims, ParamAttr(label, Constant(start), **settings))
        for label, start in ((moving_mean_name, 0.0), (moving_variance_name, 1.0))
    )
    options = not is_test, momentum, epsilon, data_layout, use_global_stats or None
    return builder.activated(F.batch_norm(input, mean, variance, weight, bias, *options), act)


def layer_norm(
    input: Tensor,
    scale: bool = True,
    shift: bool = True,
    begin_norm_axis: int = 1,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """Standardise over the axes from `begin_norm_axis` on."""
    builder = Builder("layer_norm", name, input)
    dims = input.dims[begin_norm_axis:]
    affine = builder.affine((product(dims),), param_attr if scale else False, bias_attr if shift else False)
    return builder.activated(F.layer_norm(input, dims, *affine, epsilon), act)  # type: ignore[arg-type]


def group_norm(
    input: Tensor,
    groups: int,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    act: str | None = None,
    data_layout: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Standardise each sample over each group of channels."""
    builder = Builder("group_norm", name, input)
    affine = builder.affine((channels_of(input, data_layout),), param_attr, bias_attr)
    return builder.activated(F.group_norm(input, groups, epsilon, *affine, data_layout), act)


def instance_norm(
    input: Tensor,
    epsilon: float = 1e-5,
    param_attr: ParamAttrLike = None,
    bias_attr: ParamAttrLike = None,
    name: str | None = None,
) -> Tensor:
    """Standardise each channel of each sample."""
    builder = Builder("instance_norm", name, input)
    weight, bias = builder.affine((channels_of(input, "NCHW"),), param_attr, bias_attr)
    return F.instance_norm(input, weight=weight, bias=bias, eps=epsilon)


def spectral_norm(
    weight: Tensor, dim: int = 0, power_iters: int = 1, eps: float = 1e-12, name: str | None = None
) -> Tensor:
    """`weight` over its largest singular value, as a matrix with a row for each index of axis `dim`.

    That value is estimated by `power_iters` steps from two random vectors, which stay as they are.
    """
    builder = Builder("spectral_norm", name, weight)
    matrix = weight.moveaxis(dim, 0).flatten(1)
    u, v = (builder.weight((size,), ParamAttr(trainable=False), Normal()) for size in matrix.dims)
    fixed = matrix.detach()
    for _ in range(power_iters):
        v = u @ fixed
        v = v / (v.norm() + eps)
        u = fixed @ v
        u = u / (u.norm() + eps)
    return weight / (u @ matrix @ v)
