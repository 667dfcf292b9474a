"""Transforms of tensors (CHW), NumPy arrays (HWC) and PIL images."""

from paddle.vision.transforms import functional, functional_tensor, transforms
from paddle.vision.transforms.functional import *
from paddle.vision.transforms.transforms import *

__all__ = [*functional.__all__, *transforms.__all__]
