"""Optimizers that average weights."""

from paddle.incubate.optimizer.averaging import *
from paddle.optimizer import LBFGS
