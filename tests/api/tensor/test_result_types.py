"""The dtypes of results, and where they cost a fraction. The odd values are those of Paddle 3.3.1."""

import numpy as np
import pytest

import paddle

from modes import eagerly, in_every_mode, same, where_writes_show

WHOLE = np.array([[1, -2, 3], [0, 7, -4]])


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("int", "int64"),
        ("float", "float64"),
        ("complex", "complex128"),
        ("half", "float16"),
        ("short", "int16"),
        ("long", "int64"),
        ("<f4", "float32"),
        ("Float32", "float32"),
        (int, "int64"),
    ],
)
def test_dtype_names_are_numpys(name, label):
    assert paddle.ones([1]).astype(name).dtype is getattr(paddle, label)


def test_methods_and_attributes_named_int_and_float_have_32_bits():
    x = paddle.ones([1], "float64")
    assert (x.int().dtype, x.float().dtype) == (paddle.int, paddle.float) == (paddle.int32, paddle.float32)


@pytest.mark.parametrize("name", ["flaot", "object", "f4,(", ""])
def test_other_names_are_refused(name):
    with pytest.raises(TypeError, match="is not a dtype"):
        paddle.ones([1]).astype(name)


@in_every_mode
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x.mean(0), np.array([0, 2, 0])),
        (lambda x: (x > 5).mean(1), np.array([False, True])),
        (lambda x: x.astype("int8").mean(0), np.float32([0.5, 2.5, -0.5])),
        (lambda x: x.var(0), np.array([1, 41, 25])),
        (lambda x: x.var(1, unbiased=False), np.array([4, 20])),
        (lambda x: x.std(0), np.sqrt(np.float32([1, 41, 25]))),
        (lambda x: x.nanmedian(0), np.array([0, 2, 0])),
        (lambda x: (x * 100).astype("uint8").sum(), np.int64(500)),
        (lambda x: x.astype("int32").sum(1), np.int64([2, 3])),
        (lambda x: x.pow(2.5), WHOLE**2),
        (lambda x: x**2.0, np.float32(WHOLE**2)),
        (lambda x: x.remainder(2.5), WHOLE % 2),
        (lambda x: x % 2.5, np.float32(WHOLE % 2.5)),
        (lambda x: x.equal(1.5), WHOLE == 1),
        (lambda x: x.scale(2.5, 1.5), WHOLE * 2 + 1),
        (lambda x: x.scale(paddle.to_tensor(2.5)), WHOLE * 2),
        (lambda x: (x * 17).round(-1), WHOLE * 17),
        (lambda x: paddle.atan2(x * 0, x), np.arctan2(0, WHOLE)),
    ],
)
def test_integers(run, function, expected):
    same(run(function, WHOLE), expected)


@where_writes_show
def test_integers_clipped_in_place(run):
    same(run(lambda x: (x * 1).clip_(0.5, 2.5), WHOLE), np.clip(WHOLE, 0, 2))


def test_integers_stay_such_in_a_saved_model(tmp_path):
    def function(x):
        return x**2, x.mean(0), x**2.0, x.scale(2.5)

    spec = [paddle.static.InputSpec([-1, 3], "int64")]
    paddle.jit.save(paddle.jit.to_static(function, spec, full_graph=True), str(tmp_path / "model"))
    found = eagerly(paddle.jit.load(str(tmp_path / "model")), WHOLE)
    same(found, [WHOLE**2, np.array([0, 2, 0]), np.float32(WHOLE**2), WHOLE * 2])


@pytest.mark.parametrize("default", ["bfloat16", "float64"])
def test_integers_become_float32_whatever_the_default(default):
    x = paddle.to_tensor([1001])
    paddle.set_default_dtype(default)
    try:
        results = [x / 2, x * 0.5, x / x, x**0.5, x.sqrt(), x.median(), x.std()]
    finally:
        paddle.set_default_dtype("float32")
    assert {y.dtype for y in results} == {paddle.float32} and results[0].item() == 500.5


@in_every_mode
def test_a_number_outside_the_range_of_the_dtype(run):
    found = run(lambda x: (x / 256, x < 256, x > -1, x + -1, x & -2), np.uint8([1, 255]))
    same(found, [np.float32([1, 255]) / 256, [True, True], [True, True], *np.uint8([[0, 254], [0, 254]])])


@in_every_mode
@pytest.mark.parametrize(
    "function",
    [
        paddle.logaddexp,
        paddle.maximum,
        lambda x, y: paddle.maximum(x, y.sum()),
        lambda x, y: paddle.add_n([x, y]) - 1,
        lambda x, y: paddle.dist(x, y) + 1,
        lambda x, y: paddle.lerp(x, y, 1.0),
        lambda x, y: paddle.copysign(x, y) * y,
        lambda x, y: (x * 1).multiply_(y),
        paddle.dot,
        paddle.vecdot,
    ],
)
def test_float16_beside_float32_does_not_overflow(run, function):
    same(run(function, np.float16([1]), np.float32([1e5])).ravel(), np.float32([1e5]))


def test_a_float_result_in_place_brings_its_dtype_but_not_into_a_view():
    x, base = paddle.to_tensor([1, 3]), paddle.ones([2, 1], "float16")
    assert x.divide_(paddle.to_tensor([2, 2])) is x
    same(x, np.float32([0.5, 1.5]))
    base[0].add_(paddle.ones([1]))
    same(base, np.float16([[2], [1]]))


def test_gradient_through_an_in_place_change_of_dtype():
    x = paddle.to_tensor([2.0], stop_gradient=False)
    (x * 1).multiply_(paddle.to_tensor([3.0], "float64")).backward()
    same(x.grad, np.float32([3]))


@in_every_mode
def test_arrays_as_exponents_and_factors(run):
    found = run(lambda x: (x ** np.array([1.0, 2]), x @ np.ones(2), np.ones(1) @ x), np.float32([[2, 3]]))
    same(found, [np.float64([[2, 9]]), np.float32([5]), np.float32([2, 3])])


def test_complex_numbers_are_ordered_by_real_and_then_imaginary_part():
    x, y = paddle.to_tensor([1 + 1j, 1 + 2j, 9j]), paddle.to_tensor([1 + 2j, 1 + 1j, 1])
    same(x < y, [True, False, True])
