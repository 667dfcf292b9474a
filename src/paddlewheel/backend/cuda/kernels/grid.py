"""Kernels with one thread for each point of a grid, and which operations they take."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.backend.common.buffers import BufferView
from paddlewheel.backend.common.builder import is_float
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.tiling import ceil_div
from paddlewheel.backend.cuda.builder import THREADS, Element, Kernel
from paddlewheel.backend.cuda.kernels.operand import INDEX_32_LIMIT, Operand
from paddlewheel.ir.graph import Operation


def thread_per_point(function: Callable[..., None]) -> Callable[..., None]:
    """Make a template of `function(kernel, point, *arguments)`, which must not wait at a barrier."""

    def template(kernel: Kernel, shape: Sequence[Element], fits_32_bits: bool, *arguments: Any) -> None:
        position = kernel.block * THREADS + kernel.thread
        with kernel.when(position < math.prod(shape)):
            function(kernel, kernel.unravel(position, shape, fits_32_bits), *arguments)

    template.__name__ = function.__name__
    return template


def grid_launch(
    template: Callable[..., None], shape: Sequence[int], arguments: Sequence[Any], *results: BufferView
) -> Launch:
    """The template gets `arguments` and then `results`, with each tensor as an `Operand`."""
    count = math.prod(shape)
    given = (Operand.of(x) if isinstance(x, BufferView) else x for x in (*arguments, *results))
    return Launch(
        template,
        ceil_div(count, THREADS),
        (tuple(shape), count < INDEX_32_LIMIT, *given),
        [result.buffer for result in results],
    )


def is_computable(operation: Operation) -> bool:
    """Whether kernels do arithmetic in the dtype of each operand."""
    return all(is_float(x.type.dtype) or not x.type.dtype.is_inexact for x in operation.operands)


def has_one_float_dtype(operation: Operation) -> bool:
    dtypes = {x.type.dtype for x in operation.operands if x.type.dtype.is_inexact}
    return is_computable(operation) and len(dtypes) == 1
