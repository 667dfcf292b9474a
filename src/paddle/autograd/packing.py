"""Storing what a backward pass needs in another form or place."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle._arguments import require_callable
from paddle.autograd.backward_mode import require_eager
from paddlewheel.compiler.packing import heed_packing
from paddlewheel.core.context import context
from paddlewheel.core.saved import Packing
from paddlewheel.core.tensor import Tensor

__all__ = ["saved_tensors_hooks"]


class saved_tensors_hooks:
    """Inside a `with` block, keep `pack_hook(tensor)` in place of each tensor that is saved for a gradient.

    The backward pass gets it back from `unpack_hook`. Of nested blocks, the innermost decides.
    """

    def __init__(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        require_callable("saved_tensors_hooks", pack_hook=pack_hook, unpack_hook=unpack_hook)
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._outer: list[Packing | None] = []

    def __enter__(self) -> None:
        require_eager("saved_tensors_hooks")
        heed_packing()
        self._outer.append(context.packing)
        context.packing = Packing(self.pack_hook, self.unpack_hook)

    def __exit__(self, *exception: object) -> None:
        context.packing = self._outer.pop()
