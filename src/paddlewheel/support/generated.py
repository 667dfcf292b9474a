"""Functions that the engine writes as Python source, where a loop over their steps would cost too much."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any


def define(header: str, body: Sequence[str], namespace: dict[str, Any]) -> Callable[..., Any]:
    """The function `def header:` with these lines, whose globals are `namespace`.

    The text must hold only names and numbers that the engine made up. Anything else goes in `namespace`.
    """
    namespace["__name__"] = __name__  # so that tracebacks count its frames as the engine's
    exec(_compiled("\n ".join([f"def {header}:", *body])), namespace)
    return namespace.pop(header.partition("(")[0])


@lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    return compile(source, __file__ + " (generated)", "exec")
