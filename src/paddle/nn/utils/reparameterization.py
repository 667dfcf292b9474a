"""Weights that are computed from other parameters whenever they are read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from paddle.base.variables import create_variable, initialising
from paddle.nn.initializer import Constant, Normal
from paddle.nn.layer import Conv1DTranspose, Conv2DTranspose, Conv3DTranspose, Layer, Linear
from paddle.utils import unique_name
from paddlewheel.ir.dims import Dims, product
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.casting import assign
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.vector_norms import vector_norm
from paddlewheel.ops.normalization import spectral
from paddlewheel.ops.rules import with_size
from paddlewheel.ops.shape.manipulation import existing_axis
from paddlewheel.ops.shape.views import move_axis, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = ["remove_weight_norm", "spectral_norm", "weight_norm"]

AnyLayer = TypeVar("AnyLayer", bound=Layer)


def _as_matrix(weight: Tensor, axis: int) -> Tensor:
    rows = move_axis(weight, axis, 0)
    return reshape_to(rows, (rows.dims[0], product(rows.dims[1:])))


@dataclass(frozen=True)
class _WeightNorm:
    name: str
    axis: int | None

    def lengths(self, direction: Tensor) -> Tensor:
        if self.axis is None:
            return vector_norm(direction, 2, (), False)
        return vector_norm(_as_matrix(direction, self.axis), 2, (1,), False)

    @without_autocast
    def __call__(self, layer: Layer) -> Tensor:
        direction, wanted = getattr(layer, f"{self.name}_v"), getattr(layer, f"{self.name}_g")
        lengths = self.lengths(direction)
        factor = wanted / where(lengths == 0, 1, lengths)
        if self.axis is not None:
            factor = reshape_to(factor, with_size((1,) * direction.ndim, self.axis, factor.dims[0]))
        return direction * factor


@dataclass(frozen=True)
class _SpectralNorm:
    name: str
    axis: int
    steps: int
    eps: float

    def _parts(self, layer: Layer) -> list[Tensor]:
        return [getattr(layer, f"{self.name}_{part}") for part in ("orig", "u", "v")]

    @without_autocast
    def refine(self, layer: Layer) -> None:
        weight, u, v = self._parts(layer)
        left, right = spectral.power_iteration(_as_matrix(weight, self.axis), u, v, self.steps, self.eps)
        write(u, left)
        write(v, right)

    def before_call(self, layer: Layer, inputs: Any) -> None:
        if layer.training:
            self.refine(layer)

    @without_autocast
    def __call__(self, layer: Layer) -> Tensor:
        weight, u, v = self._parts(layer)
        # Copies, because the layer may be called again before the backward pass.
        return spectral.over_singular_value(weight, assign(u), assign(v), self.axis)


def _derived(layer: Layer) -> dict[str, Callable[[Layer], Tensor]]:
    return vars(layer).setdefault("_derived", {})


def _parameter_named(layer: Layer, name: str, caller: str) -> Any:
    if layer._parameters.get(name) is None:
        raise InvalidArgument(f"the layer has no parameter {name!r}, or it is normalised already", caller)
    return layer._parameters[name]


@on_operands_device
def _add_parameter(layer: Layer, name: str, like: Any, dims: Dims, value: Callable[[], Tensor]) -> None:
    """Add a parameter with the dtype of `like`. As in Paddle it takes no settings from it, and is trained."""
    parameter = layer.create_parameter(dims, Constant(), like.dtype)
    with initialising(parameter):
        write(parameter, value())
    layer.add_parameter(name, parameter)


def weight_norm(layer: AnyLayer, name: str = "weight", dim: int | None = 0) -> AnyLayer:
    """Replace a parameter by lengths `{name}_g` and directions `{name}_v` (Salimans and Kingma, 2016).

    There is a length for each position on axis `dim`. None, and -1, mean one length for the whole weight.
    """
    weight = _parameter_named(layer, name, "weight_norm")
    norm = _WeightNorm(name, None if dim is None or dim == -1 else existing_axis(weight, dim))
    del layer._parameters[name]
    _add_parameter(layer, f"{name}_v", weight, weight.dims, lambda: weight)
    dims = () if norm.axis is None else (weight.dims[norm.axis],)
    _add_parameter(layer, f"{name}_g", weight, dims, lambda: norm.lengths(weight))
    _derived(layer)[name] = norm
    return layer


def remove_weight_norm(layer: AnyLayer, name: str = "weight") -> AnyLayer:
    """Undo `weight_norm`: the weight is a parameter again, with the value that it has now."""
    norm = _derived(layer).get(name)
    if not isinstance(norm, _WeightNorm):
        raise InvalidArgument(f"the layer has no weight norm on {name!r}", "remove_weight_norm")
    direction = layer._parameters[f"{name}_v"]
    del _derived(layer)[name]
    _add_parameter(layer, name, direction, direction.dims, lambda: norm(layer))
    del layer._parameters[f"{name}_v"], layer._parameters[f"{name}_g"]
    return layer


def spectral_norm(
    layer: AnyLayer,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> AnyLayer:
    """Divide a parameter, from now on `{name}_orig`, by its largest singular value (Miyato et al., 2018).

    Each call in training refines the singular vectors `{name}_u` and `{name}_v`. `dim` is the axis of rows,
    by default that of the layer's outputs.
    """
    weight = _parameter_named(layer, name, "spectral_norm")
    if n_power_iterations < 1:
        raise InvalidArgument(
            f"`n_power_iterations` is {n_power_iterations}, but must be positive", "spectral_norm"
        )
    if dim is None:
        dim = int(isinstance(layer, Linear | Conv1DTranspose | Conv2DTranspose | Conv3DTranspose))
    axis = existing_axis(weight, dim)
    del layer._parameters[name]
    layer.add_parameter(f"{name}_orig", weight)
    sizes = weight.dims[axis], product(with_size(weight.dims, axis, 1))
    for part, size in zip("uv", sizes):
        stem = unique_name.generate(f"{weight.name}_{part}")
        with on_device_of(weight):
            vector = create_variable(stem, TensorType((size,), weight.dtype), Normal())
        layer.register_buffer(f"{name}_{part}", vector)
    norm = _derived(layer)[name] = _SpectralNorm(name, axis, n_power_iterations, eps)
    with initialising(weight):  # random vectors would give a singular value of any size and sign
        norm.refine(layer)
    layer.register_forward_pre_hook(norm.before_call)
    return layer
