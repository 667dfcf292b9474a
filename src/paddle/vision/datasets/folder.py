"""Datasets of the files in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from PIL import Image

from paddle.io import Dataset
from paddle.utils._dataset_files import FilePath, files_under, visible_entries
from paddle.vision.datasets._published import Transform
from paddle.vision.image import get_image_backend, read_rgb
from paddlewheel.core.errors import NotFound

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


def default_loader(path: str) -> Any:
    """Any image as upright 8-bit RGB: an array if the image backend is "cv2", and otherwise a PIL image."""
    pixels = read_rgb(path)
    return pixels.copy() if get_image_backend() == "cv2" else Image.fromarray(pixels)


class _Folder(Dataset[Any]):
    samples: list[Any]

    def __init__(
        self,
        root: FilePath,
        loader: Callable[[str], Any] | None = None,
        extensions: Sequence[str] | None = None,
        transform: Transform | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
    ) -> None:
        self.root, self.transform = os.path.expanduser(root), transform
        self.loader = default_loader if loader is None else loader
        if extensions is None and is_valid_file is None:
            extensions = IMG_EXTENSIONS
        self.extensions = (extensions,) if isinstance(extensions, str) else extensions
        endings = tuple(ending.lower() for ending in (("",) if self.extensions is None else self.extensions))

        def wanted_under(folder: str) -> list[str]:
            paths = [path for path in files_under(folder) if path.lower().endswith(endings)]
            return paths if is_valid_file is None else list(filter(is_valid_file, paths))

        self._index(wanted_under)
        if not self.samples:
            rule = "pass `is_valid_file`" if is_valid_file else f"end in {', '.join(endings)}"
            raise NotFound(f"found 0 files in {self.root} that {rule}", type(self).__name__)

    def _index(self, wanted_under: Callable[[str], list[str]]) -> None:
        self.samples = wanted_under(self.root)

    def _load(self, path: str) -> Any:
        try:
            sample = self.loader(path)
        except Exception as error:
            error.add_note(f"while reading {path}")
            raise
        return sample if self.transform is None else self.transform(sample)

    def __len__(self) -> int:
        return len(self.samples)


class ImageFolder(_Folder):
    """The images at any depth under `root`. A sample is a list of one image.

    A file counts if it is not hidden, has one of the `extensions` in any case, and passes `is_valid_file`.
    """

    def __getitem__(self, index: int) -> list[Any]:
        return [self._load(self.samples[index])]


class DatasetFolder(_Folder):
    """Pairs of an image and its class. The classes are the visible folders in `root`, numbered by name.

    Files are chosen as in `ImageFolder`.
    """

    def _index(self, wanted_under: Callable[[str], list[str]]) -> None:
        self.classes = [entry.name for entry in visible_entries(self.root) if entry.is_dir()]
        self.class_to_idx = {name: label for label, name in enumerate(self.classes)}
        self.samples = [
            (path, label)
            for name, label in self.class_to_idx.items()
            for path in wanted_under(os.path.join(self.root, name))
        ]
        self.targets = [label for _, label in self.samples]

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        return self._load(path), label
