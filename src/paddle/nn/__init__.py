"""Neural networks: layers, the functions behind them, initializers and gradient clipping."""

from paddle.base.parameter import EagerParamBase as Parameter
from paddle.nn import functional, initializer
from paddle.nn.clip import *
from paddle.nn.layer import *
from paddle.nn.layer.container import LayerDict as ModuleDict
from paddle.nn.layer.container import LayerList as ModuleList
from paddle.nn.layer.layers import Layer as Module
