"""The files of a checkpoint, and the order of changes by which a save replaces them all or none.

A save writes drafts, whose names have a token of its own. Renaming the metadata's draft commits it. Only then
are the data's drafts renamed, so a reader prefers the draft that has its metadata's token, if one is left.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

METADATA, PICKLE, SAFETENSORS = ".metadata", ".distcp", ".safetensors"


def latest_id(folder: Path) -> int | None:
    stems = (path.stem for path in folder.glob(f"*{METADATA}"))
    return max((int(stem) for stem in stems if stem.isdecimal()), default=None)


def metadata_name(unique_id: int) -> str:
    return f"{unique_id}{METADATA}"


def draft_of(path: Path, token: str) -> Path:
    return path.with_name(f".{path.name}.{token}.draft")


def commit(folder: Path, unique_id: int, token: str, data_names: Collection[str]) -> None:
    """Make a save whose drafts are complete the checkpoint. Of the ranks that share a folder, one does it."""
    metadata = folder / metadata_name(unique_id)
    try:
        os.replace(draft_of(metadata, token), metadata)
    except FileNotFoundError:
        return
    for name in data_names:
        with suppress(FileNotFoundError):  # it is on the disk of another machine
            os.replace(draft_of(folder / name, token), folder / name)
    own = rf"\d+_{unique_id}({PICKLE}|{SAFETENSORS})"
    outdated = re.compile(rf"{own}|\.({own}|{metadata.name})\.\w+\.draft(\.part)?")
    for path in folder.iterdir():
        if outdated.fullmatch(path.name) and path.name not in data_names:
            path.unlink(missing_ok=True)
