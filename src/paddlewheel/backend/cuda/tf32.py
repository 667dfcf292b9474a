"""Where float32 products may round their factors to TF32, for the tensor cores. Needs no CuPy."""

from __future__ import annotations

import os
from typing import NamedTuple


class Allowed(NamedTuple):
    """Paddle's `FLAGS_cublas_allow_tf32` and `FLAGS_cudnn_allow_tf32`, with its defaults."""

    cublas: bool = False
    cudnn: bool = True


FLAGS = [f"FLAGS_{library}_allow_tf32" for library in Allowed._fields]

allowed = Allowed._make(
    os.environ.get(flag, str(default)).lower() in ("1", "true") for flag, default in zip(FLAGS, Allowed())
)
