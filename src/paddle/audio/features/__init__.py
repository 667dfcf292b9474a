"""Layers that turn sounds into features."""

from paddle.audio.features import layers
from paddle.audio.features.layers import *

__all__ = [*layers.__all__]
