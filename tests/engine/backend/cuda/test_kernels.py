"""The CPU's kernel tests on the GPU's templates, and what only those have: packs and groups of threads."""

import ml_dtypes
import numpy as np
import pytest

from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.math import reduction
from paddlewheel.ops.nn import convolution, windows
from paddlewheel.testing.executions import compiled_on_gpu

from engine.backend.cpu import test_kernels as cpu
from engine.ops.sample import integers, noise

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


def test_integer_products_wrap():
    x = np.full((9, 20), 2**20 + 1, "int32")
    cpu.check(lambda x: [matrix_product(x, x.T)], x)


def test_a_long_float32_sum_is_rounded_once():
    (total,) = compiled_on_gpu(lambda x: [reduction.reduce_sum(x, (0,))], [np.full(300_000, 0.1, "float32")])
    assert total == np.float32(300_000 * float(np.float32(0.1)))


def whole(*shape, dtype="float32"):
    """Small whole numbers, so that the order of a sum does not matter."""
    return np.round(noise(*shape)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", ml_dtypes.bfloat16, "int8"])
def test_packs_have_tails_and_any_alignment(dtype):
    def loops(x, row, column):
        return [x * row + column, x[:, 1:] > x[:, :-1], x.reshape([-1])[3:] // 2, x.T + x.T.flip(0)]

    cpu.check(loops, whole(130, 131, dtype=dtype), whole(131, dtype=dtype), whole(130, 1, dtype=dtype))


def test_a_lookup_checks_no_index_past_the_end():
    cpu.check(lambda x, at: [take(x, [at[:-3]], 0) + 1], whole(7), np.append(integers(0, 7, 16_401), [9] * 3))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((5000, 4), (1,)),
        ((700, 29), (1,)),
        ((40, 515), (1,)),
        ((2, 40_001), (1,)),
        ((3, 6001), (0,)),
        ((1100, 19), (0,)),
        ((9, 21, 101), (0, 2)),
        pytest.param((20, 8200, 3), (0,), marks=pytest.mark.slow),
        pytest.param((17, 1 << 20), (0,), marks=pytest.mark.slow),
    ],
)
def test_groups_of_each_size_reduce(shape, axes):
    def reductions(x):
        return [reduction.reduce_sum(x, axes), reduction.reduce_max(x * x, axes), (x < 2).all(axes)]

    cpu.check(reductions, whole(*shape))


@pytest.mark.parametrize("dtype", ["float32", ml_dtypes.bfloat16])
def test_windows_take_packs_of_channels(dtype):
    sliding = cpu.window((3, 2), (1, 2), before=1)

    def pooled(x, filter):
        chosen, out = windows.window_argmax(x, sliding), convolution.convolve(x, filter, sliding, 35)
        return [
            windows.window_max(x, sliding),
            windows.window_scatter(out, chosen, sliding, x.dims),
            windows.window_gather(x, chosen, sliding),
            convolution.convolve_transposed(out, filter, sliding, 35, x.dims),
            convolution.correlate(x, out, sliding, 35),
        ]

    cpu.check(pooled, cpu.channels_last(whole(2, 35, 20, 25, dtype=dtype)), whole(35, 1, 3, 2, dtype=dtype))
