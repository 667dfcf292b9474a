"""Setting the tensor checker's logs of two runs side by side, in a spreadsheet."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paddle.base.numerics import LARGEST_FLOAT16, Report
from paddle.utils.lazy_import import try_import
from paddlewheel.formats.files import replacing
from paddlewheel.support.errors import InvalidArgument, Unimplemented

_CALLER = "compare_accuracy"
_STATISTICS = ("dtype", "num_nan", "num_inf", "num_zero", "max", "min", "mean")
_HEADER = ("log", "op", "tensor", "numel", "verdict", *(f"{x} {run}" for run in "12" for x in _STATISTICS))
_TOLERANCE = 1e-2
"""Relative to a tensor's largest magnitude. It is a few times the rounding error of bfloat16."""


def compare_accuracy(
    dump_path: str | os.PathLike[str],
    another_dump_path: str | os.PathLike[str],
    output_filename: str | os.PathLike[str],
    loss_scale: float = 1,
    dump_all_tensors: bool = False,
) -> None:
    """Write an Excel file with a row for each tensor in the second run's logs. It needs xlsxwriter.

    The paths are the `output_dir` of a float32 run and of one in mixed precision, whose gradients are
    `loss_scale` times as large.
    """
    if dump_all_tensors:
        raise Unimplemented("as in Paddle, `dump_all_tensors` is not supported", _CALLER)
    rows = [_HEADER, *compared(Path(dump_path), Path(another_dump_path), loss_scale)]
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    workbook = try_import("xlsxwriter").Workbook
    with replacing(Path(output_filename)) as stream, workbook(stream, options) as book:
        sheet = book.add_worksheet()
        if len(rows) > sheet.xls_rowmax:
            raise InvalidArgument(f"{len(rows)} rows do not fit a sheet; log fewer steps or ops", _CALLER)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)


def compared(first: Path, second: Path, loss_scale: float) -> Iterator[tuple[Any, ...]]:
    """The rows of the comparison. The nth result of an op in one log goes with its nth in the other."""
    if not loss_scale > 0:
        raise InvalidArgument(f"`loss_scale` must be positive, but is {loss_scale}", _CALLER)
    names = sorted({x.name for x in first.glob("worker_*")} & {x.name for x in second.glob("worker_*")})
    if not names:
        raise InvalidArgument(f"{first} and {second} have no log of the same name", _CALLER)
    for name in names:
        exact = dict(_reports(first / name))
        for key, mixed in _reports(second / name):
            if mixed.op.endswith("_grad"):
                mixed = mixed._replace(**{x: getattr(mixed, x) / loss_scale for x in ("max", "min", "mean")})
            pair = exact.get(key), mixed
            statistics = (getattr(report, x, None) for report in pair for x in _STATISTICS)
            yield name, mixed.op, mixed.tensor, mixed.numel, _verdict(*pair), *statistics


def _reports(log: Path) -> Iterator[tuple[object, Report]]:
    seen: Counter[tuple[str, str, int]] = Counter()
    with log.open(encoding="utf-8", errors="replace") as lines:
        for report in filter(None, map(Report.parse, lines)):
            seen[kind := (report.op, report.tensor, report.numel)] += 1
            yield (kind, seen[kind]), report


def _verdict(exact: Report | None, mixed: Report) -> str:
    if not mixed.is_finite:
        return (
            "overflows" if exact and exact.is_finite and exact.magnitude > LARGEST_FLOAT16 else "not finite"
        )
    if exact is None:
        return "unpaired"
    errors = (abs(getattr(exact, x) - getattr(mixed, x)) for x in ("max", "min", "mean"))
    return "close" if exact.is_finite and max(errors) <= _TOLERANCE * exact.magnitude else "differs"
