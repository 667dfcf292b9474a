"""Unpacking tar and zip archives, which may be damaged or hostile."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from paddlewheel.formats.files import decoding
from paddlewheel.support.errors import InvalidArgument

_SUFFIXES = (".gz", ".bz2", ".xz", ".tgz", ".tar", ".zip")


def is_archive(path: Path) -> bool:
    with decoding(path):
        return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)


def is_hidden(name: str) -> bool:
    """Whether a file or folder is metadata that an operating system or an editor left behind."""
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
        stem = stem[: -len(suffix)] if stem.lower().endswith(suffix) else stem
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
            try:
                _extract_tar(opened, whole)
            except FileExistsError as error:
                raise InvalidArgument(f"a link or file in it has another member's name ({error})") from None
        else:
            opened.extractall(whole, opened.infolist())
        if target.is_dir():
            shutil.copytree(whole / entry, target, copy_function=shutil.copy, dirs_exist_ok=True)
        else:
            (whole / entry).replace(target)


def _extract_tar(archive: tarfile.TarFile, folder: Path) -> None:
    """Extract a tar file so that nothing lands outside `folder`.

    tarfile's own safe extraction needs Python 3.11.4, and Debian 12 has 3.11.2. Symbolic links are made last,
    in folders that exist by then, so nothing is written through one.
    """
    folder.mkdir()
    folder, links = folder.resolve(), {}
    for member in archive:
        path = folder / member.name
        (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
        if member.issym():
            links[path] = member
        elif member.islnk():
            _require_inside(folder / member.linkname, folder, member)
            path.unlink(missing_ok=True)
            path.hardlink_to(folder / member.linkname)
        elif member.isfile() and (content := archive.extractfile(member)):
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(member.mode & 0o755 | 0o600)
        elif not member.isdir():
            raise InvalidArgument(f"its member {member.name!r} is a device or a pipe")
    for path, member in links.items():
        path.symlink_to(member.linkname)
    for path, member in links.items():
        _require_inside(path, folder, member)


def _require_inside(target: Path, folder: Path, link: tarfile.TarInfo) -> None:
    if not target.resolve().is_relative_to(folder):
        raise InvalidArgument(f"its link {link.name!r} leads out of the folder that it is unpacked in")


@contextmanager
def _opened(archive: Path) -> Iterator[tuple[tarfile.TarFile | zipfile.ZipFile, dict[str, int]]]:
    """The open archive and the size of each member, once it is known that no name leads out of a folder."""
    # Tar is tried first, because a tar file whose last member is a zip file also passes as a zip file.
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
            sizes = {member.filename: member.file_size for member in opened.infolist()}
        for name in sizes:
            if (path := PureWindowsPath(name)).anchor or ".." in path.parts:
                raise InvalidArgument(f"its member {name!r} lies outside the folder that it is unpacked in")
        yield opened, sizes
