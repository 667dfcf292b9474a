import io
from pathlib import Path

import numpy as np
from PIL import Image

from engine.ops.sample import sample

sample("file_bytes", lambda path: np.frombuffer(path.read_bytes(), "uint8"), Path(__file__))

stream = io.BytesIO()
Image.new("L", (5, 3), 128).save(stream, "JPEG")
GRAY = np.frombuffer(stream.getvalue(), "uint8").copy()
sample("decode_jpeg", lambda *_: np.full((1, 3, 5), 128, "uint8"), GRAY)
sample("decode_jpeg", lambda *_: np.full((3, 3, 5), 128, "uint8"), GRAY, "rgb")
