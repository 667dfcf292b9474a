"""What a tensor is made of: its shape, its kind of dtype, its real and imaginary parts."""

from __future__ import annotations

from paddle._keywords import also_named
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ops.creation import constants
from paddlewheel.ops.math import complex_numbers
from paddlewheel.ops.shape import sizes
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["imag", "is_complex", "is_floating_point", "is_integer", "rank", "real", "shape"]


def shape(input: Tensor) -> Tensor:
    """The shape as an int64 tensor. In a static program, it holds the sizes of the run."""
    return sizes.shape64(input)


@on_operands_device
def rank(input: Tensor) -> Tensor:
    """The number of axes, as a 0-D int32 tensor."""
    return constants.full((), input.ndim, DType.INT32)


def _kind(x: object, caller: str) -> Kind:
    if not isinstance(x, Tensor):
        raise InvalidType(f"`x` must be a Tensor, but got {type(x).__name__}", caller)
    return x.dtype.kind


@also_named(input="x")
def is_complex(x: Tensor) -> bool:
    """Whether the dtype is a complex one."""
    return _kind(x, "is_complex") is Kind.COMPLEX


@also_named(input="x")
def is_floating_point(x: Tensor) -> bool:
    """Whether the dtype is a real float."""
    return _kind(x, "is_floating_point") is Kind.FLOAT


def is_integer(x: Tensor) -> bool:
    """Whether the dtype is an integer one, which bool is not."""
    return _kind(x, "is_integer") is Kind.INTEGER


def real(x: Tensor, name: str | None = None) -> Tensor:
    """The real part."""
    return complex_numbers.real(x)


def imag(x: Tensor, name: str | None = None) -> Tensor:
    """The imaginary part."""
    return complex_numbers.imag(x)
