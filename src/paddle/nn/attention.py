"""Choosing among attention's kernels. Here the compiler makes the one kernel, so a choice is only a hint."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from paddle._arguments import as_list
from paddlewheel.support.errors import InvalidArgument, InvalidType

__all__ = ["SDPBackend", "sdpa_kernel"]


class SDPBackend(enum.IntEnum):
    """Paddle's kernels for `scaled_dot_product_attention`."""

    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2


@contextmanager
def sdpa_kernel(backends: SDPBackend | Sequence[SDPBackend], set_priority: bool = False) -> Iterator[None]:
    """A hint about which kernels attention may use inside a `with` block."""
    if not as_list(backends):
        raise InvalidArgument("needs at least one backend", "sdpa_kernel")
    if not all(isinstance(backend, SDPBackend) for backend in as_list(backends)):
        raise InvalidType(f"needs an SDPBackend or a list of them, but got {backends!r}", "sdpa_kernel")
    yield
