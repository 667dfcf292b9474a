"""A convolution, or one of its gradients, as a graph of one operation."""

from __future__ import annotations

import enum
from functools import lru_cache
from typing import NamedTuple

from paddlewheel.backend.common.product_views import channels_last_order
from paddlewheel.backend.cuda.cudnn.descriptors import (
    CONVOLUTION_MODE,
    DOUBLE,
    DTYPE,
    DTYPES,
    FLOAT,
    INT64,
    Attribute,
    Descriptor,
    Kind,
)
from paddlewheel.backend.cuda.cudnn.plans import Note, Plan, tensor
from paddlewheel.backend.cuda.tf32 import Allowed
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.layout import Layout

_SUM_DTYPE, _MODE = Attribute(100, DTYPE), Attribute(101, CONVOLUTION_MODE)
_DILATION, _STRIDE, _AFTER, _BEFORE, _RANK = (Attribute(number, INT64) for number in range(102, 107))
_CROSS_CORRELATION = 1

_INEXACT = frozenset(Note) - {Note.TENSOR_CORES}
"""FFTs and Winograd's method spread the error of a large element, or a NaN, over a whole tile."""


class Direction(enum.Enum):
    """The kind of operation, and the first of its attributes: alpha, beta, the window, the tensors."""

    FORWARD = Kind.FORWARD_OPERATION, 700
    DATA_GRADIENT = Kind.DATA_GRADIENT_OPERATION, 706
    FILTER_GRADIENT = Kind.FILTER_GRADIENT_OPERATION, 712

    @property
    def positions(self) -> tuple[int, int, int]:
        """Where the filter, the image and the output come in a call, which has what it writes last."""
        return {"FORWARD": (1, 0, 2), "DATA_GRADIENT": (1, 2, 0), "FILTER_GRADIENT": (2, 0, 1)}[self.name]


class Convolution(NamedTuple):
    """Its tensors are dense in `memory_order`, and the padding is the same on both sides."""

    direction: Direction
    shapes: tuple[tuple[int, ...], ...]
    """In the order of a call's addresses."""
    stride: tuple[int, ...]
    dilation: tuple[int, ...]
    padding: tuple[int, ...]
    dtype: DType


def memory_order(rank: int, dtype: DType) -> tuple[int, ...]:
    """Tensor cores want channels last, and cuDNN's float64 kernels want them first."""
    return tuple(range(rank)) if dtype is DType.FLOAT64 else channels_last_order(rank)


@lru_cache(maxsize=4096)
def cudnn_convolution(problem: Convolution, tf32: Allowed) -> Plan:
    direction, shapes, stride, dilation, padding, dtype = problem
    (kind, first), is_double = direction.value, dtype is DType.FLOAT64
    geometry = {_RANK: len(stride), _STRIDE: stride, _DILATION: dilation, _BEFORE: padding, _AFTER: padding}
    arithmetic = {_SUM_DTYPE: DTYPES[dtype if is_double else DType.FLOAT32], _MODE: _CROSS_CORRELATION}
    window = Descriptor(Kind.CONVOLUTION, (arithmetic | geometry).items()).finalized()
    order = memory_order(len(stride) + 2, dtype)
    tensors = [
        tensor(n, shapes[n], Layout.dense(shapes[n], 1, order).strides, dtype) for n in direction.positions
    ]
    scales = [(Attribute(first + n, DOUBLE if is_double else FLOAT), x) for n, x in enumerate((1, 0))]
    operands = [(Attribute(number), each) for number, each in enumerate((window, *tensors), first + 2)]
    operation = Descriptor(kind, [*scales, *operands]).finalized()
    return Plan(
        [operation], frozenset(Note) if dtype is DType.FLOAT32 and not tf32.cudnn else _INEXACT, problem
    )
