"""The first values of parameters."""

from paddle.nn.initializer.defaults import *
from paddle.nn.initializer.fixed import *
from paddle.nn.initializer.initializer import *
from paddle.nn.initializer.older_names import *
from paddle.nn.initializer.random import *
