"""Marking the part of a Program that may compute in a narrow dtype."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from paddle.base.mode import default_main_program, is_building_program


@contextmanager
def fp16_guard() -> Iterator[None]:
    """A `with` block. An optimizer that is decorated with `use_fp16_guard` narrows only the ops in these."""
    if not is_building_program():
        yield
        return
    program = default_main_program().recorder
    start = len(program.operations)
    yield
    program.narrowable.update(
        value for operation in program.operations[start:] for value in operation.results
    )
