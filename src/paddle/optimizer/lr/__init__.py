"""Learning rates that change with the epoch. An epoch is whatever lies between two calls of `step`."""

from paddle.optimizer.lr.cycles import *
from paddle.optimizer.lr.decay import *
from paddle.optimizer.lr.plateau import *
from paddle.optimizer.lr.scheduler import *
