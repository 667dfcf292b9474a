"""The description of a sound file, under the name that Paddle programs import."""

from paddlewheel.formats.sound import AudioInfo

__all__ = ["AudioInfo"]
