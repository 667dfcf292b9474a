"""Helpers of training toolkits."""

from paddle.distributed.fleet.utils import hybrid_parallel_util
from paddle.distributed.fleet.utils.recomputation import recompute
