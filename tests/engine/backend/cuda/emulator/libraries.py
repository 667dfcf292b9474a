"""The routines of cuBLAS and cuDNN, in NumPy. Only a real GPU runs the code that calls their C APIs."""

from functools import partial

import numpy as np

from paddlewheel.backend.cuda import products
from paddlewheel.backend.cuda.c_api import ALIGNMENT
from paddlewheel.backend.cuda.cudnn import convolution as cudnn
from paddlewheel.ir.layout import Layout
from paddlewheel.ops.nn import convolution
from paddlewheel.ops.nn.windows import Window

from engine.backend.cuda.emulator.arrays import at_address, traffic
from engine.backend.cuda.emulator.driver import enqueue


def routine(compute):
    """`compute(problem, *addresses)` as a function that plans it."""

    class Routine:
        workspace_size = 1000

        def __init__(self, problem, tf32):
            self._problem = problem

        def __call__(self, addresses, workspace, stream):
            assert workspace and not any(address % ALIGNMENT for address in addresses)
            traffic["launches"] += 1
            enqueue(stream, partial(np.errstate(all="ignore")(compute), self._problem, *addresses))

    Routine.__name__ = compute.__name__
    return Routine


def _tensor(address, shape, strides, dtype):
    return at_address(address, shape, dtype.numpy, tuple(stride * dtype.itemsize for stride in strides))


def _wide(x):
    return x.astype(np.float32) if x.itemsize == 2 else x


@routine
def cublas_product(problem, left, right, *rest):
    def stack(address, matrix, rows, columns):
        assert matrix.leading_stride >= (columns if matrix.is_row_major else rows)
        strides = (matrix.leading_stride, 1) if matrix.is_row_major else (1, matrix.leading_stride)
        return _wide(_tensor(address, (batch, rows, columns), (matrix.batch_stride, *strides), problem.dtype))

    batch, rows, columns, depth = problem[:4]
    *bias, out = rest
    assert len(bias) == problem.has_bias
    result = stack(left, problem.left, rows, depth) @ stack(right, problem.right, depth, columns)
    result += sum(_wide(at_address(each, (columns,), problem.out_dtype.numpy)) for each in bias)
    at_address(out, result.shape, problem.out_dtype.numpy)[...] = result


@routine
def cudnn_convolution(problem, *addresses):
    direction, shapes, stride, dilation, padding, dtype = problem
    assert len(stride) in (2, 3)
    order = cudnn.memory_order(len(stride) + 2, dtype)
    *given, out = (
        _tensor(address, shape, Layout.dense(shape, 1, order).strides, dtype)
        for address, shape in zip(addresses, shapes, strict=True)
    )
    filter, image, _ = (shapes[position] for position in direction.positions)
    args = *map(_wide, given), Window(filter[2:], stride, dilation, padding, padding), image[1] // filter[1]
    if direction is cudnn.Direction.DATA_GRADIENT:
        result = convolution.convolve_transposed.array_kernel(*args, image)
    else:
        op = convolution.convolve if direction is cudnn.Direction.FORWARD else convolution.correlate
        result = op.array_kernel(*args)
    assert result.shape == out.shape
    out[...] = result


def install():
    products.cublas_product, cudnn.cudnn_convolution = cublas_product, cudnn_convolution
