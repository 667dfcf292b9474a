"""The op under `paddle.vision.transforms`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddlewheel.tensor.dispatch import composite


@composite(internal=True, inline=True)
def image_transform(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """`function(*arguments)` as one dispatch, so that its random draws, indices and arithmetic fuse.

    The function is part of the signature: it must be the same object at every call, and read nothing else.
    """
    return function(*arguments)
