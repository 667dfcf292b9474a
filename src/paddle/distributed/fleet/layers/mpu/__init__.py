"""Tensor parallelism. The name is Megatron-LM's, for "model-parallel unit"."""

from paddle.distributed.fleet.layers.mpu import mp_layers, mp_ops, random
from paddle.distributed.fleet.layers.mpu.mp_layers import *
from paddle.distributed.fleet.layers.mpu.random import *
