"""Automatic mixed precision: products in float16 or bfloat16, and what is sensitive in float32."""

from paddle.amp import debugging
from paddle.amp.amp_lists import black_list, white_list
from paddle.amp.auto_cast import (
    amp_guard,
    auto_cast,
    autocast,
    get_autocast_cpu_dtype,
    get_autocast_dtype,
    get_autocast_gpu_dtype,
    is_autocast_enabled,
    is_bfloat16_supported,
    is_float16_supported,
)
from paddle.amp.decoration import amp_decorate, decorate
from paddle.amp.grad_scaler import AmpScaler, GradScaler, OptimizerState

__all__ = [
    "GradScaler",
    "auto_cast",
    "decorate",
    "get_autocast_cpu_dtype",
    "get_autocast_dtype",
    "get_autocast_gpu_dtype",
    "is_autocast_enabled",
    "is_bfloat16_supported",
    "is_float16_supported",
]
