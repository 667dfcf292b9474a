"""Showing what `to_static` rewrites."""

from __future__ import annotations

import logging
import sys

from paddlewheel.capture.rewrite.source import code_logger, logger
from paddlewheel.support.errors import InvalidType


def set_verbosity(level: int = 0, also_to_stdout: bool = False) -> None:
    """Above level 0, name each function that is rewritten or cannot be, on standard error."""
    _show(logger, level, also_to_stdout, "set_verbosity")


def set_code_level(level: int = 100, also_to_stdout: bool = False) -> None:
    """Above level 0, print the new code of each function that is rewritten, on standard error."""
    _show(code_logger, level, also_to_stdout, "set_code_level")


def _show(log: logging.Logger, level: int | None, also_to_stdout: bool, caller: str) -> None:
    if not isinstance(level, int | None):
        raise InvalidType(f"`level` must be an integer, but got {type(level).__name__}", caller)
    is_on = level is not None and level > 0
    streams = [sys.stderr, sys.stdout] if also_to_stdout else [sys.stderr]
    log.handlers = [logging.StreamHandler(stream) for stream in streams if is_on]
    log.setLevel(logging.DEBUG if is_on else logging.NOTSET)
    log.propagate = not is_on
