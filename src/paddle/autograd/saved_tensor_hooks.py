"""Storing what a backward pass needs in another form or place."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle._arguments import require_callable
from paddle.autograd.backward_mode import require_eager
from paddlewheel.tensor.context import context
from paddlewheel.tensor.saved import SavedTensorHooks
from paddlewheel.tensor.tensor import Tensor

__all__ = ["saved_tensors_hooks"]


class saved_tensors_hooks:
    """Inside a `with` block, keep `pack_hook(tensor)` in place of each tensor that is saved for a gradient.

    The backward pass gets it back from `unpack_hook`. Of nested blocks, the innermost decides.
    """

    def __init__(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        require_callable("saved_tensors_hooks", pack_hook=pack_hook, unpack_hook=unpack_hook)
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._outer: list[SavedTensorHooks | None] = []

    def __enter__(self) -> None:
        require_eager("saved_tensors_hooks")
        self._outer.append(context.saved_tensor_hooks)
        context.saved_tensor_hooks = SavedTensorHooks(self.pack_hook, self.unpack_hook)

    def __exit__(self, *exception: object) -> None:
        context.saved_tensor_hooks = self._outer.pop()
