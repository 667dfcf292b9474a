"""The segmentation task of PASCAL VOC 2012 (Everingham, Van Gool, Williams, Winn and Zisserman)."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from PIL import Image

from paddle.utils._dataset_files import FilePath, given_or_published, unpacked
from paddle.vision.datasets._published import PublishedImages, Transform

VOC_URL = "https://dataset.bj.bcebos.com/voc/VOCtrainval_11-May-2012.tar"
VOC_MD5 = "6cd6e144f989b92b3379bac3b3de84fd"

_SPLITS = {"train": "trainval", "test": "train", "valid": "val"}


class VOC2012(PublishedImages):
    """Photographs, each with a mask of class numbers. `transform` applies to the photograph alone.

    As in Paddle, "train" is all labelled images, of which "test" and "valid" are the two halves.
    `data_file` is the archive, or the folder that it was unpacked in.
    """

    def __init__(
        self,
        data_file: FilePath | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, _SPLITS, transform, backend)
        self.data_file = given_or_published(data_file, VOC_URL, VOC_MD5, "voc2012", download)
        root = unpacked(self.data_file, "voc2012") / "VOCdevkit" / "VOC2012"
        names = (
            (root / "ImageSets" / "Segmentation" / f"{_SPLITS[self.mode]}.txt").read_text("utf-8-sig").split()
        )
        self.data = [root / "JPEGImages" / f"{name}.jpg" for name in names]
        self.labels = [root / "SegmentationClass" / f"{name}.png" for name in names]

    def __getitem__(self, idx: int) -> tuple[Any, Any]:
        with Image.open(self.data[idx]) as photograph:  # not turned upright: the mask fits it as it is stored
            image = self._presented(np.asarray(photograph.convert("RGB")))
        mask = Image.open(io.BytesIO(self.labels[idx].read_bytes()))
        return image, mask if self.backend == "pil" else np.array(mask, self.dtype)

    def __len__(self) -> int:
        return len(self.data)
