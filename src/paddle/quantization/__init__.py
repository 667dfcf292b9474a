"""Quantisation-aware training, and calibration after training."""

from paddle.quantization import imperative, observers, quanters
from paddle.quantization.base_observer import BaseObserver
from paddle.quantization.base_quanter import BaseQuanter
from paddle.quantization.config import QuantConfig
from paddle.quantization.factory import quanter
from paddle.quantization.imperative import *
from paddle.quantization.quantize import PTQ, QAT

__all__ = ["PTQ", "QAT", "BaseObserver", "BaseQuanter", "QuantConfig", "quanter"]
