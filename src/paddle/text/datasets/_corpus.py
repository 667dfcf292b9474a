"""What the text datasets share: reading the files of a corpus, and numbering its words."""

from __future__ import annotations

import codecs
import re
import tarfile
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from paddle.utils._dataset_files import files_under
from paddlewheel.formats.archives import is_hidden
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import FailedAssertion

Word = TypeVar("Word")


def one_of(given: str, choices: Collection[str], name: str = "mode") -> str:
    """The choice that `given` spells, in either case."""
    for choice in choices:
        if choice.lower() == given.lower():
            return choice
    raise FailedAssertion(f"`{name}` is {given!r}, but must be one of {list(choices)}")


def require_positive(size: int, name: str) -> None:
    if size <= 0:
        raise FailedAssertion(f"`{name}` is {size}, but must be positive")


def members(source: str, pattern: str) -> Iterator[tuple[str, bytes]]:
    """For each file of an archive or a folder whose path ends in `pattern`: that ending, and its content."""
    ending = re.compile(f"(?:^|/)({pattern})$")

    def wanted(path: str) -> str:
        found = ending.search(path)
        return found[1] if found and not is_hidden(path.rpartition("/")[2]) else ""

    if Path(source).is_dir():
        for path in map(Path, files_under(source)):
            if name := wanted(path.absolute().as_posix()):
                yield name, path.read_bytes()
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as package:
            yield from ((name, package.read(path)) for path in package.namelist() if (name := wanted(path)))
    else:
        with tarfile.open(source) as archive:
            for member in archive:
                if (name := wanted(member.name)) and (stream := archive.extractfile(member)):
                    yield name, stream.read()


def contents(source: str, *names: str) -> list[bytes]:
    """The files whose paths end in these names, from one pass over the archive."""
    found = dict(members(source, "|".join(map(re.escape, names))))
    if missing := [name for name in names if name not in found]:
        raise ValueError(f"it holds no {missing[0]}")
    return [found[name] for name in names]


def without_mark(content: bytes) -> bytes:
    """Editors on Windows start a file with a byte order mark."""
    return content.removeprefix(codecs.BOM_UTF8)


def lines_of(content: bytes, encoding: str = "utf-8") -> list[str]:
    return [line.decode(encoding).strip() for line in without_mark(content).splitlines()]


def numbered(words: Iterable[Word]) -> dict[Word, int]:
    return {word: number for number, word in enumerate(words)}


def id_arrays(fields: Iterable[int | Sequence[int]]) -> tuple[Array, ...]:
    return tuple(np.array(field, np.int64) for field in fields)
