"""Neural networks: layers, the functions behind them, initializers and gradient clipping."""

from paddle.base.parameter import EagerParamBase as Parameter
from paddle.nn import functional, init, initializer, modules, parameter, utils
from paddle.nn._aliases import *
from paddle.nn.clip import *
from paddle.nn.decode import *
from paddle.nn.layer import *
