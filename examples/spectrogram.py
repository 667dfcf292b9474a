"""Make a sound, compute its log-mel features, and draw them.

Usage: python examples/spectrogram.py [PICTURE]
"""

import math
import sys

from PIL import Image, ImageOps

import paddle
from paddle.audio.features import LogMelSpectrogram

RATE, SECONDS, RANGE_DB = 16_000, 3, 70
path = sys.argv[1] if len(sys.argv) > 1 else "spectrogram.png"

time = paddle.arange(RATE * SECONDS, dtype="float64") / RATE
sweep = paddle.sin(2 * math.pi * (200 * time + 1200 * time**2))
pitch = 220 * 2 ** (paddle.floor(2 * time) / 3)
notes = sum(paddle.sin(2 * math.pi * k * pitch * time) / k for k in range(1, 6)) * paddle.exp(
    -10 * (time % 0.5)
)
sound = (0.1 * sweep + 0.4 * notes).astype("float32")

features = LogMelSpectrogram(RATE, n_fft=1024, hop_length=64, n_mels=128, top_db=RANGE_DB)(sound)

brightness = (features - features.min()) / RANGE_DB * 255
grey = Image.fromarray(brightness.flip(0).astype("uint8").numpy())
picture = ImageOps.colorize(grey, black="midnightblue", mid="crimson", white="lightyellow")
picture.resize((picture.width, 3 * picture.height)).save(path)
print(f"{features.shape[0]} mel bands by {features.shape[1]} frames, drawn in {path}")
