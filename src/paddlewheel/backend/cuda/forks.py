"""CUDA does not survive a fork, so a child of a process that uses a GPU must keep off it. Needs no CuPy."""

from __future__ import annotations

import os

from paddlewheel.tensor.context import context

is_inherited = False
"""The process was forked from one that uses a GPU, so every call of CUDA's would fail."""


def _after_fork() -> None:
    global is_inherited
    is_inherited, context.device = True, None  # the parent may have been inside a `device_guard`


def watch() -> None:
    """Set `is_inherited` in each child that is forked from here on."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_after_fork)
