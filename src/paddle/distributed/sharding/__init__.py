"""Dividing optimizer state, gradients and parameters among data-parallel ranks, as in ZeRO's three stages."""

from paddle.distributed.sharding.group_sharded import group_sharded_parallel, save_group_sharded_model
