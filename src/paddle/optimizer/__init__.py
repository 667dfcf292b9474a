"""Optimizers, and schedules for their learning rates."""

from paddle.optimizer import lr
from paddle.optimizer.adam import *
from paddle.optimizer.adam_variants import *
from paddle.optimizer.adamw import *
from paddle.optimizer.adaptive import *
from paddle.optimizer.lbfgs import *
from paddle.optimizer.momentum import *
from paddle.optimizer.optimizer import *
from paddle.optimizer.rmsprop import *
from paddle.optimizer.sgd import *
