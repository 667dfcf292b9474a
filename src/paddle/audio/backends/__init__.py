"""Reading and writing sound files."""

from paddle.audio.backends import init_backend, wave_backend
from paddle.audio.backends.init_backend import *

__all__ = [*init_backend.__all__]
