"""Neural networks: layers, the functions behind them, initializers and gradient clipping."""

from paddle._lazy import lazy_attributes
from paddle.base.parameter import EagerParamBase as Parameter
from paddle.nn import functional, initializer
from paddle.nn._torch_names import *
from paddle.nn.clip import *
from paddle.nn.layer import *

__getattr__ = lazy_attributes(
    __name__, dict.fromkeys(("BeamSearchDecoder", "dynamic_decode"), "paddle.nn.decode")
)
