"""Finding the files of datasets."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from paddle.utils import download
from paddlewheel.formats.archives import is_hidden, unpack
from paddlewheel.support.errors import FailedAssertion

FilePath: TypeAlias = str | os.PathLike[str]


def given_or_published(given: FilePath | None, url: str, md5sum: str, folder: str, may_download: bool) -> str:
    """The user's own file, or else the published one, which is kept in a `folder` of `DATA_HOME`."""
    if given is not None:
        return os.path.expanduser(given)
    path = download.local_path(url, Path(download.DATA_HOME, folder))
    if may_download:
        return download.get_path_from_url(url, path.parent, md5sum, decompress=False)
    if not download.is_intact(path, md5sum):
        raise FailedAssertion(f"no file was given, `download` is off, and {path} is missing or damaged")
    return str(path)


def unpacked(source: str, folder: str) -> Path:
    """A folder as it is, or an archive's contents, which are kept in a `folder` of `DATA_HOME`."""
    path = Path(source).resolve()
    if path.is_dir():
        return path
    version = repr((path, path.stat().st_size, path.stat().st_mtime_ns))
    target = Path(download.DATA_HOME, folder, hashlib.sha256(version.encode()).hexdigest()[:16])
    if not target.is_dir():
        unpack(path, target)
    return target


def files_under(root: FilePath, skips: Callable[[str], bool] = is_hidden) -> list[str]:
    """The files at any depth, by folder and then by name. Links are followed, but not in circles."""
    return sorted(_walk(root, skips, frozenset()), key=os.path.split)


def _walk(folder: FilePath, skips: Callable[[str], bool], ancestors: frozenset[str]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) not in ancestors:
        with os.scandir(folder) as entries:
            kept = [entry for entry in entries if not skips(entry.name)]
        for entry in kept:
            if entry.is_dir():
                yield from _walk(entry.path, skips, ancestors | {real})
            elif entry.is_file():
                yield entry.path
