"""The private helpers of `paddle.utils.download` with which PaddleSpeech manages its cache of models."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from paddle.utils.download import is_intact
from paddlewheel.formats.archives import unpack_beside


def _decompress(fname: str) -> str:
    """Unpack a tar or zip archive in its folder, and give the path of the result."""
    return str(unpack_beside(Path(fname), again=True))


def _md5check(fullname: str, md5sum: str | None = None) -> bool:
    return is_intact(Path(fullname), md5sum)


def _is_a_single_file(file_list: Sequence[str]) -> bool:
    """Whether an archive with these members is one file, outside any folder."""
    return len(file_list) == 1 and not {"/", "\\"} & set(file_list[0])


def _is_a_single_dir(file_list: Sequence[str]) -> bool:
    """Whether all these members of an archive are in one folder."""
    return len({PureWindowsPath(name).parts[:1] for name in file_list}) == 1
