"""Which ops compute in the narrow dtype (float16 or bfloat16), and which in float32, at each level."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from paddlewheel.ir.dtypes import DType
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import CastPolicy, Unlisted

__all__ = ["black_list", "white_list"]

LEVELS = ("OD", "O1", "O2")
DTYPES = ("float16", "bfloat16")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PRODUCTS = _names("conv2d einsum flash_attn matmul max_pool2d_with_index")

_SUMMED_GRADIENTS = _names(
    """
    embedding scatter
    antialiased_interp bicubic_interp bilinear_interp linear_interp nearest_interp trilinear_interp
    """
)
"""Ops whose gradients add many terms into one element, which a narrow sum would lose."""

_SENSITIVE = _names(
    """
    acos asin atanh cosh erfinv exp expm1 log log10 log2 pow reciprocal rsqrt sinh square tan
    log_softmax softmax softplus tanh_shrink
    cumprod cumsum deviation dist frobenius_norm mean p_norm prod renorm sum variance vector_norm
    cosine_similarity group_norm layer_norm normalize
    cross_entropy cross_entropy_with_softmax hsigmoid_loss huber_loss l1_loss log_loss margin_cross_entropy
    mse_loss nll_loss sigmoid_cross_entropy_with_logits
    """
)
"""Ops whose results easily overflow a narrow dtype, or lose most of their digits in it."""

_OF_BOXES = _names(
    """
    box_coder distribute_fpn_proposals generate_proposals matrix_nms multiclass_nms3 nms prior_box psroi_pool
    roi_align roi_pool yolo_box yolo_loss
    """
)
"""Ops on boxes.

They are float32 at every level: a narrow float cannot tell neighbouring pixels of a large image apart.
"""

_WIDER_THAN_BFLOAT16 = _names("cross_entropy cross_entropy_with_softmax")
"""Paddle has no bfloat16 kernels for these. Programs rely on that: NumPy would get such a loss as bits."""

_WIDE = {"OD": frozenset[str](), "O1": _SENSITIVE | _SUMMED_GRADIENTS, "O2": _SUMMED_GRADIENTS}

_EXEMPT = _names(
    """
    cast assign append checked arange full full_like linspace numel shape shape64 complex fft_r2c polar
    adam adamw momentum sgd optimizer_step optimizer_steps limit_row_norms check_finite_and_unscale
    next_loss_scaling
    rmsprop scale_in_place custom_gradient py_func debug_callback
    """
)

_NORMS = _names("batch_norm group_norm instance_norm layer_norm sync_batch_norm")

_SYNONYMS = {
    "cross_entropy2": {"cross_entropy"},
    "elementwise_add": {"add"},
    "elementwise_div": {"divide"},
    "elementwise_max": {"maximum"},
    "elementwise_min": {"minimum"},
    "elementwise_mod": {"remainder"},
    "elementwise_mul": {"multiply"},
    "elementwise_sub": {"subtract"},
    "embedding": {"embedding", "embedding_with_mean_gradient"},
    "linear_v2": {"linear"},
    "lookup_table": {"embedding", "embedding_with_mean_gradient"},
    "lookup_table_v2": {"embedding", "embedding_with_mean_gradient"},
    "matmul_v2": {"matmul"},
    "mul": {"matmul"},
    "pnorm": {"p_norm", "vector_norm"},
    "reduce_max": {"max"},
    "reduce_mean": {"mean"},
    "reduce_min": {"min"},
    "reduce_prod": {"prod"},
    "reduce_sum": {"sum"},
    "cross_entropy_with_softmax": {"cross_entropy", "cross_entropy_with_softmax"},
    "softmax_with_cross_entropy": {"cross_entropy", "cross_entropy_with_softmax"},
}
"""The ops that a name in a custom list stands for. Such lists mostly use Paddle's older names."""


def white_list() -> dict[str, dict[str, set[str]]]:
    """By dtype and level, the ops that compute in that dtype."""
    return {dtype: {level: set(_PRODUCTS) for level in LEVELS} for dtype in DTYPES}


def black_list() -> dict[str, dict[str, set[str]]]:
    """By dtype and level, the ops that compute in float32."""
    return {dtype: {level: set(_WIDE[level]) for level in LEVELS} for dtype in DTYPES}


def ops_named(names: Iterable[str]) -> frozenset[str]:
    """The ops that the names of a custom list stand for."""
    plain = (name.removeprefix("pd_op.") for name in names)
    return frozenset(op for name in plain for op in _SYNONYMS.get(name, {name.removesuffix("_v2")}))


@lru_cache  # equal settings give one object, which dispatch can compare by identity
def cast_policy(
    level: str, dtype: DType, custom_white: frozenset[str], custom_black: frozenset[str], promotes: bool
) -> CastPolicy:
    """The default lists of `level`, with the custom ones taking precedence."""
    narrow, wide = ops_named(custom_white), ops_named(custom_black)
    if both := narrow & wide:
        raise InvalidArgument(f"the custom white and black lists both have {sorted(both)}", "auto_cast")
    unlisted = Unlisted.WIDE if level == "OD" else Unlisted.WIDEST_OPERAND
    always_wide = _OF_BOXES | _WIDER_THAN_BFLOAT16 if dtype is DType.BFLOAT16 else _OF_BOXES
    return CastPolicy(
        dtype,
        level=level,
        narrow_ops=_PRODUCTS - wide | narrow,
        wide_ops=ops_named(_WIDE[level] | always_wide) - narrow | wide,
        unlisted=Unlisted.NARROW if level == "O2" and not promotes else unlisted,
        exempt_ops=_EXEMPT,
        norm_ops=_NORMS,
    )
