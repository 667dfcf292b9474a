"""Normalisation."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import as_axis, as_dims, require_tensor
from paddle._keywords import also_named
from paddle.tensor._elementwise import without_gradient
from paddle.tensor.inplace import into
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.normalization import batch, per_sample, uncentred
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.views import move_axis
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "batch_norm",
    "group_norm",
    "instance_norm",
    "layer_norm",
    "local_response_norm",
    "normalize",
    "rms_norm",
]


def channel_layout(data_format: str) -> str:
    """ "NCHW" or "NHWC" for a `data_format` of any rank, as ops that only need the channel axis take it."""
    require_choice(data_format, ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC"), "data_format")
    return "NCHW" if data_format[1] == "C" else "NHWC"


def _is_trained(parameter: Tensor | None) -> bool:
    return isinstance(parameter, Tensor) and not parameter.stop_gradient


def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """Standardise each channel, by the statistics of the batch if `training`, else by the running ones.

    `use_global_stats`, if given, decides that instead. Using the batch's statistics moves the running ones
    towards them, in place. As in Paddle, the running variance is the biased one, a channel of one value
    passes unchanged, and `weight` and `bias` get gradients only if both ask for one.
    """
    if _is_trained(weight) != _is_trained(bias):  # Paddle computes both gradients or neither
        weight, bias = without_gradient(weight), without_gradient(bias)
    running_mean, running_var = without_gradient(running_mean), without_gradient(running_var)
    layout, always_batch = channel_layout(data_format), use_global_stats is not None and not use_global_stats
    settings = not training, momentum, epsilon, layout, bool(use_global_stats), always_batch
    return batch.tracking_batch_norm(x, running_mean, running_var, weight, bias, *settings)


@also_named(input="x", eps="epsilon")
def layer_norm(
    x: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    epsilon: float = 1e-5,
    name: str | None = None,
) -> Tensor:
    """Standardise over the last axes, which have `normalized_shape`."""
    require_tensor("layer_norm", x)
    dims = as_dims(normalized_shape)
    if (last := x.dims[-len(dims) :]) != dims and shapes_differ(last, dims):
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but must end in {list(dims)}", "layer_norm")
    return per_sample.layer_norm(x, weight, bias, epsilon, x.ndim - len(dims))[0]


def rms_norm(
    input: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    eps: float = 1e-5,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """Divide by the root mean square over the last axes. As in Paddle, its reciprocal is a second result."""
    return uncentred.rms_norm(input, weight, as_dims(normalized_shape), eps)


@also_named(input="x", eps="epsilon")
def group_norm(
    x: Tensor,
    num_groups: int,
    epsilon: float = 1e-5,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Standardise each group of channels of each sample. `weight` and `bias` are per channel."""
    layout = channel_layout(data_format)
    return per_sample.group_norm(x, weight, bias, epsilon, as_axis(num_groups), layout)[0]


def instance_norm(
    x: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.9,
    eps: float = 1e-5,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Standardise each channel of each sample by its own statistics.

    As in Paddle, running statistics are obsolete: they, `use_input_stats` and `momentum` have no effect.
    Without a `weight` or a `bias`, the channels are on axis 1 whatever `data_format` says.
    """
    require_tensor("instance_norm", x)
    if channel_layout(data_format) == "NCHW" or x.ndim < 2 or (weight is None and bias is None):
        return per_sample.instance_norm(x, weight, bias, eps)[0]
    return move_axis(per_sample.instance_norm(move_axis(x, -1, 1), weight, bias, eps)[0], 1, -1)


def local_response_norm(
    x: Tensor,
    size: int,
    alpha: float = 1e-4,
    beta: float = 0.75,
    k: float = 1.0,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """`x / (k + alpha * m) ** beta`, where `m` is the mean square over `size` neighbouring channels."""
    return uncentred.lrn(x, as_axis(size), k, alpha / max(size, 1), beta, channel_layout(data_format))[0]


@also_named(input="x", dim="axis", eps="epsilon")
def normalize(
    x: Tensor,
    p: float = 2,
    axis: int = 1,
    epsilon: float = 1e-12,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """Divide by the `p`-norm along `axis`, or by `epsilon` where that is larger."""
    return into(out, uncentred.normalize(x, p, as_axis(axis), epsilon))
