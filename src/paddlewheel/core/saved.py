"""Tensors that Python code keeps for a backward pass, as they are or packed by a user's hooks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from paddlewheel.core.context import context
from paddlewheel.core.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.core.tensor import OPS, Tensor, alias, storage_of

FREED = "an earlier backward pass freed what this one needs; give it retain_graph=True"


class Packing(NamedTuple):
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
    """Once it is packed, this holds none of the tensor's memory."""

    def __init__(self, tensor: Tensor) -> None:
        self._packing, self._type = context.packing, tensor.tensor_type
        self._storage = storage_of(tensor)
        self._version = self._storage.inplace_version
        self._held: Any = tensor
        if self._packing is not None:
            with context.using(packing=None, grad_enabled=False):
                # A private memory order must not reach a hook, which might take a view.
                is_private = not (tensor._data.flags.c_contiguous or self._storage.shared)
                self._held = self._packing.pack(OPS["assign"](tensor) if is_private else alias(tensor))

    def restore(self, caller: str) -> Tensor:
        """The tensor, checked to be as it was."""
        tensor = self._held
        if self._packing is not None:
            with context.using(packing=None, grad_enabled=False):
                tensor = self._packing.unpack(tensor)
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
