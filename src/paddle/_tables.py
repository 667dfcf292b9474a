"""Tables for the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column is aligned to the left, and the others to the right."""
    cells = [list(map(str, row)) for row in (head, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells]
    rule = "-" * len(lines[0])
    return "\n".join([rule, lines[0], rule, *lines[1:], rule])


class Table:
    """A table that is filled row by row."""

    def __init__(self, table_heads: Sequence[str]) -> None:
        self.table_heads = table_heads
        self.data: list[Sequence[object]] = []

    def add_row(self, row_str: Sequence[object]) -> None:
        self.data.append(row_str)

    def print_table(self) -> None:
        print(table(self.table_heads, self.data))
