"""Models that a folder offers in its `hubconf.py`, and weights from an address."""

from __future__ import annotations

import builtins
import hashlib
import importlib.util
import io
import os
import re
import runpy
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import paddle
from paddle.utils.download import get_path_from_url, local_path
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import (
    InvalidArgument,
    InvalidType,
    NotFound,
    PreconditionNotMet,
    Unimplemented,
)

__all__ = ["help", "list", "load", "load_state_dict_from_url"]

HUB_DIR = os.path.expanduser("~/.cache/paddle/hub")

Folder = str | os.PathLike[str]


def list(repo_dir: Folder, source: str = "github", force_reload: bool = False) -> builtins.list[str]:
    """The names of the entry points. `source` must be "local"; the file is always run anew."""
    with _entry_points(repo_dir, source) as entries:
        return sorted(entries)


def help(repo_dir: Folder, model: str, source: str = "github", force_reload: bool = False) -> str | None:
    """The docstring of an entry point."""
    with _entry_points(repo_dir, source) as entries:
        return _chosen(entries, model).__doc__


def load(
    repo_dir: Folder, model: str, source: str = "github", force_reload: bool = False, **kwargs: Any
) -> Any:
    """What an entry point returns for `kwargs`."""
    with _entry_points(repo_dir, source) as entries:
        return _chosen(entries, model)(**kwargs)


def load_state_dict_from_url(
    url: str,
    model_dir: Folder | None = None,
    check_hash: bool = False,
    file_name: str | None = None,
    map_location: str | None = None,
) -> Any:
    """Load a checkpoint, or a zip archive of one, which is downloaded unless `model_dir` has it.

    With `check_hash`, the file's name ends in the first digits of its SHA-256 sum: `net-0a1b2c3d.pdparams`.
    A `map_location` of "numpy" or "np" gives arrays.
    """
    require_choice(map_location, (None, "cpu", "numpy", "np"), "map_location")
    digits = re.search(r"-([0-9a-f]{8,})\.[^/]*$", (file_name or url).lower())
    if check_hash and not digits:
        raise InvalidArgument(f"the name in {file_name or url!r} holds no hash to check", "hub")
    path = _fetched(url, Path(model_dir or Path(HUB_DIR, "checkpoints")).expanduser(), file_name)
    if check_hash and digits:
        with path.open("rb") as stream:
            if not (found := hashlib.file_digest(stream, "sha256").hexdigest()).startswith(digits[1]):
                raise PreconditionNotMet(
                    f"the SHA-256 sum of {path} is {found}; delete it to try again", "hub"
                )
    return paddle.load(_unzipped(path), return_numpy=map_location in ("numpy", "np"))


def _fetched(url: str, folder: Path, name: str | None) -> Path:
    """By way of a folder of its own, so that a file with the name in `url` is neither used nor replaced."""
    path = local_path(url, folder) if name is None else folder / name
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as draft:
            os.replace(get_path_from_url(url, draft, decompress=False), path)
    return path


def _unzipped(path: Path) -> Path | io.BytesIO:
    if not zipfile.is_zipfile(path):
        return path
    with zipfile.ZipFile(path) as archive:
        names = [x.filename for x in archive.infolist() if not x.is_dir() and "__MACOSX" not in x.filename]
        if len(names) != 1:
            raise InvalidArgument(f"{path} must hold one file, but holds {len(names)}", "hub")
        return io.BytesIO(archive.read(names[0]))


@contextmanager
def _entry_points(folder: Folder, source: str) -> Iterator[dict[str, Any]]:
    """The public functions and classes. Meanwhile, they can import from their folder."""
    require_choice(source, ("github", "gitee", "local"), "source")
    if source != "local":
        raise Unimplemented(
            f"cannot fetch from {source}; clone the repository and pass source='local'", "hub"
        )
    path = Path(folder).expanduser().absolute() / "hubconf.py"
    if not path.is_file():
        raise NotFound(f"there is no file {path}", "hub")
    sys.path.insert(0, str(path.parent))
    try:
        names = runpy.run_path(str(path), run_name="hubconf")
        if missing := [x for x in names.get("dependencies", ()) if importlib.util.find_spec(x) is None]:
            raise PreconditionNotMet(f"{path} needs the missing packages {', '.join(missing)}", "hub")
        yield {name: value for name, value in names.items() if callable(value) and not name.startswith("_")}
    finally:
        sys.path.remove(str(path.parent))


def _chosen(entries: dict[str, Any], name: object) -> Any:
    if not isinstance(name, str):
        raise InvalidType(f"`model` must be a str, but got {type(name).__name__}", "hub")
    if name not in entries:
        raise NotFound(f"hubconf.py has no entry point {name!r}, only {sorted(entries)}", "hub")
    return entries[name]
