"""Boston house prices (Harrison and Rubinfeld), from the UCI repository."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from paddle.framework.dtype import get_default_dtype
from paddle.io import Dataset
from paddle.text.datasets._corpus import one_of, without_mark
from paddle.utils._dataset_files import FilePath, given_or_published
from paddlewheel.formats.files import decoding
from paddlewheel.ir.graph import Array

_COLUMNS = 14


class UCIHousing(Dataset[tuple[Array, Array]]):
    """13 features, centred and divided by their range, and a price. The last fifth of the rows is "test"."""

    URL = "https://paddlemodels.bj.bcebos.com/uci_housing/housing.data"
    MD5 = "d4accdce7a25600298819f8e28e8d593"

    def __init__(self, data_file: FilePath | None = None, mode: str = "train", download: bool = True) -> None:
        self.mode, self.dtype = one_of(mode, ("train", "test")), get_default_dtype()
        self.data_file = given_or_published(data_file, self.URL, self.MD5, "uci_housing", download)
        with decoding(self.data_file):
            numbers = np.array(without_mark(Path(self.data_file).read_bytes()).split(), np.float64)
            if not numbers.size or numbers.size % _COLUMNS:
                raise ValueError(f"it holds {numbers.size} numbers, which are not rows of {_COLUMNS}")
        table = numbers.reshape(-1, _COLUMNS)
        features, ranges = table[:, :-1], np.ptp(table[:, :-1], 0)
        features -= features.mean(0)
        features /= np.where(ranges, ranges, 1)
        self.data = np.split(table, [int(0.8 * len(table))])[self.mode == "test"]

    def __getitem__(self, idx: int) -> tuple[Array, Array]:
        row = self.data[idx].astype(self.dtype)
        return row[:-1], row[-1:]

    def __len__(self) -> int:
        return len(self.data)
