"""Oxford's 102 Flowers (Nilsback and Zisserman)."""

from __future__ import annotations

from typing import Any

import numpy as np

from paddle.utils._dataset_files import FilePath, given_or_published, unpacked
from paddle.vision.datasets._published import PublishedImages, Transform
from paddle.vision.image import read_rgb
from paddlewheel.formats.files import decoding
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument

DATA_URL = "http://paddlemodels.bj.bcebos.com/flowers/102flowers.tgz"
LABEL_URL = "http://paddlemodels.bj.bcebos.com/flowers/imagelabels.mat"
SETID_URL = "http://paddlemodels.bj.bcebos.com/flowers/setid.mat"
DATA_MD5 = "52808999861908f626f3c1f4e79d11fa"
LABEL_MD5 = "e0620be6f572b9609742df49c70aed4d"
SETID_MD5 = "a5357ecc9cb78c4bef273ce3793fc85c"

_SPLITS = {"train": "tstid", "test": "trnid", "valid": "valid"}


class Flowers(PublishedImages):
    """Photographs of flowers, each with an int64 label of shape [1], from 1 to 102.

    As in Paddle, "train" is the authors' large test split and "test" their small training split.
    `data_file` is the archive, or the folder that it was unpacked in.
    """

    def __init__(
        self,
        data_file: FilePath | None = None,
        label_file: FilePath | None = None,
        setid_file: FilePath | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, _SPLITS, transform, backend)
        label_file = given_or_published(label_file, LABEL_URL, LABEL_MD5, "flowers", download)
        setid_file = given_or_published(setid_file, SETID_URL, SETID_MD5, "flowers", download)
        self.labels, self.indexes = (
            _read_vector(label_file, "labels"),
            _read_vector(setid_file, _SPLITS[self.mode]),
        )
        if ((self.indexes < 1) | (self.indexes > len(self.labels))).any():
            raise InvalidArgument(f"{setid_file} lists images that {label_file} has no label for")
        data_file = given_or_published(data_file, DATA_URL, DATA_MD5, "flowers", download)
        self.data_path = unpacked(data_file, "flowers")

    def __getitem__(self, idx: int) -> tuple[Any, Array]:
        number = self.indexes[idx]
        pixels = read_rgb(self.data_path / "jpg" / f"image_{number:05d}.jpg", upright=False)
        return self._presented(pixels), self.labels[[number - 1]]

    def __len__(self) -> int:
        return len(self.indexes)


def _read_vector(path: str, name: str) -> Array:
    from scipy.io import loadmat  # slow to import

    with open(path, "rb") as stream, decoding(path):
        return loadmat(stream, variable_names=[name])[name].ravel().astype(np.int64)
