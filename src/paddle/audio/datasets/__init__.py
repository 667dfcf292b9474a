"""Well-known datasets of sounds."""

from paddle.audio.datasets.esc50 import ESC50
from paddle.audio.datasets.tess import TESS

__all__ = ["ESC50", "TESS"]
