"""Each kernel template against the interpreter, with tails and several tasks, at each vector width."""

import ml_dtypes
import numpy as np
import pytest

from paddlewheel.backend.cpu import jit, matrix_products
from paddlewheel.backend.cpu.kernels import fused_depthwise
from paddlewheel.backend.profile import profiling
from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ops.casting import assign, cast
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.math import arithmetic, powers, reduction, transcendental
from paddlewheel.ops.nn import convolution, windows
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.shape import views
from paddlewheel.ops.signal import fft
from paddlewheel.ops.sparse.products import coo_product, csr_product
from paddlewheel.testing.arrays import strided
from paddlewheel.testing.executions import compiled, interpreted

from engine.backend.cpu.guard_pages import guarded
from engine.ops.sample import integers, noise

pytestmark = pytest.mark.usefixtures("instruction_set")
floats = pytest.mark.parametrize("dtype", ["float32", "float64"])


def check(function, *arrays):
    for actual, expected in zip(guarded(function, arrays), interpreted(function, arrays), strict=True):
        if expected.dtype.char in "fdFD":
            tolerance = 100 * np.finfo(expected.dtype).eps
            scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            np.testing.assert_allclose(actual, expected, tolerance, tolerance * scale)
        else:
            np.testing.assert_array_equal(actual, expected)


def channels_last(array):
    return np.moveaxis(np.moveaxis(array, 1, -1).copy(), -1, 1)


def window(size, stride=1, dilation=1, before=0, after=None):
    fields = (size, stride, dilation, before, before if after is None else after)
    return Window(*(field if isinstance(field, tuple) else (field,) * len(size) for field in fields))


@floats
def test_products(dtype):
    shapes = [
        ((1, 300), (300, 70)),
        ((211, 5), (5, 33)),
        ((97, 130), (130, 129)),
        ((3, 2, 9, 17), (17, 50)),
        ((3, 1, 9, 17), (4, 17, 10)),
        ((2, 3, 13, 4), (2, 1, 4, 21)),
        ((50, 40), (40, 1)),
    ]
    for left, right in shapes:
        x, y, bias = (noise(*shape).astype(dtype) for shape in (left, right, right[-1:]))
        check(lambda x, y, bias: [arithmetic.maximum(matrix_product(x, y) + bias, 0)], x, y, bias)
        check(lambda x, y: [matrix_product(x, y)], strided(x), strided(y))


@floats
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((1, 1), (1, 9)),
        ((1, 519), (519, 271)),
        ((2, 70), (70, 4133)),
        ((1, 16_411), (16_411, 9)),
        ((3, 37), (37, 45)),
        ((2, 2, 1, 18), (18, 33)),
        ((2, 5, 1, 23), (2, 5, 23, 67)),
        ((3, 2, 2, 7), (3, 1, 7, 17)),
        ((1, 21), (6, 21, 13)),
    ],
)
def test_a_few_rows_read_their_matrix_as_it_lies(left, right, dtype):
    def product(x, y, bias):
        return [arithmetic.maximum(matrix_product(x, y) + bias, -1)]

    x, y, bias = (noise(*shape).astype(dtype) for shape in (left, right, (left[-2], right[-1])))
    with profiling() as profile:
        for rows in (x, strided(x)):
            check(product, rows, y, bias)
            check(lambda x, y, bias: product(x, y.mT, bias), rows, y.mT.copy(), bias)
    kernels = {timing.kernel for timing in profile.timings}
    assert "matrix_vector_kernel" in kernels and "pack_kernel" not in kernels


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16])
@pytest.mark.parametrize(("left", "right"), [((1, 519), (519, 271)), ((2, 2, 19), (19, 33))])
def test_a_few_rows_widen_a_narrow_matrix_as_they_read_it(left, right, dtype):
    def product(x, y):
        return [matrix_product(cast(x, DType.FLOAT32), cast(y, DType.FLOAT32))]

    x, y = (noise(*shape).astype(dtype) for shape in (left, right))
    for matrix in (y, strided(y), np.asfortranarray(y)):
        check(product, x, matrix)
        check(product, strided(x), matrix)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16, np.float16])
@pytest.mark.parametrize(("left", "right"), [((2, 7, 20), (20, 259)), ((9, 19), (19, 150))])
def test_a_large_matrix_is_packed_in_slabs(left, right, dtype, monkeypatch):
    def product(x, y, bias, residual):
        return [matrix_product(cast(x, DType.FLOAT32), cast(y, DType.FLOAT32)) + bias + residual]

    x, y = (noise(*shape).astype(dtype) for shape in (left, right))
    terms = [noise(*shape, right[1]).astype("float32") for shape in ((), left[:-1])]
    (whole,) = compiled(product, [x, y, *terms])
    for name, value in {"_LARGE": 1000, "_SLAB": 1000, "_MANY_ROWS": 5}.items():
        monkeypatch.setattr(matrix_products, name, value)
    for matrix in (y, strided(y), np.asfortranarray(y)):
        check(product, strided(x), matrix, *terms)
    with profiling() as profile:
        np.testing.assert_array_equal(compiled(product, [x, y, *terms])[0], whole)
    assert sum(timing.calls for timing in profile.timings if timing.kernel == "pack_kernel") > 2


def test_a_long_one_row_product_is_accurate():
    x, y = np.full((1, 400_000), 0.1, "float32"), np.ones((400_000, 9), "float32")
    for matrix in (y, np.asfortranarray(y)):
        (total,) = compiled(lambda x, y: [matrix_product(x, y)], [x, matrix])
        np.testing.assert_allclose(total, 40_000, rtol=1e-4)


def test_an_infinity_stays_in_its_own_column_of_a_one_row_product():
    x, y = noise(1, 37).astype("float32"), noise(37, 21).astype("float32")
    y[-1, -1], y[0, 0], y[5, 7] = np.inf, -np.inf, np.nan
    for matrix in (y, np.asfortranarray(y)):
        check(lambda x, y: [matrix_product(x, y)], x, matrix)


@floats
@pytest.mark.parametrize("shape", [(1, 9), (9, 64), (531, 75), (2, 3, 20, 130)])
def test_packing_takes_one_launch_for_any_strides(shape, dtype):
    x, y = noise(11, shape[-2]).astype(dtype), noise(*shape).astype(dtype)
    for stored, view in [
        (y, lambda y: y),
        (strided(y), lambda y: y),
        (y.mT.copy(), lambda y: y.mT),
        (y, lambda y: y[..., ::-1, ::-1]),
        (np.repeat(y, 2, -1), lambda y: y[..., ::2]),
    ]:
        with profiling() as profile:
            check(lambda x, y, view=view: [matrix_product(x, view(y))], x, stored)
        calls = {timing.kernel: timing.calls for timing in profile.timings}
        assert calls["pack_kernel"] == calls["product_kernel"] and "map_kernel" not in calls


CONVOLUTIONS = {
    "padded": ((2, 19, 13, 11), 70, 1, window((3, 3), before=1)),
    "deep": ((1, 150, 5, 4), 20, 1, window((3, 2), before=(1, 0), after=(2, 1))),
    "small_images": ((13, 20, 3, 2), 17, 1, window((3, 3), (2, 1), before=1)),
    "pointwise": ((3, 33, 9, 7), 47, 1, window((1, 1))),
    "pointwise_strided": ((2, 16, 9, 8), 16, 1, window((1, 1), 2)),
    "image": ((2, 3, 41, 37), 24, 1, window((7, 7), 2, before=3)),
    "five_channels": ((2, 5, 3, 50), 4, 1, window((2, 3), before=(0, 2), after=(1, 0))),
    "one_channel": ((5, 1, 8, 8), 1, 1, window((3, 3), before=1)),
    "dilated": ((2, 9, 17, 15), 11, 1, window((3, 2), (3, 2), (2, 4), 3)),
    "mostly_padding": ((1, 2, 2, 2), 3, 1, window((2, 2), before=5)),
    "grouped": ((2, 12, 7, 9), 18, 3, window((3, 3), (1, 2), before=1)),
    "multiplied": ((2, 5, 7, 6), 10, 5, window((3, 3), before=1)),
    "depthwise": ((3, 37, 15, 14), 37, 37, window((3, 3), 2, before=1)),
    "depthwise_tall": ((2, 33, 7, 10), 33, 33, window((5, 3), (1, 2), before=(2, 1))),
    "depthwise_volume": ((1, 18, 3, 5, 6), 18, 18, window((2, 3, 3), before=1)),
    "depthwise_huge": ((1, 17, 9, 11), 17, 17, window((8, 7), before=3)),
    "depthwise_large": ((1, 20, 9, 9), 20, 20, window((7, 6), 1, (1, 2), 4)),
    "winograd": ((3, 50, 37, 42), 70, 1, window((3, 3), before=(1, 0), after=(3, 1))),
    "winograd_deep": ((1, 300, 42, 42), 20, 1, window((3, 3), before=1)),
    "winograd_small": ((1, 130, 10, 10), 120, 1, window((3, 3), before=1)),
    "winograd_row": ((2, 120, 1, 301), 130, 1, window((1, 3), before=(0, 1))),
    "winograd_wide": ((1, 40, 20, 21), 33, 1, window((5, 4), before=2)),
    "tiling": ((2, 3, 18, 22), 20, 1, window((3, 2), (3, 2))),
    "three_outputs": ((2, 20, 9, 8), 3, 1, window((3, 3), 2, before=1)),
    "line": ((4, 10, 500), 12, 1, window((5,), before=2)),
    "volume": ((2, 10, 5, 6, 4), 9, 1, window((3, 2, 3), (2, 1, 1), before=1)),
}


@floats
@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_convolutions_and_their_gradients(name, dtype):
    shape, outputs, groups, sliding = CONVOLUTIONS[name]
    x, filter = noise(*shape), noise(outputs, shape[1] // groups, *sliding.size)
    g = noise(shape[0], outputs, *sliding.output_size(shape[2:]), seed=1)

    def all_three(x, filter, g):
        return [
            convolution.convolve(x, filter, sliding, groups) + g,
            convolution.convolve_transposed(g, filter, sliding, groups, shape),
            convolution.correlate(x, g, sliding, groups),
        ]

    arrange = channels_last if dtype == "float32" else np.asarray
    check(all_three, arrange(x.astype(dtype)), filter.astype(dtype), arrange(g.astype(dtype)))


@pytest.mark.parametrize(
    ("shape", "first", "second"),
    [
        ((3, 10, 21, 13), window((1, 1)), window((3, 3), before=1)),
        ((2, 3, 45, 19), window((3, 3), 2, before=1), window((3, 3), 2, before=(0, 1), after=(4, 1))),
        ((1, 9, 40, 9), window((2, 1), before=(1, 0)), window((2, 3), (3, 1), (2, 1), before=(7, 0))),
    ],
)
def test_a_product_and_a_depthwise_convolution_band_by_band(shape, first, second, monkeypatch):
    def both(x, filter, depthwise):
        wide = arithmetic.maximum(convolution.convolve(x, filter, first, 1), 0)
        return [convolution.convolve(wide, depthwise, second, 21) + 1]

    for name, value in {"_BAND_BYTES": 9000, "_MAX_RECOMPUTED": 99, "thread_count": lambda: 1}.items():
        monkeypatch.setattr(fused_depthwise, name, value)
    arrays = [
        noise(*each).astype("float32") for each in (shape, (21, shape[1], *first.size), (21, 1, *second.size))
    ]
    with profiling() as profile:
        check(both, *arrays)
    assert "bands_kernel" in {timing.kernel for timing in profile.timings}


def test_products_of_bfloat16():
    """Of small whole numbers, so that the order of a sum does not matter."""
    sliding, shapes = (
        window((3, 2), 2, before=1),
        [(2, 24, 9, 9), (36, 12, 3, 2), (2, 36, 5, 5), (3, 75, 300)],
    )
    arrays = [np.round(noise(*shape)).astype(ml_dtypes.bfloat16) for shape in shapes]

    def products(x, filter, g, stack):
        return [
            convolution.convolve(x, filter, sliding, 2),
            convolution.convolve_transposed(g, filter, sliding, 2, x.dims),
            matrix_product(stack, stack[0].T),
            matrix_product(stack[:, 1:].mT, stack[:, 1:, :21]),
            matrix_product(stack.mT, stack),
            matrix_product(stack[:, :1], stack.mT),
            matrix_product(stack[0, :3, :74], stack[1, 1:]),
        ]

    check(products, *arrays)


def test_a_depthwise_gradient_ignores_an_infinity_that_no_window_holds():
    x, sliding = noise(1, 24, 5, 7).astype("float32"), window((3, 2), (1, 3))
    x[..., 6] = np.inf
    check(lambda x, g: [convolution.correlate(x, g, sliding, 24)], x, noise(1, 24, 3, 2).astype("float32"))


def test_infinities_reach_only_the_outputs_whose_windows_hold_them():
    shape, _, _, sliding = CONVOLUTIONS["winograd"]
    x, filter = noise(*shape).astype("float32"), noise(70, 50, 3, 3).astype("float32")
    x[0, 3, 5, 6], x[1, 49, 0, 41], x[2, 0, 20, 20] = np.inf, -np.inf, np.nan
    check(lambda x, filter: [convolution.convolve(x, filter, sliding, 1)], x, filter)
    g = noise(3, 70, *sliding.output_size(shape[2:])).astype("float32")
    check(lambda x, g: [convolution.correlate(x, g, sliding, 1)], x, g)


@pytest.mark.parametrize("factor", [0, 1e-9, 100, -1e9])
@pytest.mark.parametrize("name", [name for name in CONVOLUTIONS if name.startswith("winograd")])
def test_an_output_is_accurate_against_its_own_window(name, factor):
    """Some pixels are holes, faint, or markers of missing data, whose outputs the loss leaves out."""
    shape, outputs, _, sliding = CONVOLUTIONS[name]

    def marked(image):
        image[:, :, -7:, 2:4] *= factor
        image[:, :, -7:, 4:8] *= min(abs(factor), 1)
        image[0, 1, 0, -2] = factor
        return image

    def forward(x, filter):
        return [convolution.convolve(x, filter, sliding, 1)]

    x, filter = marked(noise(*shape)), noise(outputs, shape[1], *sliding.size)
    g = noise(shape[0], outputs, *sliding.output_size(shape[2:]), seed=1)
    (markers,) = interpreted(forward, [(abs(x) > 50) * 1.0, np.ones_like(filter)])
    for function, operands in [
        (forward, [x, filter]),
        (lambda g, w: [convolution.convolve_transposed(g, w, sliding, 1, shape)], [marked(g.copy()), filter]),
        (lambda x, g: [convolution.correlate(x, g, sliding, 1)], [x, g * (markers == 0)]),
    ]:
        (actual,) = guarded(function, [array.astype("float32") for array in operands])
        (scale,) = interpreted(function, [abs(operands[0]), (operands[1] != 0) * 1.0])
        assert (abs(actual - interpreted(function, operands)[0]) <= 1e-4 * scale).all()


@floats
@pytest.mark.parametrize("sliding", [window((3, 3), 2, before=1), window((2, 2), 3, after=4), window((6, 5))])
def test_max_pooling_with_ties_nan_and_infinities(sliding, dtype):
    x = integers(-3, 3, 3, 21, 12, 13).astype(dtype)
    x[0, :, :4], x[1, ::3, 5, 5] = -np.inf, np.nan

    def pooled(x):
        best, chosen = windows.window_max(x, sliding), windows.window_argmax(x, sliding)
        return [best, chosen, windows.window_scatter(cast(chosen, x.dtype), chosen, sliding, x.dims)]

    check(pooled, x)


def test_the_phases_of_a_strided_gradient_share_a_kernel():
    window, x = Window((5, 5), (5, 5), (1, 1), (0, 0), (0, 0)), noise(1, 2, 10, 10)
    loaded = len(jit._addresses)
    check(
        lambda x, g: windows.window_scatter(g, windows.window_argmax(x, window), window, x.dims),
        x,
        noise(1, 2, 2, 2),
    )
    assert len(jit._addresses) - loaded < 10


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((70_001,), (0,)),
        ((3, 40_000), (1,)),
        ((40_000, 3), (0,)),
        ((700, 301), (0,)),
        ((9, 21, 33, 17), (0, 2, 3)),
        ((9, 21, 33, 17), (1, 3)),
        ((5, 1, 7), (1,)),
        ((1, 200_000), (0,)),
    ],
)
def test_reductions(shape, axes):
    def several(x):
        shifted = x * 2 + 1
        reducers = reduction.reduce_sum, reduction.reduce_max, reduction.reduce_min
        return [shifted, *(reduce(shifted, axes) for reduce in reducers)]

    x = noise(*shape).astype("float32")
    for array in (x, x.T.copy().T, integers(-99, 99, *shape, dtype="int32")):
        check(several, array)


@floats
@pytest.mark.parametrize(
    ("shape", "axes", "norm"),
    [
        ((21, 512), (1,), "backward"),
        ((3, 7, 420), (-1,), "ortho"),
        ((5, 4), (1,), "forward"),
        ((2, 50, 18), (1, 2), "backward"),
        ((9, 14, 8), (1, 0, 2), "ortho"),
    ],
)
def test_fourier_transforms(shape, axes, norm, dtype):
    def transforms(x, z):
        spectrum = fft.fft_r2c(x, axes, norm, True, True)
        half = views.narrow(z, x.ndim - 1, 0, shape[-1] // 2 + 1)
        both_ways = [fft.fft_c2c(z, axes, norm, forward) for forward in (True, False)]
        return [spectrum, fft.fft_c2r(half, axes, norm, False, shape[-1]), *both_ways]

    x = noise(*shape).astype(dtype)
    z = x + 1j * noise(*shape, seed=1).astype(dtype)
    check(transforms, x, z)
    check(transforms, strided(x), strided(z))


def test_a_long_float32_sum_is_rounded_once():
    for shape, axes in [((3_000_000,), (0,)), ((1_500_000, 2), (0,))]:
        (total,) = compiled(
            lambda x, axes=axes: [reduction.reduce_sum(x, axes)], [np.full(shape, 0.1, "float32")]
        )
        assert (total == np.float32(shape[0] * float(np.float32(0.1)))).all()


@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8", "bool", "complex64"])
def test_operands_in_other_memory_orders(dtype):
    x = (noise(3, 37, 150) * 9).astype("int8").astype(dtype)
    for y in (x.transpose(0, 2, 1).copy().transpose(0, 2, 1), x.T.copy().T, strided(x), x[::-1, :, ::-1]):
        check(lambda x, y: [x * y, views.reshape_to(y, (3 * 37, 150)), assign(x)], x, y)


def test_casts_between_all_register_types():
    dtypes = ["bool", "uint8", "int8", "int32", "int64", "uint64", "float16", "float32", "float64"]
    dtypes = [*map(np.dtype, dtypes), np.dtype(ml_dtypes.bfloat16)]
    for source in dtypes:
        x = (np.abs(noise(37)) * 40).astype(source)
        check(lambda x: [cast(cast(x, from_numpy(dtype)), DType.FLOAT64) for dtype in dtypes], x)


def test_integer_division_rounds_down_and_never_traps():
    x = np.array([7, -7, 7, -7, 0, -(2**31), -(2**31)] * 3, "int32")
    y = np.array([2, 2, -2, -2, 5, -1, 1] * 3, "int32")
    check(lambda x, y: [x // y, x % y], x, y)
    with pytest.raises(ValueError, match="division by zero"):
        compiled(lambda x, y: [x // y], [x, y - 5])


@floats
def test_float_division_rounds_down_exactly(dtype):
    values = np.array([np.nan, -np.inf, -7.5, -1, -0.1, -0.0, 0.0, 0.1, 1, 2, 1e9, np.inf], dtype)
    arrays = [values[:, None], values]

    def both(x, y):
        return [x // y, x % y]

    for actual, expected in zip(guarded(both, arrays), interpreted(both, arrays)):
        np.testing.assert_array_equal(actual, expected)


def test_nan_and_signed_zeros_pass_through_selections():
    values = np.array([np.nan, -np.inf, -1, -0.0, 0.0, 1, np.inf], "float32")
    check(
        lambda x, y: [
            arithmetic.maximum(x, y),
            arithmetic.minimum(x, y),
            where(x < y, x, y),
            arithmetic.sign(x),
        ],
        values[:, None],
        values,
    )


@floats
@pytest.mark.parametrize(
    "name", ["exp", "expm1", "log", "log1p", "tanh", "erf", "sigmoid", "sin", "cos", "log2", "log10"]
)
def test_vector_math_is_accurate_everywhere(name, dtype):
    limits = np.finfo(dtype)
    sizes = np.geomspace(float(limits.smallest_subnormal), float(limits.max) / 2, 20_000)
    sizes = np.concatenate([sizes, np.linspace(0, 5, 20_000), np.linspace(5, 760, 20_000), [np.inf, np.nan]])
    x = np.concatenate([sizes, -sizes]).astype(dtype)

    def function(x):
        return [getattr(transcendental, name)(x)]

    (actual,), (exact,) = guarded(function, [x]), interpreted(function, [x.astype("float64")])
    with np.errstate(over="ignore", under="ignore"):
        expected = exact.astype(dtype)
    slack = limits.tiny if name == "sigmoid" else limits.smallest_subnormal
    np.testing.assert_allclose(actual, expected, 3 * limits.eps, slack)
    zeros = expected == 0
    np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros]))


def test_powers_are_rounded_once_and_keep_their_special_cases():
    sizes = np.array(
        [0, 1e-40, 0.3, 0.5, 1, 1.0001, 2, 2.5, 3, 10, 127, 2**24 - 1, 3e38, np.inf, np.nan], "f"
    )
    x = np.concatenate([sizes, -sizes])
    (actual,) = guarded(lambda x, y: [powers.elementwise_pow(x, y)], [x[:, None], x])
    with np.errstate(all="ignore"):
        expected = np.power(x[:, None].astype("d"), x.astype("d")).astype("f")
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual[expected == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8", "bool"])
def test_every_other_element(dtype):
    x = (noise(7, 301) * 9).astype("int8").astype(dtype)
    check(lambda x: [where(x[:, :-1:2] > x[:, 1::2], x[:, 2::2], x[:, 1::2])], x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8", "bool"])
def test_lookups_along_any_axes(dtype):
    x, rows = (noise(37, 41, 43) * 9).astype("int8").astype(dtype), integers(-37, 37, 50)
    columns = integers(0, 41, 7, 1, dtype="uint8")

    def lookups(x, rows, columns):
        along_one = [take(x, [rows], axis) for axis in range(3)]
        return [
            *along_one,
            take(x, [rows, columns], 0),
            take(x, [columns, rows], 1) * take(x, [rows, columns], 1),
        ]

    check(lookups, x, rows, columns)
    check(lookups, strided(x), rows.astype("int32"), columns)
    for bad in (37, -38, 2**62):
        with pytest.raises(IndexError, match=f"index {bad} is out of range"):
            compiled(lookups, [x, np.append(rows, bad), columns])


@pytest.mark.parametrize("combine", ["assign", "add", "maximum"])
def test_scatters_visit_repeated_indices_in_order(combine):
    x, rows, columns = noise(5, 7, 300).astype("float32"), integers(-5, 5, 4, 6), integers(-7, 7, 6)

    def scatters(x, rows, columns):
        selections = [([rows], 0), ([rows], 1), ([rows], 2), ([rows, columns], 0), ([rows, columns], 1)]
        found = [put(x, at, take(x, at, axis).cumsum(axis), axis, combine) for at, axis in selections]
        return [*found, put(x, [columns], x[0, 0], 1, combine)]

    check(scatters, x, rows, columns)
    with pytest.raises(IndexError, match="index 7"):
        compiled(lambda x, rows: [put(x, [rows], x[0], 0, combine)], [x, np.array([0, 7])])


@floats
@pytest.mark.parametrize("width", [1, 3, 8, 16, 70, 300])
def test_sparse_products(dtype, width):
    rows, columns = integers(0, 150, 2000), integers(0, 37, 2000, seed=1, dtype="int32")
    offsets = np.searchsorted(np.sort(rows), np.arange(171))
    values, x = noise(2000).astype(dtype), noise(37, width).astype(dtype)
    for layout in (np.asarray, strided):
        check(lambda *parts: [coo_product(*parts, 170)], *map(layout, (rows, columns, values, x)))
        check(lambda *parts: [csr_product(*parts)], *map(layout, (offsets, columns, values, x)))


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([0, 1, 3], [0, 10**9, 1]),
        ([0, 1, 3], [0, -1, 1]),
        ([0, 10**9, 3], [0, 1, 1]),
        ([-1, 1, 3], [0, 1, 1]),
    ],
)
def test_sparse_products_check_their_indices(rows, columns):
    for product in (csr_product, lambda *parts: coo_product(*parts, 4)):
        with pytest.raises(ValueError, match=r"an entry is at index|`crows` must"):
            guarded(
                lambda *parts, f=product: [f(*parts)],
                [np.array(rows), np.array(columns), noise(3), noise(2, 9)],
            )
