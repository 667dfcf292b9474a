"""CIFAR-10 and CIFAR-100 (Krizhevsky)."""

from __future__ import annotations

import io
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

import numpy as np

from paddle.utils._dataset_files import FilePath, files_under, given_or_published
from paddle.vision.datasets._published import PublishedImages, Transform
from paddlewheel.formats.files import BoundedReader, decoding
from paddlewheel.formats.pickles import read_pickle
from paddlewheel.ir.graph import Array


class Cifar10(PublishedImages):
    """32x32 RGB images of ten classes, each with a 0-D int64 label.

    `data_file` is the archive of the Python version, or its unpacked folder. No code in its pickles is run.
    """

    URL = "https://dataset.bj.bcebos.com/cifar/cifar-10-python.tar.gz"
    MD5 = "c58f30108f718f92721af3b95e74349a"
    _BATCH_NAMES: ClassVar = {"train": r"data_batch(_\d+)?", "test": "test_batch"}

    def __init__(
        self,
        data_file: FilePath | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, self._BATCH_NAMES, transform, backend)
        self.data_file = given_or_published(data_file, self.URL, self.MD5, "cifar", download)
        with decoding(self.data_file):
            batches = dict(_batches(self.data_file, re.compile(self._BATCH_NAMES[self.mode])))
            if not batches:
                raise ValueError(f"it holds no {self.mode} batches of {type(self).__name__}")
        self.data = [sample for name in sorted(batches) for sample in batches[name]]

    def __getitem__(self, idx: int) -> tuple[Any, Array]:
        planes, label = self.data[idx]
        return self._presented(np.reshape(planes, (3, 32, 32)).transpose(1, 2, 0)), np.array(label, np.int64)

    def __len__(self) -> int:
        return len(self.data)


class Cifar100(Cifar10):
    """As `Cifar10`, with a hundred classes."""

    URL = "https://dataset.bj.bcebos.com/cifar/cifar-100-python.tar.gz"
    MD5 = "eb9058c3a382ffc7106e4002c42a8d85"
    _BATCH_NAMES: ClassVar = {"train": "train", "test": "test"}


def _batches(source: str, wanted: re.Pattern[str]) -> Iterator[tuple[str, list[tuple[Array, int]]]]:
    if Path(source).is_dir():
        for path in map(Path, files_under(source)):
            if wanted.fullmatch(path.name):
                yield str(path), _samples(path.read_bytes())
        return
    with tarfile.open(source) as archive:
        for member in archive:
            if wanted.fullmatch(PurePosixPath(member.name).name) and (stream := archive.extractfile(member)):
                yield member.name, _samples(stream.read())


def _samples(pickled: bytes) -> list[tuple[Array, int]]:
    batch = read_pickle(BoundedReader(io.BytesIO(pickled)))
    fields = {key.decode() if isinstance(key, bytes) else key: value for key, value in batch.items()}
    labels = fields["fine_labels" if "fine_labels" in fields else "labels"]
    return list(zip(np.reshape(fields["data"], (len(labels), 3 * 32 * 32)), labels))
