"""The learning rate as a tensor, so that a new value needs no new program."""

from __future__ import annotations

import numpy as np

from paddle.utils import unique_name
from paddlewheel.ir.dtypes import DType
from paddlewheel.tensor.tensor import storage_of, wrap


class RateTensor:
    """An eager 0-D tensor. A program captures it, and so reads its present value at each run."""

    def __init__(self, dtype: DType) -> None:
        self.tensor = wrap(np.zeros((), dtype.numpy))
        self.tensor.name = unique_name.generate("learning_rate")
        self.is_in_use = False

    def set(self, value: float) -> None:
        if self.tensor._data[()] != value:  # `static.load` writes to it too
            self.tensor._data[()] = value
            storage_of(self.tensor).mark_written()
