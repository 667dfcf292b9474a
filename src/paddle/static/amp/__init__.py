"""Mixed precision for a Program that was built in float32, through its optimizer."""

from paddle.static.amp import bf16
from paddle.static.amp.decorator import OptimizerWithMixedPrecision, decorate
from paddle.static.amp.fp16_lists import AutoMixedPrecisionLists, CustomOpLists
from paddle.static.amp.fp16_utils import fp16_guard

__all__ = [
    "AutoMixedPrecisionLists",
    "CustomOpLists",
    "OptimizerWithMixedPrecision",
    "bf16",
    "decorate",
    "fp16_guard",
]
