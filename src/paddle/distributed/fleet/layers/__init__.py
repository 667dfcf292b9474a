"""Layers that are split over ranks."""

from paddle.distributed.fleet.layers import mpu
