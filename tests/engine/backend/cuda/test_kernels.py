"""The CPU's kernel tests on the GPU's templates, and what only those have: split sums and tensor cores."""

import ml_dtypes
import numpy as np
import pytest

from paddlewheel.backend.profile import profiling
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.math import reduction
from paddlewheel.ops.nn import convolution
from paddlewheel.testing.executions import compiled_on_gpu, interpreted

from engine.backend.cpu import test_kernels as cpu
from engine.ops.sample import noise

QUICK = ("deep", "dilated", "grouped", "depthwise_large", "volume")


@pytest.fixture(autouse=True)
def on_the_gpu(monkeypatch):
    for name in ("guarded", "compiled"):
        monkeypatch.setattr(cpu, name, compiled_on_gpu)


test_products = cpu.test_products
test_pooling = cpu.test_max_pooling_with_ties_nan_and_infinities
test_reductions = cpu.test_reductions
test_memory_orders = cpu.test_operands_in_other_memory_orders
test_casts = cpu.test_casts_between_all_register_types
test_lookups = cpu.test_lookups_along_any_axes
test_scatters = cpu.test_scatters_visit_repeated_indices_in_order
test_integer_division = cpu.test_integer_division_rounds_down_and_never_traps
test_float_division = cpu.test_float_division_rounds_down_exactly
test_selections = cpu.test_nan_and_signed_zeros_pass_through_selections
test_fourier_transforms = cpu.test_fourier_transforms


@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in cpu.CONVOLUTIONS],
)
def test_convolutions(name):
    cpu.test_convolutions_and_their_gradients(name, "float32")


def kernels_of(function, *arrays):
    with profiling() as profile:
        compiled_on_gpu(function, arrays)
    return {timing.kernel for timing in profile.timings}


def test_a_deep_product_is_split_and_a_large_one_goes_to_cublas():
    def product(x, y):
        return [matrix_product(x, y) + 1]

    deep, large = (noise(20, 1500), noise(1500, 9)), (noise(2, 300, 400), noise(400, 300))
    for arrays, kernel in (deep, "reduce_kernel"), (large, "cupy"):
        cpu.check(product, *arrays)
        assert kernel in kernels_of(product, *arrays)


def test_integer_products_wrap():
    x = np.full((9, 20), 2**20 + 1, "int32")
    cpu.check(lambda x: [matrix_product(x, x.T)], x)


def test_a_long_float32_sum_is_rounded_once():
    (total,) = compiled_on_gpu(lambda x: [reduction.reduce_sum(x, (0,))], [np.full(300_000, 0.1, "float32")])
    assert total == np.float32(300_000 * float(np.float32(0.1)))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_products_use_the_tensor_cores(dtype):
    """Small whole numbers, so that the order of a sum does not matter."""
    sliding, shapes = (
        cpu.window((3, 2), 2, before=1),
        [(2, 12, 9, 9), (70, 12, 3, 2), (2, 70, 5, 5), (75, 70)],
    )
    arrays = [np.round(noise(*shape)).astype(dtype) for shape in shapes]

    def products(x, filter, g, matrix):
        return [
            convolution.convolve(x, filter, sliding, 1),
            convolution.convolve_transposed(g, filter, sliding, 1, x.dims),
            convolution.correlate(x, g, sliding, 1),
            matrix_product(matrix, matrix.T),
        ]

    for actual, expected in zip(
        compiled_on_gpu(products, arrays), interpreted(products, arrays), strict=True
    ):
        np.testing.assert_array_equal(actual.astype("float32"), expected.astype("float32"))
    assert kernels_of(lambda x: [matrix_product(x, x.T)], arrays[-1]) == {
        "product_kernel"
    }  # no cast of its own
