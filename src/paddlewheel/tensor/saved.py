"""Tensors that Python code keeps for a backward pass, as they are or as a user's hooks store them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.tensor import Tensor, alias, storage_of

FREED = "an earlier backward pass freed what this one needs; give it retain_graph=True"


class SavedTensorHooks(NamedTuple):
    """The pair of functions that `paddle.autograd.saved_tensors_hooks` takes."""

    pack: Callable[[Tensor], Any]
    unpack: Callable[[Any], Tensor]


def modified(tensor: Tensor, version: int, caller: str) -> PreconditionNotMet:
    """The error for a tensor that was saved at `version`, and written since."""
    return PreconditionNotMet(
        f"a tensor of shape {list(tensor.dims)} that the gradient needs has been modified by an inplace "
        f"operation: received tensor_version:{storage_of(tensor).inplace_version} != "
        f"wrapper_version_snapshot:{version}",
        caller,
    )


class SavedTensor:
    """A tensor with its version when saved. Under hooks, it holds only what the pack hook returned."""

    def __init__(self, tensor: Tensor) -> None:
        self._hooks, self._type = context.saved_tensor_hooks, tensor.tensor_type
        self._storage = storage_of(tensor)
        self._version = self._storage.inplace_version
        self._held: Any = tensor
        if self._hooks is not None:
            with context.using(saved_tensor_hooks=None, grad_enabled=False):
                # A private memory order must not reach a hook, which might take a view.
                is_private = not (tensor._data.flags.c_contiguous or self._storage.shared)
                self._held = self._hooks.pack(core_ops.assign(tensor) if is_private else alias(tensor))

    def restore(self, caller: str) -> Tensor:
        """The tensor, checked to be as it was."""
        tensor = self._held
        if self._hooks is not None:
            with context.using(saved_tensor_hooks=None, grad_enabled=False):
                tensor = self._hooks.unpack(tensor)
            if not isinstance(tensor, Tensor) or tensor.tensor_type != self._type:
                found = f"{tensor.dtype.label}{list(tensor.dims)}" if isinstance(tensor, Tensor) else None
                raise InvalidArgument(
                    f"`unpack_hook` must give a Tensor of {self._type.dtype.label}{list(self._type.dims)}, "
                    f"but gave {found or type(tensor).__name__}",
                    caller,
                )
        if tensor._storage is self._storage and self._storage.inplace_version != self._version:
            raise modified(tensor, self._version, caller)
        return tensor
