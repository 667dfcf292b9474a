"""The collective, data-parallel part of Paddle's fleet."""

from paddle.distributed.fleet import utils
from paddle.distributed.fleet.collective import *
from paddle.distributed.fleet.strategy import DistributedStrategy
from paddle.distributed.fleet.utils import recompute
