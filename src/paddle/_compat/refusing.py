"""Makers of names that refuse when they are used, for work that paddlewheel does not do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from paddlewheel.support.errors import Unimplemented

NO_SERVERS = "it is part of training with parameter servers; use paddle.io.DataLoader and DataParallel"


def refusal(name: str, reason: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        """Not available: raises NotImplementedError."""
        raise Unimplemented(reason, name)

    refuse.__name__ = refuse.__qualname__ = name
    return refuse


def refusing_class(name: str, reason: str) -> type:
    """For a name that toolkits subclass as they are imported."""
    return type(name, (), {"__new__": refusal(name, reason), "__doc__": "Not available."})
