"""Data, tensor, pipeline and sharded parallelism, set up from one strategy."""

from paddle.distributed.fleet import layers, meta_parallel, utils
from paddle.distributed.fleet.collective import *
from paddle.distributed.fleet.strategy import DistributedStrategy
from paddle.distributed.fleet.utils import recompute
from paddle.distributed.topology import CommunicateTopology, HybridCommunicateGroup
