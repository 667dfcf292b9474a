"""Changing the dtype of a layer's tensors."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeAlias

from paddle._arguments import DTypeLike
from paddle.device import as_place, names_device
from paddle.nn.layer.tree import LayerTree
from paddlewheel.core.autodiff import edge_of, gradient_of, is_leaf
from paddlewheel.core.context import context
from paddlewheel.core.dtypes import DType, Kind, as_dtype
from paddlewheel.core.errors import InvalidType, PreconditionNotMet
from paddlewheel.core.tensor import Tensor, is_symbolic
from paddlewheel.core.views import transform
from paddlewheel.ops.elementwise import cast

LayerTypes: TypeAlias = type | Sequence[type] | None


class LayerConversion(LayerTree):
    """The part of `Layer` that converts it. Tensors keep their identity, so optimizers stay valid."""

    _dtype: Any

    def to(
        self,
        device: Any = None,
        dtype: DTypeLike | None = None,
        blocking: bool | None = None,
        non_blocking: bool | None = None,
    ) -> Self:
        """Convert the float parameters and buffers to `dtype`. The only `device` is the CPU."""
        if dtype is None and not names_device(device):
            device, dtype = None, device.dtype if isinstance(device, Tensor) else device
        as_place(device)
        return self if dtype is None else self.astype(dtype)

    def cpu(self) -> Self:
        """This layer, whose tensors are on the CPU."""
        return self.to("cpu")

    def cuda(self, device: int | None = None) -> Self:
        """Fails, as `to` does for any device but the CPU."""
        return self.to(f"gpu:{device or 0}")

    def xpu(self, device: int | None = None) -> Self:
        """Fails, as `to` does for any device but the CPU."""
        return self.to(f"xpu:{device or 0}")

    def astype(self, dtype: DTypeLike | None = None) -> Self:
        """Convert the float parameters and buffers to `dtype`. Indices and masks stay as they are."""
        target = as_dtype(dtype)
        return self._convert(target, {Kind.FLOAT, max(target.kind, Kind.FLOAT)})

    def type(self, dst_type: DTypeLike) -> Self:
        """Convert all parameters and buffers, of whatever dtype."""
        return self._convert(as_dtype(dst_type), set(Kind))

    def double(self) -> Self:
        """Convert floats to float64."""
        return self.astype(DType.FLOAT64)

    def half(self) -> Self:
        """Convert floats to float16."""
        return self.astype(DType.FLOAT16)

    def float(self, excluded_layers: LayerTypes = None) -> Self:
        """Convert floats to float32, except in layers of the excluded classes."""
        return self._convert(DType.FLOAT32, {Kind.FLOAT}, excluded_layers or ())

    def float16(self, excluded_layers: LayerTypes = None) -> Self:
        """Convert floats to float16, except in layers of the excluded classes: by default `BatchNorm`."""
        return self._convert(DType.FLOAT16, {Kind.FLOAT}, _or_batch_norm(excluded_layers))

    def bfloat16(self, excluded_layers: LayerTypes = None) -> Self:
        """As `float16`, for bfloat16."""
        return self._convert(DType.BFLOAT16, {Kind.FLOAT}, _or_batch_norm(excluded_layers))

    def _convert(self, dtype: DType, kinds: set[Kind], excluded: Any = ()) -> Self:
        excluded = tuple(excluded) if isinstance(excluded, Iterable) else (excluded,)
        if not all(isinstance(item, builtins.type) for item in excluded):
            raise InvalidType(f"`excluded_layers` must be classes, but got {excluded}", "Layer.to")
        layers = [layer for layer in self.sublayers(include_self=True) if not isinstance(layer, excluded)]
        tensors = [x for layer in layers for x in (*layer.parameters(False), *layer.buffers(False))]
        changing = [x for x in tensors if x.dtype.kind in kinds and x.dtype is not dtype]
        if any(map(is_symbolic, changing)):
            raise PreconditionNotMet("a static variable keeps the dtype that it was created with", "Layer.to")
        for tensor in changing:
            retype(tensor, dtype)
        for layer in layers:
            layer._dtype = dtype.label
        return self


def _or_batch_norm(excluded: LayerTypes) -> Any:
    from paddle.nn import BatchNorm  # a subclass of what is defined here

    return BatchNorm if excluded is None else excluded


@context.using(recorder=None, grad_enabled=False)
def retype(tensor: Tensor, dtype: DType) -> None:
    """Convert an eager tensor in place, with its gradient and its hooks."""
    grad, former = gradient_of(tensor), edge_of(tensor) if is_leaf(tensor) else None
    transform(cast, tensor, dtype)
    if former and (edge := edge_of(tensor)):
        edge[0].hooks = former[0].hooks
        tensor._grad = None if grad is None else cast(grad, dtype)
