"""MNIST (LeCun, Cortes and Burges) and Fashion-MNIST (Xiao, Rasul and Vollgraf)."""

from __future__ import annotations

import gzip
import math
import struct
from typing import Any

import numpy as np

from paddle.utils._dataset_files import FilePath, given_or_published
from paddle.vision.datasets._published import PublishedImages, Transform
from paddlewheel.formats.files import decoding
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument


class MNIST(PublishedImages):
    """Grey images of digits, each with an int64 label of shape [1]. The IDX files may be gzipped or not."""

    NAME = "mnist"
    URL_PREFIX = "https://dataset.bj.bcebos.com/mnist/"
    TRAIN_IMAGE_MD5 = "f68b3c2dcbeaaa9fbdd348bbdeb94873"
    TRAIN_LABEL_MD5 = "d53e105ee54ea40749a09fcbcd1e9432"
    TEST_IMAGE_MD5 = "9fb629c4189551a2d022fa330f9573f3"
    TEST_LABEL_MD5 = "ec29112dd5afa0611ce80d1b7f02629c"

    def __init__(
        self,
        image_path: FilePath | None = None,
        label_path: FilePath | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, ("train", "test"), transform, backend)
        part, image_md5, label_md5 = {
            "train": ("train", self.TRAIN_IMAGE_MD5, self.TRAIN_LABEL_MD5),
            "test": ("t10k", self.TEST_IMAGE_MD5, self.TEST_LABEL_MD5),
        }[self.mode]
        image_url, label_url = (
            f"{self.URL_PREFIX}{part}-{kind}-ubyte.gz" for kind in ("images-idx3", "labels-idx1")
        )
        self.image_path = given_or_published(image_path, image_url, image_md5, self.NAME, download)
        self.label_path = given_or_published(label_path, label_url, label_md5, self.NAME, download)
        images, labels = _read_idx(self.image_path, rank=3), _read_idx(self.label_path, rank=1)
        if len(images) != len(labels):
            raise InvalidArgument(
                f"{self.image_path} has {len(images)} images, but {self.label_path} has {len(labels)} labels"
            )
        count, height, width = images.shape
        self._size = height, width
        self.images = list(images.reshape(count, height * width).astype(np.float32))
        self.labels = list(labels.astype(np.int64)[:, None])

    def __getitem__(self, idx: int) -> tuple[Any, Array]:
        pixels = np.reshape(self.images[idx], self._size).astype(np.float32, copy=False)
        return self._presented(pixels), np.array(self.labels[idx], np.int64)

    def __len__(self) -> int:
        return len(self.labels)


class FashionMNIST(MNIST):
    """Grey images of ten kinds of clothing, in the form of `MNIST`."""

    NAME = "fashion-mnist"
    URL_PREFIX = "https://dataset.bj.bcebos.com/fashion_mnist/"
    TRAIN_IMAGE_MD5 = "8d4fb7e6c68d591d4c3dfef9ec88bf0d"
    TRAIN_LABEL_MD5 = "25c81989df183df01b3e8a0aad5dffbe"
    TEST_IMAGE_MD5 = "bef4ecab320f06d8554ea6380940ec79"
    TEST_LABEL_MD5 = "bb300cfdad3c16e7a12a480ee83cd310"


def _read_idx(path: str, rank: int) -> Array:
    with open(path, "rb") as file, decoding(path):
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        if stream.read(4) != bytes([0, 0, 8, rank]):
            raise ValueError(f"it is not an IDX file of bytes with {rank} axes")
        shape = struct.unpack(f">{rank}I", stream.read(4 * rank))
        size, data = math.prod(shape), bytearray()
        while len(data) <= size and (chunk := stream.read(1 << 20)):  # a damaged header must allocate nothing
            data += chunk
        if len(data) != size:
            raise ValueError(f"its length does not fit the shape {list(shape)} that it declares")
        return np.frombuffer(data, np.uint8).reshape(shape)
