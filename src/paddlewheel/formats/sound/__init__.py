"""Sound files, through soundfile. Samples are arrays of `[time, channel]`."""

from paddlewheel.formats.sound.reading import AudioInfo, describe, read
from paddlewheel.formats.sound.writing import write

__all__ = ["AudioInfo", "describe", "read", "write"]
