"""Windows, filter banks, and the mel and decibel scales."""

from paddle.audio.functional import functional, window
from paddle.audio.functional.functional import *
from paddle.audio.functional.window import *

__all__ = [*functional.__all__, *window.__all__]
