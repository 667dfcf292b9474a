"""The older names for mixed precision with bfloat16."""

from __future__ import annotations

from collections.abc import Collection

from paddle.optimizer import Optimizer
from paddle.static.amp.decorator import OptimizerWithMixedPrecision, decorate
from paddle.static.amp.fp16_lists import AutoMixedPrecisionLists
from paddle.static.amp.fp16_utils import fp16_guard as bf16_guard

__all__ = ["AutoMixedPrecisionListsBF16", "bf16_guard", "decorate_bf16"]


class AutoMixedPrecisionListsBF16(AutoMixedPrecisionLists):
    """As `AutoMixedPrecisionLists`."""

    def __init__(
        self,
        custom_bf16_list: Collection[str] | None = None,
        custom_fp32_list: Collection[str] | None = None,
        custom_fp32_varnames: Collection[str] | None = None,
    ) -> None:
        super().__init__(custom_bf16_list, custom_fp32_list, custom_fp32_varnames, "bfloat16")


def decorate_bf16(
    optimizer: Optimizer,
    amp_lists: AutoMixedPrecisionLists | None = None,
    use_pure_bf16: bool = False,
    use_bf16_guard: bool | None = None,
) -> OptimizerWithMixedPrecision:
    """`decorate` for bfloat16, whose range is so wide that the loss is not scaled."""
    return decorate(
        optimizer, amp_lists, use_pure_fp16=use_pure_bf16, use_fp16_guard=use_bf16_guard, use_bf16=True
    )
