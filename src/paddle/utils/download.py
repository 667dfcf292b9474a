"""Fetching published files, once."""

from __future__ import annotations

import hashlib
import os
import urllib.request
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from tqdm import tqdm

from paddlewheel.formats.archives import is_archive, unpack_beside
from paddlewheel.formats.files import replacing
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet

__all__ = ["get_weights_path_from_url"]

WEIGHTS_HOME = os.path.expanduser("~/.cache/paddle/hapi/weights")
DATA_HOME = os.path.expanduser("~/.cache/paddle/dataset")
"""Paddle's own folders, so that what it has fetched is not fetched again."""

_PATIENCE_SECONDS = 60
_CHUNK_BYTES = 1 << 16


def get_weights_path_from_url(url: str, md5sum: str | None = None) -> str:
    """The path of the file in `WEIGHTS_HOME`. It is downloaded unless it is there, with that MD5 sum."""
    return get_path_from_url(url, WEIGHTS_HOME, md5sum, decompress=False)


def get_path_from_url(
    url: str,
    root_dir: str | os.PathLike[str],
    md5sum: str | None = None,
    check_exist: bool = True,
    decompress: bool = True,
    method: str = "get",
) -> str:
    """The path of the file in `root_dir`, or with `decompress` of what a tar or zip archive unpacks to there.

    With `check_exist`, a file that is there with that MD5 sum is kept. Either `method` downloads alike.
    """
    require_choice(method, ("get", "wget"), "method")
    path = local_path(url, root_dir)
    is_new = not (check_exist and is_intact(path, md5sum))
    if is_new:
        _download(url, path, md5sum and md5sum.lower())
    return str(unpack_beside(path, again=is_new) if decompress and is_archive(path) else path)


def _get_unique_endpoints(trainer_endpoints: Iterable[str]) -> set[str]:
    """The first "host:port" of each host: the rank that downloads for its machine."""
    descending = sorted(trainer_endpoints, reverse=True)
    return set({endpoint.partition(":")[0]: endpoint for endpoint in descending}.values())


def is_url(path: str) -> bool:
    """Whether `path` is an HTTP or HTTPS address."""
    return path.startswith(("http://", "https://"))


def local_path(url: str, root_dir: str | os.PathLike[str]) -> Path:
    """Where the file at `url` is kept."""
    address = urlsplit(url)
    name = PurePosixPath(address.path).name
    if address.scheme not in ("http", "https") or name in ("", "..") or "\\" in name:
        raise InvalidArgument(f"{url!r} is not the HTTP or HTTPS address of a file")
    return Path(root_dir, name).expanduser()


def is_intact(path: Path, md5sum: str | None) -> bool:
    """Whether the file is there, with that MD5 sum if one is given."""
    return path.is_file() and (not md5sum or md5file(path) == md5sum.lower())


def md5file(fname: str | os.PathLike[str]) -> str:
    """The file's MD5 sum, in hexadecimal."""
    with open(fname, "rb") as stream:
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
