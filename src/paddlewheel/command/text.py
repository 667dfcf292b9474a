"""Text for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paddlewheel.ir.graph import TensorType


def printable(text: str) -> str:
    """`text` with line breaks and control codes escaped, since it may come from an untrusted file."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def type_text(type: TensorType) -> str:
    return f"{type.dtype.label}{list(type.dims)}"


def print_rows(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Print a table in aligned columns."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for row in cells:
        print(indent + "  ".join(map(str.ljust, row, widths)).rstrip())
