"""Counting how often each op runs in each precision."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from paddle.base.numerics import OpWatcher
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import find
from paddlewheel.support import probes
from paddlewheel.tensor.tensor import Tensor

_COLUMNS = {DType.FLOAT16: "FP16", DType.BFLOAT16: "BF16", DType.FLOAT32: "FP32", None: "Other"}


class _Calls(OpWatcher):
    def __init__(self) -> None:
        self.counts: Counter[tuple[str, DType | None]] = Counter()

    def inspect(self, op: str, args: tuple[Any, ...], results: list[Tensor]) -> None:
        if not op.endswith("_grad"):  # a gradient has the precision of its op
            # Results come first, since the operands are those from before `auto_cast` has cast them.
            dtype = next((x.dtype for x in (*results, *find(Tensor, args)) if x.dtype.is_inexact), None)
            self.counts[op, dtype if dtype in _COLUMNS else None] += 1

    def table(self) -> str:
        ops = sorted({op for op, _ in self.counts})
        header = [f"{' Op Name ':-^40}", *(f"{f' {label} Calls ':-^17}" for label in _COLUMNS.values())]
        rows = ([f"  {op:<39}", *(f" {self.counts[op, dtype]:<16}" for dtype in _COLUMNS)] for op in ops)
        lines = [f"<{' op list ':-^120}>", f"<{' | '.join(header)}>", *map(" | ".join, rows)]
        return "\n".join([*lines, f"<{f' op count: {len(ops)} ':-^120}>\n"])


_collecting: list[_Calls] = []


def enable_operator_stats_collection() -> None:
    """Start to count the eager ops of all threads, by their precision."""
    _collecting.append(calls := _Calls())
    probes.add_probe(calls)


def disable_operator_stats_collection() -> None:
    """End the latest count, if there is one, and print it as a table."""
    if _collecting:
        probes.remove_probe(calls := _collecting.pop())
        print(calls.table())


@contextmanager
def collect_operator_stats() -> Iterator[None]:
    """Count the eager ops in a `with` block by their precision, and print the table at its end."""
    enable_operator_stats_collection()
    try:
        yield
    finally:
        disable_operator_stats_collection()
