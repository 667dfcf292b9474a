"""Changing the dtype or the device of a layer's tensors."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeAlias

from paddle._arguments import DTypeLike
from paddle.device import gpu_number, names_device, resolve_device
from paddle.nn.layer.tree import LayerTree
from paddlewheel.ir.dtypes import DType, Kind, as_dtype
from paddlewheel.ops.casting import cast
from paddlewheel.support.errors import InvalidType, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import transform
from paddlewheel.tensor.row_sparse import as_dense
from paddlewheel.tensor.sparse import SparseTensor, elements_of
from paddlewheel.tensor.tape import edge_of, gradient_of, is_leaf, to_device
from paddlewheel.tensor.tensor import Tensor, device_of, is_symbolic

LayerTypes: TypeAlias = type | Sequence[type] | None


class LayerConversion(LayerTree):
    """The part of `Layer` that converts it. Tensors keep their identity, so optimizers stay valid."""

    _dtype: Any
    _is_excluded_by_default = False
    """Whether `float16` and `bfloat16` leave this class alone when they get no `excluded_layers`."""

    def to(
        self,
        device: Any = None,
        dtype: DTypeLike | None = None,
        blocking: bool | None = None,
        non_blocking: bool | None = None,
    ) -> Self:
        """Move the parameters and buffers to `device`, and convert them all to `dtype`."""
        if dtype is None and not names_device(device):
            device, dtype = (device.place, device.dtype) if isinstance(device, Tensor) else (None, device)
        if device is not None:
            target = resolve_device(device)
            for buffer in self.buffers():
                if isinstance(buffer, SparseTensor):  # not in place, since other tensors may share a pattern
                    buffer._pattern = tuple(to_device(part, target) for part in buffer._pattern)
            for tensor in _tensors_of(self.sublayers(include_self=True)):
                if not is_symbolic(tensor) and device_of(tensor) != target:
                    convert_in_place(tensor, to_device, target)
        return self if dtype is None else self.type(dtype)

    def cpu(self) -> Self:
        """Move this layer's tensors to the CPU."""
        return self.to("cpu")

    def cuda(self, device: int | None = None) -> Self:
        """Move this layer's tensors to a GPU."""
        return self.to(f"gpu:{gpu_number(device)}")

    def xpu(self, device: int | None = None) -> Self:
        """Fails, since there is no such device."""
        return self.to(f"xpu:{device or 0}")

    def astype(self, dtype: DTypeLike | None = None) -> Self:
        """Convert the float parameters and buffers to `dtype`. Indices and masks stay as they are."""
        target = as_dtype(dtype)
        return self._convert_kinds(target, {Kind.FLOAT, max(target.kind, Kind.FLOAT)})

    def type(self, dst_type: DTypeLike) -> Self:
        """Convert all parameters and buffers, of whatever dtype."""
        return self._convert_kinds(as_dtype(dst_type), set(Kind))

    def double(self) -> Self:
        """Convert all parameters and buffers to float64."""
        return self.type(DType.FLOAT64)

    def half(self) -> Self:
        """Convert all parameters and buffers to float16."""
        return self.type(DType.FLOAT16)

    def float(self, excluded_layers: LayerTypes = None) -> Self:
        """Convert floats to float32, except in layers of the excluded classes."""
        return self._convert_kinds(DType.FLOAT32, {Kind.FLOAT}, excluded_layers or ())

    def float16(self, excluded_layers: LayerTypes = None) -> Self:
        """Convert floats to float16, except in layers of the excluded classes: by default `BatchNorm`."""
        return self._convert_kinds(DType.FLOAT16, {Kind.FLOAT}, excluded_layers)

    def bfloat16(self, excluded_layers: LayerTypes = None) -> Self:
        """As `float16`, for bfloat16."""
        return self._convert_kinds(DType.BFLOAT16, {Kind.FLOAT}, excluded_layers)

    def _convert_kinds(self, dtype: DType, kinds: set[Kind], excluded: Any = ()) -> Self:
        layers = self.sublayers(include_self=True)
        if excluded is None:
            layers, excluded = [layer for layer in layers if not layer._is_excluded_by_default], ()
        excluded = tuple(excluded) if isinstance(excluded, Iterable) else (excluded,)
        if not all(isinstance(item, builtins.type) for item in excluded):
            raise InvalidType(f"`excluded_layers` must be classes, but got {excluded}", "Layer.to")
        layers = [layer for layer in layers if not isinstance(layer, excluded)]
        changing = [x for x in _tensors_of(layers) if x.dtype.kind in kinds and x.dtype is not dtype]
        if any(map(is_symbolic, changing)):
            raise PreconditionNotMet("a static variable keeps the dtype that it was created with", "Layer.to")
        for tensor in changing:
            retype(tensor, dtype)
        for layer in layers:
            layer._dtype = dtype.label
        return self


def _tensors_of(layers: Iterable[LayerTree]) -> list[Tensor]:
    """From the tables, because subclasses redefine `parameters` to give only what they train."""
    members = (x for layer in layers for x in (*layer._parameters.values(), *layer._buffers.values()))
    return list({id(x): elements_of(x) for x in members if x is not None}.values())


def retype(tensor: Tensor, dtype: DType) -> None:
    convert_in_place(tensor, cast, dtype)


@context.using(recorder=None, grad_enabled=False)
def convert_in_place(tensor: Tensor, convert: Callable[..., Tensor], target: object) -> None:
    """Convert an eager tensor in place, with its gradient and its hooks."""
    grad, former = gradient_of(tensor), edge_of(tensor) if is_leaf(tensor) else None
    transform(convert, tensor, target)
    if former and (edge := edge_of(tensor)):
        edge[0].hooks = former[0].hooks
        tensor._grad = None if grad is None else convert(as_dense(grad), target)
