"""Array kernels on the GPU, for the operations that have no generated kernel.

NumPy's functions pass a CuPy array on to CuPy, so many ops' own kernels serve as they are. An op for which
`has_kernel` is false runs on the CPU, between two copies; docs/gpu.md lists those. `nextafter` is among them
because CuPy flushes subnormal numbers, such as the one next to zero.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import numpy as np

from paddlewheel.backend.cuda import detection, memory, stacks
from paddlewheel.backend.cuda.arrays import DeviceArray, upload
from paddlewheel.backend.cuda.sorting import distinct, run_numbers, top_k_indices
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Operation, find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.control import assertion
from paddlewheel.ops.control.control_flow import if_, while_
from paddlewheel.ops.control.stacks import append, append_record
from paddlewheel.ops.distributed.collectives import starts as collectives
from paddlewheel.ops.indexing.masks import masked_select
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.linalg.determinants import det, slogdet_v2
from paddlewheel.ops.linalg.eigen import eigh, eigvalsh
from paddlewheel.ops.linalg.factorizations import cholesky, qr
from paddlewheel.ops.linalg.lapack import decompose_finite, triangle
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.linalg.singular_values import svd, svdvals
from paddlewheel.ops.linalg.solvers import solve_matrices, triangular_solve
from paddlewheel.ops.loss.classification import checked_probability
from paddlewheel.ops.math import arithmetic, cumulative, logic, special
from paddlewheel.ops.math.complex_numbers import conj
from paddlewheel.ops.math.floating_point import binary_exponent, ldexp
from paddlewheel.ops.math.reduction import accumulator_dtype, reduce_prod, reduce_sum
from paddlewheel.ops.random.truncated_normal import normal_quantile
from paddlewheel.ops.search import searching, sets, sorting
from paddlewheel.ops.shape.repetition import repeated_positions
from paddlewheel.ops.signal.fft import fft_c2c, fft_c2r, fft_r2c
from paddlewheel.ops.statistics.histograms import occurrences
from paddlewheel.ops.vision.non_max_suppression import matrix_nms, multiclass_nms3, nms
from paddlewheel.ops.vision.proposals import generate_proposals, group_by_level, scaled_proposals
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU

ArrayKernel = Callable[..., Any]

_ON_DEVICE_ARRAYS: dict[Op[..., Any], Any] = {
    **{op: op.array_kernel for op in (if_, while_)},
    **{op: op.array_kernel for op in collectives},
    append: stacks.extended,
    append_record: stacks.with_record,
}
"""Kernels that take device arrays as they are, since they only test, copy or send them."""
_MOVERS = (assertion.checked, masked_select)  # their first operand may be of any dtype, as bits
_OWN_KERNELS = frozenset[Op[..., Any]](
    (
        *(arithmetic.abs, arithmetic.gcd, arithmetic.lcm, conj, cumulative.cumsum, cumulative.recurrence),
        *(
            binary_exponent,
            ldexp,
            assertion.checked,
            logic.shift_left,
            logic.shift_right,
            checked_probability,
        ),
        *(
            searching.argmax,
            searching.argmin,
            searching.nonzero,
            searching.searchsorted,
            sets.isin,
            masked_select,
            take,
        ),
        *(matrix_product, det, slogdet_v2, qr, occurrences, group_by_level),
    )
)
"""Ops whose NumPy kernel runs unchanged on CuPy's arrays."""


def _own(op: Op[..., Any], **options: Any) -> ArrayKernel:
    """The op's NumPy kernel, with keyword arguments."""
    assert op.array_kernel is not None
    return partial(op.array_kernel, **options)


def _special(name: str) -> ArrayKernel:
    return lambda *operands: getattr(importlib.import_module("cupyx.scipy.special"), name)(*operands)


def _with_error_check(kernel: ArrayKernel) -> ArrayKernel:
    """Raise when cuSOLVER fails. CuPy does not check for that unless it is asked."""

    def run(*args: Any) -> Any:
        with importlib.import_module("cupyx").errstate(linalg="raise"):
            return kernel(*args)

    return run


def _with_cufft(name: str, x: Any, *args: Any, **options: Any) -> Any:
    if x.dtype.kind == "f" and x.data.ptr % (2 * x.itemsize):  # cuFFT wants it aligned as complex numbers are
        x = x.copy()
    return getattr(importlib.import_module("cupyx.scipy.fft"), name)(x, *args, **options)


def _to_real_with_cufft(name: str, x: Any, sizes: list[int], axes: tuple[int, ...], norm: str) -> Any:
    """Zero the imaginary parts of the DC and Nyquist bins first, or cuFFT's result is undefined."""
    others, last, length = axes[:-1], axes[-1], sizes[-1]
    x = _with_cufft("fftn" if name == "hfftn" else "ifftn", x, None, others, norm) if others else x.copy()
    for mirrored in (0,) if length % 2 else (0, length // 2):
        x.swapaxes(last, -1)[..., mirrored : mirrored + 1].imag.fill(0)
    return _with_cufft(name, x, [length], (last,), norm, overwrite_x=True)


def _stacked(x: Any, y: Any) -> list[Any]:
    batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    return [cupy.broadcast_to(stack, batch + stack.shape[-2:]) for stack in (x, y)]


def _triangular_solve(x: Any, y: Any, upper: bool, transpose: bool, unitriangular: bool) -> Any:
    solve = importlib.import_module("cupyx.scipy.linalg").solve_triangular
    return solve(
        *_stacked(x, y), trans="T" if transpose else "N", lower=not upper, unit_diagonal=unitriangular
    )


def _cholesky(x: Any, upper: bool) -> Any:
    def flipped(matrices: Any) -> Any:
        return matrices.swapaxes(-1, -2).conj() if upper else matrices

    failure = "`x` is not positive definite"
    return decompose_finite(
        lambda x: [flipped(cupy.linalg.cholesky(flipped(x)))], triangle(x, upper), failure
    )[0]


_KERNELS: dict[Op[..., Any], ArrayKernel] = {
    **{op: _special(op.name) for op in (special.digamma, special.erfinv, special.gammaln)},
    **{op: _special(op.name) for op in (special.i0, special.i0e, special.i1, special.i1e)},
    special.hurwitz_zeta: _special("zeta"),
    normal_quantile: _special("ndtri"),
    fft_c2c: _own(fft_c2c, transform=_with_cufft),
    fft_r2c: _own(fft_r2c, transform=_with_cufft),
    fft_c2r: _own(fft_c2r, transform=_to_real_with_cufft),
    **{op: _with_error_check(_own(op)) for op in (eigh, eigvalsh, svd, svdvals)},
    cholesky: _with_error_check(_cholesky),
    solve_matrices: _with_error_check(lambda x, y: _own(solve_matrices)(*_stacked(x, y))),
    triangular_solve: _triangular_solve,
    sorting.ranking: top_k_indices,
    sets.distinct: distinct,
    repeated_positions: _own(repeated_positions, run_numbers=run_numbers),
    nms: _own(nms, suppress=detection.suppress),
    **{op: _own(op, detect=detection.detect) for op in (multiclass_nms3, matrix_nms)},
    **{
        op: _own(op, top_k_indices=top_k_indices, suppress=detection.suppress)
        for op in (generate_proposals, scaled_proposals)
    },
    reduce_prod: lambda x, axes: x.prod(axes, x.dtype, keepdims=True),
    reduce_sum: lambda x, axes: x.sum(axes, accumulator_dtype(x), keepdims=True).astype(x.dtype),
    cumulative.running_product: lambda x: x.cumprod(0, accumulator_dtype(x)).astype(x.dtype),
}
"""Ops that need another kernel on the GPU, or their own one adapted."""


def has_kernel(op: Op[..., Any]) -> bool:
    """Whether the op can run on CuPy. One with a scalar form does for dtypes such as complex ones."""
    return op in _OWN_KERNELS or op in _KERNELS or op in _ON_DEVICE_ARRAYS or op.scalar_form is not None


def kernel_for(operation: Operation) -> ArrayKernel:
    """A function that takes the op's arguments with device arrays for tensors, and returns device arrays."""
    op = operation.op
    assert op.array_kernel is not None
    if op in _ON_DEVICE_ARRAYS:
        return _ON_DEVICE_ARRAYS[op]
    dtypes = [value.type.dtype for value in (*operation.operands, *operation.results)]
    cupy_lacks_dtype = any(dtype.is_narrow and dtype is not DType.FLOAT16 for dtype in dtypes)
    moves_bits = cupy_lacks_dtype and op in _MOVERS
    runs_on_gpu = has_kernel(op) and (moves_bits or not cupy_lacks_dtype)
    kernel, result_dtype = (
        _KERNELS.get(op, op.array_kernel),
        operation.results[0].dtype if moves_bits else None,
    )

    def as_cupy(array: DeviceArray) -> Any:
        return array.as_bits() if moves_bits and array.dtype == result_dtype else array.as_cupy()

    def as_result(array: Any) -> DeviceArray:
        return (
            DeviceArray.over(array, result_dtype)
            if isinstance(array, cupy.ndarray)
            else upload(np.asarray(array))
        )

    def run(*args: Any) -> Any:
        if runs_on_gpu and all(x.size for x in find(DeviceArray, args)):
            found = memory.with_room(kernel, *substitute(DeviceArray, as_cupy, args))
        else:
            with context.using(device=CPU):
                found = op.array_kernel(*substitute(DeviceArray, np.asarray, args))  # type: ignore[misc]
        return list(map(as_result, found)) if isinstance(found, list | tuple) else as_result(found)

    return run
