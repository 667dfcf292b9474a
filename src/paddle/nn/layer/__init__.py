"""The layer classes, one module for each family."""

from paddle.nn.layer.container import *
from paddle.nn.layer.layers import *
