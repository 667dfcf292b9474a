"""Products and convolutions through cuBLAS and cuDNN."""

import os

import ml_dtypes
import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddlewheel.backend.profile import profiling
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.nn import convolution
from paddlewheel.testing.executions import compiled_on_gpu, interpreted

from engine.backend.cpu import test_kernels as cpu
from engine.ops.sample import noise

NARROW = [np.float16, ml_dtypes.bfloat16]


def whole(*shape, dtype="float32"):
    """Small whole numbers, so that neither the order of a sum nor TF32 matters."""
    return np.round(noise(*shape)).astype(dtype)


def kernels_of(function, *arrays):
    """Checks that the results are the interpreter's."""
    for found, expected in zip(compiled_on_gpu(function, arrays), interpreted(function, arrays), strict=True):
        np.testing.assert_array_equal(found.astype("float64"), expected.astype("float64"))
    with profiling() as profile:
        compiled_on_gpu(function, arrays)
    return {timing.kernel for timing in profile.timings}


@pytest.mark.parametrize("dtype", ["float32", *NARROW])
def test_a_linear_layer_is_one_call_whatever_its_rank_and_order(dtype):
    x, weight, bias = (whole(*shape, dtype=dtype) for shape in [(3, 5, 24), (24, 40), (40,)])
    assert kernels_of(lambda *args: [F.linear(*args)], x, weight, bias) == {"cublas_product"}
    assert kernels_of(lambda x, y: [x.mT @ y.mT], x.mT.copy(), weight.T.copy()) <= {
        "cublas_product",
        "map_kernel",
    }
    assert kernels_of(lambda x, y: [x.T @ y.T], x[0].T.copy(), weight.T.copy()) == {"cublas_product"}


def test_only_a_plain_bias_is_left_to_cublas():
    x, weight, row, column = whole(9, 24), whole(24, 9), whole(9), whole(9, 1)
    for function in (lambda y, b: y + b + b, lambda y, b: y + b.astype("int32"), lambda y, b: y + y + b):
        kernels_of(lambda x, w, b, function=function: [function(x @ w, b)], x, weight, row * 1.5)
    assert "map_kernel" in kernels_of(lambda x, w, b: [x @ w + b], x, weight, column)


def test_stacks_of_any_layout():
    def products(x, y):
        heads = x.transpose([0, 2, 1, 3])
        return [
            heads @ heads.mT,
            x[:1, :1] @ y,
            y.mT @ x[:, :, :1].mT.expand([3, 4, 16, 9]),
            x.flip(0) @ y[0, 0],
        ]

    kernels_of(products, whole(3, 4, 10, 16), whole(3, 4, 16, 11))


@pytest.mark.slow
def test_more_matrices_than_a_grid_has_layers():
    kernels_of(lambda x: [matrix_product(x, x)], whole(70_000, 8, 8))


@pytest.mark.parametrize("dtype", ["float64", *NARROW])
@pytest.mark.parametrize("name", ["padded", "deep", "pointwise", "image", "grouped", "volume"])
def test_convolutions_in_other_precisions(name, dtype):
    shape, outputs, groups, sliding = cpu.CONVOLUTIONS[name]

    def products(x, filter):
        out = convolution.convolve(x, filter, sliding, groups)
        return [
            out,
            convolution.convolve_transposed(out.sign(), filter, sliding, groups, x.dims),
            convolution.correlate(x, out.sign(), sliding, groups),
        ]

    filter = whole(outputs, shape[1] // groups, *sliding.size, dtype=dtype)
    assert "cudnn_convolution" in kernels_of(products, whole(*shape, dtype=dtype), filter)


def test_a_view_may_start_anywhere():
    flat, weight = whole(1 + 16 * 32), whole(32, 32)
    x, on_gpu = flat[1:].reshape(16, 32), paddle.to_tensor(flat).cuda()[1:].reshape([16, 32])
    np.testing.assert_array_equal((on_gpu @ paddle.to_tensor(weight).cuda()).numpy(), x @ weight)
    in_place = paddle.jit.to_static(lambda x, weight: x.add_(x @ weight), full_graph=True)
    in_place(on_gpu, paddle.to_tensor(weight).cuda())
    np.testing.assert_array_equal(on_gpu.numpy(), x + x @ weight)
    kernels_of(lambda flat, weight: [flat[1:].reshape([16, 32]) @ weight], flat, weight)


@pytest.mark.skipif(os.environ["PADDLEWHEEL_TEST_GPU"] != "real", reason="the emulator has no TF32")
@pytest.mark.parametrize(
    ("flag", "function", "shapes"),
    [
        ("FLAGS_cublas_allow_tf32", paddle.matmul, [(512, 512), (512, 512)]),
        ("FLAGS_cudnn_allow_tf32", F.conv2d, [(8, 64, 32, 32), (64, 64, 3, 3)]),
        ("FLAGS_cudnn_allow_tf32", F.conv2d, [(8, 256, 32, 32), (256, 256, 1, 1)]),
    ],
)
def test_tf32_follows_its_flag_also_in_a_graph(flag, function, shapes):
    exact = function(*(paddle.to_tensor(noise(*shape)) for shape in shapes)).numpy()
    operands, before = (
        [paddle.to_tensor(noise(*shape), "float32").cuda() for shape in shapes],
        paddle.get_flags(flag),
    )
    for is_allowed in (True, False):
        paddle.set_flags({flag: is_allowed})
        for _ in range(4):
            error = np.linalg.norm(function(*operands).numpy() - exact) / np.linalg.norm(exact)
            assert 1e-5 < error < 1e-3 if is_allowed else error < 1e-5
    paddle.set_flags(before)
