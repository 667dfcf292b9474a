"""Optimizers that average weights or scale rates by layer, and minimizers of plain functions."""

from paddle.incubate.optimizer import functional
from paddle.incubate.optimizer.averaging import *
from paddle.incubate.optimizer.lars_momentum import *
from paddle.optimizer import LBFGS
