"""Unpacking tar and zip archives, which may be damaged or hostile."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from paddlewheel.core.errors import InvalidArgument
from paddlewheel.formats.files import decoding

_SUFFIXES = (".gz", ".bz2", ".xz", ".tgz", ".tar", ".zip")


def is_archive(path: Path) -> bool:
    with decoding(path):
        return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that systems and editors leave among users' own."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found")


def unpack_beside(archive: Path, again: bool) -> Path:
    """Unpack an archive in its folder, unless that has been done and is not wanted `again`.

    Returns its only top-level entry, or else a folder of the archive's name that holds them all.
    """
    with _opened(archive) as (_, sizes):
        tops = {part for name in sizes for part in PureWindowsPath(name).parts[:1] if not is_hidden(part)}
    if not tops:
        return archive
    stem = archive.name
    for suffix in _SUFFIXES:
        stem = stem.removesuffix(suffix)
    top = tops.pop() if len(tops) == 1 else ""
    target = archive.with_name(top or stem)
    if target == archive:
        target = archive.with_name(f"{archive.name}.unpacked")
    if again or not target.exists():
        unpack(archive, target, top)
    return target


def unpack(archive: Path, target: Path, entry: str = "") -> None:
    """Make `target` from the archive, or from one top-level `entry`. It appears only when it is complete.

    A folder that is there already keeps the files that the archive does not have.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        _opened(archive) as (opened, sizes),
        tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as draft,
    ):
        if (needed := sum(sizes.values())) > (free := shutil.disk_usage(draft).free):
            raise InvalidArgument(f"it unpacks to {needed} bytes, but only {free} are free")
        whole = Path(draft, "whole")
        if isinstance(opened, tarfile.TarFile):
            opened.extractall(whole, filter="data")
        else:
            opened.extractall(whole)
        if target.is_dir():
            shutil.copytree(whole / entry, target, copy_function=shutil.copy, dirs_exist_ok=True)
        else:
            (whole / entry).replace(target)


@contextmanager
def _opened(archive: Path) -> Iterator[tuple[tarfile.TarFile | zipfile.ZipFile, dict[str, int]]]:
    """The open archive and the size of each member, once it is known that no name leads out of a folder."""
    # Tar comes first: one that ends with a zip file would pass for that file.
    with (
        decoding(archive),
        tarfile.open(archive) if tarfile.is_tarfile(archive) else zipfile.ZipFile(archive) as opened,
    ):
        if isinstance(opened, tarfile.TarFile):
            sizes = {member.name: member.size for member in opened}
        else:
            for member in opened.infolist():
                with suppress(UnicodeError):  # many tools write UTF-8 without saying so
                    member.filename = member.filename.encode("cp437").decode()
                    opened.NameToInfo[member.filename] = member
            sizes = {member.filename: member.file_size for member in opened.infolist()}
        for name in sizes:
            if (path := PureWindowsPath(name)).anchor or ".." in path.parts:
                raise InvalidArgument(f"its member {name!r} lies outside the folder that it is unpacked in")
        yield opened, sizes
