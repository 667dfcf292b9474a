"""Sound files, and the features that models take from sounds."""

from paddle.audio import backends, datasets, features, functional
from paddle.audio.backends.wave_backend import info, load, save

__all__ = ["backends", "datasets", "features", "functional", "info", "load", "save"]
