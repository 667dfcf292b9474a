"""The initializers as functions, with PyTorch's names. Each fills a tensor in place and returns it."""

from __future__ import annotations

from paddle.nn import initializer
from paddle.nn.initializer import calculate_gain
from paddle.nn.initializer.initializer import fans
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.creation.triangular import eye
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "calculate_gain",
    "constant_",
    "dirac_",
    "eye_",
    "kaiming_normal_",
    "kaiming_uniform_",
    "normal_",
    "ones_",
    "orthogonal_",
    "trunc_normal_",
    "uniform_",
    "xavier_normal_",
    "xavier_uniform_",
    "zeros_",
]


class _Identity(initializer.Initializer):
    def values(self, shape: Dims, dtype: DType) -> Tensor:
        if len(shape) != 2:
            raise InvalidArgument(f"shape {list(shape)} must have 2 axes", "eye_")
        return eye(shape[0], shape[1], dtype)


def _filled(tensor: Tensor, fill: initializer.Initializer) -> Tensor:
    fill(tensor)
    return tensor


def _calculate_fan_in_and_fan_out(var: Tensor) -> tuple[int, int]:
    return fans(var.dims)


def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill with `val`."""
    return _filled(tensor, initializer.Constant(val))


def zeros_(tensor: Tensor) -> Tensor:
    """Fill with 0."""
    return constant_(tensor, 0.0)


def ones_(tensor: Tensor) -> Tensor:
    """Fill with 1."""
    return constant_(tensor, 1.0)


def eye_(tensor: Tensor) -> Tensor:
    """Fill a matrix with the identity."""
    return _filled(tensor, _Identity())


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Apply `initializer.Dirac`."""
    return _filled(tensor, initializer.Dirac(groups))


def orthogonal_(tensor: Tensor, gain: float = 1) -> Tensor:
    """Apply `initializer.Orthogonal`."""
    return _filled(tensor, initializer.Orthogonal(gain))


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0) -> Tensor:
    """Apply `initializer.Uniform`."""
    return _filled(tensor, initializer.Uniform(a, b))


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor:
    """Apply `initializer.Normal`."""
    return _filled(tensor, initializer.Normal(mean, std))


def trunc_normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0
) -> Tensor:
    """Apply `initializer.TruncatedNormal`."""
    return _filled(tensor, initializer.TruncatedNormal(mean, std, a, b))


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, fan_in: float | None = None, fan_out: float | None = None
) -> Tensor:
    """Apply `initializer.XavierUniform`."""
    return _filled(tensor, initializer.XavierUniform(fan_in, fan_out, gain))


def xavier_normal_(
    tensor: Tensor, gain: float = 1.0, fan_in: float | None = None, fan_out: float | None = None
) -> Tensor:
    """Apply `initializer.XavierNormal`."""
    return _filled(tensor, initializer.XavierNormal(fan_in, fan_out, gain))


def kaiming_uniform_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor:
    """Apply `initializer.KaimingUniform`; `a` is the negative slope."""
    return _filled(tensor, initializer.KaimingUniform(None, a, nonlinearity, mode))


def kaiming_normal_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor:
    """Apply `initializer.KaimingNormal`; `a` is the negative slope."""
    return _filled(tensor, initializer.KaimingNormal(None, a, nonlinearity, mode))
