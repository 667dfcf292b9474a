"""Datasets of the files in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PIL import Image

from paddle.framework import get_default_dtype
from paddle.io import Dataset
from paddle.utils._dataset_files import FilePath, files_under
from paddle.vision.datasets._published import Transform
from paddle.vision.image import get_image_backend, read_rgb
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import NotFound

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")
Filter = Callable[[str], bool]


def pil_loader(path: str) -> Image.Image:
    """Any image as 8-bit RGB, as it is stored."""
    return Image.fromarray(read_rgb(path, upright=False))


def cv2_loader(path: str) -> Array:
    """Any image as an array of 8-bit RGB, turned upright by its EXIF data."""
    return read_rgb(path).copy()


def default_loader(path: str) -> Any:
    """`cv2_loader` if the image backend is "cv2", and otherwise `pil_loader`."""
    return cv2_loader(path) if get_image_backend() == "cv2" else pil_loader(path)


def has_valid_extension(filename: str, extensions: Sequence[str]) -> bool:
    """Whether the name ends in one of `extensions`, in any letter case."""
    return filename.lower().endswith(tuple(ending.lower() for ending in extensions))


def _wanted_under(folder: str, extensions: Sequence[str] | None, is_valid_file: Filter | None) -> list[str]:
    # macOS keeps the attributes of `a.jpg` in `._a.jpg`, which is no image.
    paths = files_under(folder, lambda name: name.startswith("._"))
    paths = paths if extensions is None else [path for path in paths if has_valid_extension(path, extensions)]
    return paths if is_valid_file is None else list(filter(is_valid_file, paths))


def make_dataset(
    dir: FilePath,
    class_to_idx: Mapping[str, int],
    extensions: Sequence[str] | None,
    is_valid_file: Filter | None = None,
) -> list[tuple[str, int]]:
    """The path and the label of each wanted file in the folders that `class_to_idx` names."""
    folders = {name: os.path.join(os.path.expanduser(dir), name) for name in sorted(class_to_idx)}
    return [
        (path, class_to_idx[name])
        for name, folder in folders.items()
        if os.path.isdir(folder)
        for path in _wanted_under(folder, extensions, is_valid_file)
    ]


class _Folder(Dataset[Any]):
    samples: list[Any]

    def __init__(
        self,
        root: FilePath,
        loader: Callable[[str], Any] | None = None,
        extensions: Sequence[str] | None = None,
        transform: Transform | None = None,
        is_valid_file: Filter | None = None,
    ) -> None:
        self.root, self.transform = os.path.expanduser(root), transform
        self.loader = default_loader if loader is None else loader
        if extensions is None and is_valid_file is None:
            extensions = IMG_EXTENSIONS
        self.extensions = (extensions,) if isinstance(extensions, str) else extensions
        self.dtype = get_default_dtype()
        self._index(is_valid_file)
        if not self.samples:
            rule = "pass `is_valid_file`" if is_valid_file else f"end in {', '.join(self.extensions or ())}"
            raise NotFound(f"found 0 files in {self.root} that {rule}", type(self).__name__)

    def _index(self, is_valid_file: Filter | None) -> None:
        self.samples = _wanted_under(self.root, self.extensions, is_valid_file)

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

    A file counts if it has one of the `extensions` in any case, and passes `is_valid_file`.
    """

    def __getitem__(self, index: int) -> list[Any]:
        return [self._load(self.samples[index])]


class DatasetFolder(_Folder):
    """Pairs of an image and its class. The classes are the folders in `root`, numbered by name.

    As in Paddle, a hidden folder is a class too. Files are chosen as in `ImageFolder`.
    """

    def _find_classes(self, dir: str) -> tuple[list[str], dict[str, int]]:
        with os.scandir(dir) as entries:
            classes = sorted(entry.name for entry in entries if entry.is_dir())
        return classes, {name: label for label, name in enumerate(classes)}

    def _index(self, is_valid_file: Filter | None) -> None:
        self.classes, self.class_to_idx = self._find_classes(self.root)
        self.samples = make_dataset(self.root, self.class_to_idx, self.extensions, is_valid_file)
        self.targets = [label for _, label in self.samples]

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        return self._load(path), label
