"""Linear maps, dropout, padding and label smoothing."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import ShapeLike, as_axes, as_dims, per_axis, require_tensor
from paddle._keywords import also_named
from paddlewheel.ir.dims import Dims
from paddlewheel.ops.casting import assign
from paddlewheel.ops.loss import classification
from paddlewheel.ops.nn import dense
from paddlewheel.ops.nn import dropout as dropout_ops
from paddlewheel.ops.nn.convolution import is_channels_last
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.shape import padding
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.mutation import in_place
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "alpha_dropout",
    "bilinear",
    "dropout",
    "dropout1d",
    "dropout2d",
    "dropout3d",
    "feature_alpha_dropout",
    "label_smooth",
    "linear",
    "pad",
    "zeropad2d",
]

_DROPOUT_MODES = {"upscale_in_train": dropout_ops.UPSCALE, "downscale_in_infer": dropout_ops.DOWNSCALE}


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None) -> Tensor:
    """`x @ weight + bias`, for a `weight` of shape `[inputs, outputs]`."""
    return dense.linear(x, weight, bias)


def bilinear(
    x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None
) -> Tensor:
    """`x1[b] @ weight[o] @ x2[b] + bias[0, o]`, for each sample `b` and output `o`."""
    return dense.bilinear(x1, x2, weight, bias)


def label_smooth(
    label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1, name: str | None = None
) -> Tensor:
    """Mix a share `epsilon` of `prior_dist`, by default the uniform distribution, into one-hot labels."""
    return classification.label_smooth(label, prior_dist, epsilon)


def _require_probability(p: object, function: str) -> None:
    if not isinstance(p, int | float):
        raise InvalidType(f"`p` must be a number, but got {type(p).__name__}", function)
    if not 0 <= p <= 1:
        raise InvalidArgument(f"`p` is {p}, but must be between 0 and 1", function)


@also_named(input="x")
def dropout(
    x: Tensor,
    p: float | Tensor = 0.5,
    axis: int | Sequence[int] | None = None,
    training: bool = True,
    inplace: bool = False,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """Set each element to zero with probability `p`, if `training`.

    With `axis`, there is one draw for each position on those axes. To keep the mean, the survivors are scaled
    up in training or, in mode "downscale_in_infer", everything is scaled down outside it.
    """
    require_tensor("dropout", x)
    require_choice(mode, _DROPOUT_MODES, "mode")
    if not isinstance(p, Tensor):
        _require_probability(p, "dropout")
        if p == 0:
            return x
        if not training and mode == "upscale_in_train":
            return x if inplace else assign(x)  # a copy, so that a write to the result leaves `x` alone
    if inplace:
        return in_place(dropout, x, p, axis, training, False, mode)
    if axis is None:
        return dropout_ops.dropout(x, None, p, not training, _DROPOUT_MODES[mode], 0, False)[0]
    return dropout_ops.dropout_along(x, as_axes(axis), p, not training, _DROPOUT_MODES[mode])


def _drop_channels(rank: int, x: Tensor, p: float, training: bool, data_format: str) -> Tensor:
    require_tensor(f"dropout{rank}d", x)
    require_rank(x, rank + 2)
    return dropout(x, p, (0, -1 if is_channels_last(data_format, rank) else 1), training)


def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of `[batch, channels, length]`, with or without the batch.

    As in Paddle, `inplace` is only a hint: `input` stays as it is.
    """
    require_tensor("dropout1d", input, "input")
    if input.ndim not in (2, 3):
        raise InvalidArgument(f"`input` has shape {list(input.dims)}, but must have 2 or 3 axes", "dropout1d")
    return dropout(input, p, tuple(range(input.ndim - 1)), training)


def dropout2d(
    x: Tensor, p: float = 0.5, training: bool = True, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """`dropout` of whole channels of images."""
    return _drop_channels(2, x, p, training, data_format)


def dropout3d(
    x: Tensor, p: float = 0.5, training: bool = True, data_format: str = "NCDHW", name: str | None = None
) -> Tensor:
    """`dropout` of whole channels of volumes."""
    return _drop_channels(3, x, p, training, data_format)


def alpha_dropout(x: Tensor, p: float = 0.5, training: bool = True, name: str | None = None) -> Tensor:
    """Dropout for `selu`: to its lower limit, and rescaled to keep a mean of 0 and a variance of 1."""
    require_tensor("alpha_dropout", x)
    _require_probability(p, "alpha_dropout")
    return dropout_ops.alpha_dropout(x, p, x.ndim) if training else x


def feature_alpha_dropout(
    x: Tensor, p: float = 0.5, training: bool = True, name: str | None = None
) -> Tensor:
    """`alpha_dropout` of whole channels."""
    function = "feature_alpha_dropout"
    require_tensor(function, x)
    _require_probability(p, function)
    if x.ndim < 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but needs a batch and channels", function)
    return dropout_ops.alpha_dropout(x, p, 2) if training else x


@also_named(input="x")
def pad(
    x: Tensor,
    pad: ShapeLike,
    mode: str = "constant",
    value: float | Tensor = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """Extend `x` by a constant `value`, or in mode "reflect", "replicate" or "circular" by its own elements.

    `pad` holds the amounts before and after each axis, starting from the last. With a pair for each spatial
    axis, it means those, wherever `data_format` puts them. With a pair for every axis, it starts from the
    first if `pad_from_left_axis`.
    """
    require_tensor("pad", x)
    require_choice(mode, ("constant", "reflect", "replicate", "circular"), "mode")
    amounts, rank = as_dims(pad), x.ndim - 2
    if len(amounts) % 2:
        raise InvalidArgument(f"`pad` is {list(amounts)}, but needs two amounts for each axis", "pad")
    is_spatial = 1 <= rank <= 3 and len(amounts) == 2 * rank
    channels_last = is_spatial and data_format is not None and is_channels_last(data_format.upper(), rank)
    if mode != "constant":
        if not is_spatial:
            raise InvalidArgument(
                f"mode {mode!r} needs 1 to 3 spatial axes and a pair for each, but got shape {list(x.dims)} "
                f"and `pad` {list(amounts)}",
                "pad",
            )
        return padding.pad_spatial(x, amounts, mode, channels_last)
    if pad_from_left_axis and len(amounts) == 2 * x.ndim:
        return padding.pad(x, amounts, value)
    from_last = (0, 0) * channels_last + amounts + (0, 0) * x.ndim
    from_first: Dims = ()
    for start in range(0, 2 * x.ndim, 2):
        from_first = from_last[start : start + 2] + from_first
    return padding.pad(x, from_first, value)


def zeropad2d(
    x: Tensor, padding: int | ShapeLike, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """Pad images with zeros: on the left, right, top and bottom."""
    return pad(x, per_axis(padding, 4, "padding"), data_format=data_format)
