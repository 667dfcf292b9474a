"""The protobuf programs of Paddle 1 and 2: `.pdmodel` and `__model__`."""

from paddlewheel.formats.legacy.reader import read_legacy

__all__ = ["read_legacy"]
