"""The functions that have no op of their own, and how arguments reach the ops that others have."""

import itertools

import numpy as np
import pytest
import scipy.integrate

import paddle
from paddlewheel.testing import check_derivatives

from modes import eagerly, in_both_modes, ramp1, same, where_writes_show

MATRIX, CUBE = np.sin(ramp1(3, 4)) * 3, np.cos(ramp1(2, 3, 4))
POINTS = np.array([0.0, 0.5, 2.0])
GAPS = np.array([[1.0, np.nan, -np.inf, 0], [4, 3, np.nan, np.inf]])
INDEX = np.array([[-14, 3], [25, -1]])

SMOOTH = {
    "cumprod": (paddle.cumprod, np.cumprod, MATRIX),
    "cumsum": (lambda x: paddle.cumsum(input=x, dim=1), lambda x: x.cumsum(1), MATRIX),
    "logcumsumexp": (paddle.logcumsumexp, lambda x: np.log(np.exp(x).cumsum()), MATRIX),
    "cummin": (lambda x: x.cummin()[0], lambda x: np.minimum.accumulate(x.ravel()), MATRIX),
    "diff": (
        lambda x, y: paddle.diff(x, 2, 0, y, y),
        lambda x, y: np.diff(x, 2, 0, y, y),
        MATRIX,
        ramp1(1, 4),
    ),
    "trapezoid": (
        lambda y, x: paddle.trapezoid(y, x, axis=1),
        lambda y, x: np.trapezoid(y, x, axis=1),
        CUBE,
        POINTS,
    ),
    "trapezoid at a grid": (paddle.trapezoid, np.trapezoid, MATRIX, ramp1(3, 4) ** 2),
    "cumulative_trapezoid": (
        lambda y: paddle.cumulative_trapezoid(y, dx=0.25),
        lambda y: scipy.integrate.cumulative_trapezoid(y, dx=0.25),
        MATRIX,
    ),
    "inner": (paddle.inner, np.inner, CUBE, MATRIX),
    "inner with a number": (paddle.inner, np.inner, np.array(2.0), MATRIX),
    "vander": (paddle.vander, np.vander, POINTS),
    "increasing vander": (lambda x: x.vander(5, True), lambda x: np.vander(x, 5, True), POINTS),
    "frac": (paddle.frac, lambda x: np.modf(x)[0], MATRIX),
    "frexp": (lambda x: list(paddle.frexp(x)), np.frexp, MATRIX),
    "deg2rad": (paddle.deg2rad, np.deg2rad, MATRIX),
    "rad2deg": (paddle.rad2deg, np.rad2deg, MATRIX),
    "true_divide": (paddle.true_divide, np.divide, MATRIX, ramp1(4)),
    "cartesian_prod": (
        lambda *x: paddle.cartesian_prod(x),
        lambda *x: list(itertools.product(*x)),
        POINTS,
        ramp1(2),
    ),
    "combinations": (paddle.combinations, lambda x: list(itertools.combinations(x, 2)), ramp1(4)),
    "wrapped take": (lambda x, i: x.take(i, "wrap"), lambda x, i: x.take(i, mode="wrap"), MATRIX, INDEX),
    "clipped take": (lambda x, i: x.take(i, "clip"), lambda x, i: x.take(i, mode="clip"), MATRIX, INDEX),
    "median": (lambda x: x.median(1), lambda x: np.median(x, 1), MATRIX),
    "quantile": (
        lambda x: x.quantile([0.1, 0.7], [0, 2]),
        lambda x: np.quantile(x, [0.1, 0.7], (0, 2)),
        CUBE,
    ),
    "softmax": (paddle.special.softmax, lambda x: np.exp(x) / np.exp(x).sum(0), CUBE),
}
OTHERS = {
    "count_nonzero": (
        lambda x: x.count_nonzero(dim=1, keepdims=True),
        lambda x: np.count_nonzero(x, 1, keepdims=True),
        GAPS,
    ),
    "nansum": (lambda x: x.nansum(0), lambda x: np.nansum(x, 0), GAPS),
    "nanquantile": (lambda x: x.nanquantile(0.5, 1, interpolation="lower"), lambda x: [0, 4], GAPS),
    "nanmedian": (paddle.nanmedian, np.nanmedian, GAPS),
    "nan_to_num": (paddle.nan_to_num, np.nan_to_num, GAPS.astype(np.float16)),
    "isposinf": (paddle.isposinf, np.isposinf, GAPS),
    "isneginf": (paddle.isneginf, np.isneginf, GAPS),
    "isreal": (paddle.isreal, np.isreal, np.array([1j, 2, 0])),
    "isin": (
        lambda x, y: paddle.isin(elements=x, test_elements=y, invert=True),
        lambda x, y: [[True, False], [True, True]],
        INDEX,
        np.array([3]),
    ),
    "diff of bools": (paddle.diff, np.diff, MATRIX > 0),
    "diff to nothing": (lambda x: x.diff(6), lambda x: np.diff(x, 6), MATRIX),
    "frexp at the limits": (lambda x: list(x.frexp()), np.frexp, np.array([0, 5e-324, 1.7e308, -np.inf])),
}


@in_both_modes
@pytest.mark.parametrize("name", [*SMOOTH, *OTHERS])
def test_values(run, name):
    function, oracle, *arrays = (SMOOTH | OTHERS)[name]
    actual, expected = np.array(run(function, *arrays)), np.array(oracle(*arrays))
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, 1e-12, 1e-12)


@pytest.mark.parametrize("name", SMOOTH)
def test_first_and_second_derivatives(name):
    function, _, *arrays = SMOOTH[name]

    def results(*tensors):
        result = function(*tensors)
        return result if isinstance(result, list) else [result]

    check_derivatives(results, arrays, 2, True)


def gradient(function, values):
    x = paddle.to_tensor(values, "float64", stop_gradient=False)
    return paddle.grad(function(x).sum(), x)[0].numpy()


def test_gradients_at_awkward_points():
    same(gradient(paddle.median, [1, 2, 2, 3, 0]), [0, 0.5, 0.5, 0, 0])
    same(gradient(lambda x: paddle.hypot(x, x), [0]), [0.0])
    same(gradient(lambda x: paddle.logcumsumexp(x)[-1], [-np.inf, 5, -np.inf]), [0.0, 1, 0])
    same(gradient(lambda x: paddle.gammainc(paddle.ones_like(x), x), [0]), [1.0])
    same(gradient(paddle.nanmean, [1, np.nan, 3]), [0.5, 0, 0.5])


def test_median_is_the_lower_one_under_torch_keywords():
    x = paddle.to_tensor([[4, 1, 3, 2]])
    same(paddle.median(x, 1), np.float32([2.5]))
    same(list(paddle.median(x, dim=1)), [[2], [3]])
    same(paddle.median(input=x, mode="avg"), np.float32(2.5))
    out = paddle.empty([1]), paddle.empty([1])
    paddle.median(x, 1, mode="min", out=out)
    same(list(out), [[2], [3]])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_nextafter_steps_in_the_tensors_own_precision(dtype):
    x, y = np.array([1, 0, -2], dtype), np.array([2, -1, -2], dtype)
    same(eagerly(paddle.nextafter, x, y), np.nextafter(x, y))


@where_writes_show
def test_a_write_to_a_diagonal_reaches_the_matrix(run):
    def scale_diagonal(x):
        x = x.clone()
        x.diagonal(1).scale_(10)
        return x

    same(run(scale_diagonal, ramp1(2, 3)), [[1.0, 20, 3], [4, 5, 60]])


@in_both_modes
def test_a_total_in_place_without_an_axis_flattens(run):
    same(run(lambda x: x.clone().cumprod_(), ramp1(2, 2)), [1.0, 2, 6, 24])


def test_in_place_forms_write_through_views():
    x = paddle.to_tensor([[1, 2], [3, 4]], "int32")
    x[0].cumsum_(0)
    x[1].bitwise_left_shift_(2)
    x[:, 1].lcm_(6)
    same(x, np.int32([[1, 6], [12, 48]]))


def test_broadcast_shapes():
    assert paddle.broadcast_shapes([2, 1, 1], (3, 1), [4]) == [2, 3, 4]
    assert paddle.broadcast_shape([-1, 1, -1], [3, -1, -1]) == [3, -1, -1]
    assert paddle.broadcast_shapes() == []


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "do not broadcast", lambda x: paddle.broadcast_shape([2], [3])),
        (ValueError, r"range \[0, 1\]", lambda x: x.quantile(1.5)),
        (ValueError, "interpolation", lambda x: x.quantile(0.5, interpolation="cubic")),
        (TypeError, "`q` must be", lambda x: x.quantile("half")),
        (ValueError, "mode", lambda x: x.median(mode="max")),
        (ValueError, "not both", lambda x: paddle.trapezoid(x, x, 1.0)),
        (ValueError, "as many points", lambda x: paddle.trapezoid(x, x[0, :2])),
        (ValueError, "greater than or equal to 0", lambda x: paddle.gammainc(-x, x)),
        (ValueError, "`n` is -1", lambda x: x.polygamma(-1)),
        (ValueError, "does not broadcast", lambda x: x.reduce_as(x.T)),
        (ValueError, "same axis twice", lambda x: x.trace(0, 1, -1)),
        (IndexError, "out of range", lambda x: x.take(paddle.to_tensor([6]))),
        (IndexError, "out of range", lambda x: paddle.multiplex([x, x], paddle.to_tensor([[0], [-1]]))),
        (TypeError, "integer", lambda x: x.gcd(x)),
        (TypeError, "bool", lambda x: paddle.positive(x > 0)),
    ],
)
def test_bad_input_is_refused(error, message, call):
    with pytest.raises(error, match=message):
        call(paddle.to_tensor(ramp1(2, 3)))
