"""Fetching published files, once."""

from __future__ import annotations

import hashlib
import os
import urllib.request
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from tqdm import tqdm

from paddlewheel.core.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.formats.files import replacing

__all__ = ["get_weights_path_from_url"]

WEIGHTS_HOME = os.path.expanduser("~/.cache/paddle/hapi/weights")
"""Paddle's own folder, so that what it has fetched is not fetched again."""

_PATIENCE_SECONDS = 60
_CHUNK_BYTES = 1 << 16


def get_weights_path_from_url(url: str, md5sum: str | None = None) -> str:
    """The path of the file in `WEIGHTS_HOME`. It is downloaded unless it is there, with that MD5 sum."""
    address = urlsplit(url)
    name = PurePosixPath(address.path).name
    if address.scheme not in ("http", "https") or name in ("", "..") or "\\" in name:
        raise InvalidArgument(f"{url!r} is not the HTTP or HTTPS address of a file")
    path, md5sum = Path(WEIGHTS_HOME, name), md5sum and md5sum.lower()
    if not path.is_file() or (md5sum and _md5sum_of(path) != md5sum):
        _download(url, path, md5sum)
    return str(path)


def _md5sum_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _download(url: str, path: Path, md5sum: str | None) -> None:
    digest = hashlib.md5(usedforsecurity=False)
    try:
        with (
            urllib.request.urlopen(url, timeout=_PATIENCE_SECONDS) as response,
            replacing(path) as stream,
            tqdm(desc=path.name, total=response.length, unit="B", unit_scale=True, disable=None) as bar,
        ):
            while chunk := response.read(_CHUNK_BYTES):
                stream.write(chunk)
                digest.update(chunk)
                bar.update(len(chunk))
            if response.length:  # `read` is silent about a connection that closes early
                raise OSError(f"the last {response.length} bytes did not arrive")
            if md5sum and digest.hexdigest() != md5sum:
                raise OSError(f"its MD5 sum is {digest.hexdigest()}, but must be {md5sum}")
    except (OSError, HTTPException) as error:
        raise PreconditionNotMet(f"cannot download {url} to {path}: {error}") from error
