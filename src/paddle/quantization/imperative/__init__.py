"""Paddle's earlier interface to quantisation, on which PaddleSlim's `QAT` and `PTQ` are built."""

from paddle.quantization.imperative.ptq import ImperativePTQ
from paddle.quantization.imperative.ptq_config import PTQConfig, default_ptq_config
from paddle.quantization.imperative.ptq_quantizer import (
    SUPPORT_ACT_QUANTIZERS,
    SUPPORT_WT_QUANTIZERS,
    AbsmaxQuantizer,
    BaseQuantizer,
    HistQuantizer,
    KLQuantizer,
    PerChannelAbsmaxQuantizer,
)
from paddle.quantization.imperative.qat import ImperativeQuantAware

__all__ = [
    "SUPPORT_ACT_QUANTIZERS",
    "SUPPORT_WT_QUANTIZERS",
    "AbsmaxQuantizer",
    "BaseQuantizer",
    "HistQuantizer",
    "ImperativePTQ",
    "ImperativeQuantAware",
    "KLQuantizer",
    "PTQConfig",
    "PerChannelAbsmaxQuantizer",
    "default_ptq_config",
]
