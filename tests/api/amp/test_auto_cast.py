"""Which dtype each kind of op gets, in every mode."""

import threading

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddle.amp import auto_cast
from paddlewheel.tensor.tensor import storage_of

NARROW = pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
LEVELS = {
    "OD": {"level": "OD"},
    "O1": {},
    "O2": {"level": "O2"},
    "pure": {"level": "O2", "use_promote": False},
}
DATA = np.linspace(0.1, 1.6, 16, dtype="float32").reshape(4, 4)


def eagerly(function, array):
    return function(paddle.to_tensor(array)).numpy()


def converted(function, array):
    static = paddle.jit.to_static(function, full_graph=True)
    result = eagerly(static, array)
    assert static.get_traced_count() == 1
    return result


def in_a_program(function, array):
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
            result = function(paddle.static.data("x", [-1, *array.shape[1:]], array.dtype))
            return paddle.static.Executor().run(feed={"x": array}, fetch_list=[result])[0]
    finally:
        paddle.disable_static()


every_mode = pytest.mark.parametrize("run", [eagerly, converted, in_a_program])


def image(x):
    return x.reshape([1, 1, 4, 4])


def statistics():
    return paddle.zeros([4]), paddle.ones([4]), paddle.ones([4]), paddle.zeros([4])


# A function of a float32 and a narrow tensor, and the levels at which its result is narrow.
CASES = {
    "matmul": (lambda wide, narrow: wide @ wide, "OD O1 O2 pure"),
    "linear": (lambda wide, narrow: F.linear(wide, wide, wide[0]), "OD O1 O2 pure"),
    "conv": (lambda wide, narrow: F.conv2d(image(wide), image(wide), wide[0, :1]), "OD O1 O2 pure"),
    "relu": (lambda wide, narrow: F.relu(narrow), "O1 O2 pure"),
    "small float32 sum": (lambda wide, narrow: wide + wide, "pure"),
    "mixed sum": (lambda wide, narrow: narrow + wide, "pure"),
    "number": (lambda wide, narrow: 2.0 * narrow, "O1 O2 pure"),
    "float32 and number": (lambda wide, narrow: wide * 2.0, "pure"),
    "view": (lambda wide, narrow: wide.reshape([-1]), ""),
    "softmax": (lambda wide, narrow: F.softmax(narrow), "O2 pure"),
    "power": (lambda wide, narrow: narrow**2, "O2 pure"),
    "mse_loss": (lambda wide, narrow: F.mse_loss(narrow, narrow.T), "O2 pure"),
    "layer_norm": (lambda wide, narrow: F.layer_norm(narrow, 4, wide[0], wide[1]), "O2 pure"),
    "batch_norm": (lambda wide, narrow: F.batch_norm(narrow, *statistics(), training=True), "O1 O2 pure"),
    "embedding": (lambda wide, narrow: F.embedding(paddle.arange(2), narrow), ""),
}


@every_mode
@NARROW
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_dtypes(run, dtype, level, case):
    function, narrow_at = CASES[case]

    def mixed(x):
        with auto_cast(dtype=dtype, **LEVELS[level]):
            return function(x, x.astype(dtype))

    result = paddle.to_tensor(run(mixed, DATA))
    assert result.dtype == getattr(paddle, dtype if level in narrow_at.split() else "float32")
    exact = eagerly(lambda x: function(x, x), DATA)
    np.testing.assert_allclose(result.astype("float32").numpy(), exact, rtol=0.03, atol=0.03)


@every_mode
@pytest.mark.parametrize(("dtype", "rounded"), [("float16", 1 + 2**-10), ("bfloat16", 1)])
def test_operands_are_rounded_and_sums_are_not(run, dtype, rounded):
    @auto_cast(dtype=dtype)
    def total(x):
        return (x @ paddle.ones([4096, 1])).astype("float32")

    assert run(total, np.full((1, 4096), 1 + 2**-10 + 2**-13, "float32")).item() == 4096 * rounded


def test_nothing_is_cast_inside_a_composite_or_a_gradient():
    def gradient():
        x = paddle.to_tensor(DATA, stop_gradient=False)
        with auto_cast(custom_white_list={"multiply", "exp", "reduce_sum", "matrix_product"}):
            y = F.softmax(x)[0, 0] + F.gelu(x)[1, 1]
        return y, x

    exact = paddle.to_tensor(DATA, stop_gradient=False)
    (F.softmax(exact)[0, 0] + F.gelu(exact)[1, 1]).backward()
    y, x = gradient()
    with auto_cast(level="O2", use_promote=False):
        y.backward()
    np.testing.assert_array_equal(x.grad.numpy(), exact.grad.numpy(), strict=True)


def test_custom_lists_take_precedence_and_old_names():
    x = paddle.to_tensor(DATA)
    with auto_cast(custom_white_list=["elementwise_add", "softmax"], custom_black_list={"matmul_v2"}):
        assert (x + x).dtype == (x + 1).dtype == F.softmax(x).dtype == paddle.float16
        assert (
            (x.astype("float16") @ x.astype("float16")).dtype == F.linear(x, x, x[0]).dtype == paddle.float32
        )
    with auto_cast(custom_black_list={"linear_v2"}):
        assert (F.linear(x, x).dtype, (x @ x).dtype) == (paddle.float32, paddle.float16)


def test_other_dtypes_are_left_alone():
    with auto_cast():
        for dtype in ("float64", "int64", "bfloat16"):
            x = paddle.ones([2, 2], dtype)
            assert (x @ x).dtype == x.dtype


def test_nesting_and_threads():
    x, seen = paddle.ones([2, 2]), []
    with auto_cast():
        with auto_cast(dtype="bfloat16"):
            assert ((x @ x).dtype, paddle.get_autocast_dtype()) == (paddle.bfloat16, "bfloat16")
        for off in (auto_cast(False), auto_cast(level="O0"), paddle.autocast("cpu", enabled=False)):
            with off:
                assert ((x @ x).dtype, paddle.is_autocast_enabled()) == (paddle.float32, False)
        thread = threading.Thread(target=lambda: seen.append((x @ x).dtype))
        thread.start()
        thread.join()
        assert (x @ x).dtype == paddle.float16
    assert seen == [(x @ x).dtype] == [paddle.float32]


def test_a_converted_function_follows_its_callers_policy():
    product, x = paddle.jit.to_static(lambda x: x @ x), paddle.ones([2, 2])
    for _ in range(2):
        assert product(x).dtype == paddle.float32
        with auto_cast():
            assert product(x).dtype == paddle.float16
    assert product.get_traced_count() == 2


def test_writes_initialisers_and_steps_keep_their_precision():
    def trained():
        paddle.seed(0)
        layer = nn.Linear(4, 4)
        x = paddle.to_tensor(DATA)
        x.add_(x)
        x[x > 2] = 1 / 3
        x[paddle.to_tensor([0, 2])] = x[1]
        layer.weight.grad = x
        paddle.optimizer.Adam(parameters=layer.parameters(), grad_clip=nn.ClipGradByGlobalNorm(1)).step()
        return np.stack([x.numpy(), layer.weight.numpy()])

    np.testing.assert_array_equal(auto_cast(**LEVELS["pure"])(trained)(), trained(), strict=True)


def test_a_parameter_is_cast_once_per_value():
    layer, x = nn.Linear(256, 256, bias_attr=False), paddle.ones([64, 256])
    with auto_cast():
        layer(x), layer(x)
        (kept,) = storage_of(layer.weight).derived.values()
        layer(x)
        assert next(iter(storage_of(layer.weight).derived.values())) is kept
        layer.weight.set_value(paddle.ones([256, 256]))
        assert (layer(x) == 256).all()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"level": "O3"}, ValueError),
        ({"dtype": "float32"}, ValueError),
        ({"custom_white_list": {"add"}, "custom_black_list": {"elementwise_add"}}, ValueError),
        ({"custom_black_list": "matmul"}, TypeError),
    ],
)
def test_bad_settings_are_refused(arguments, error):
    with pytest.raises(error, match="auto_cast"):
        auto_cast(**arguments)


@every_mode
@pytest.mark.parametrize("shape", [(), (3,)])
@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda x: x * 65536.0, 0.25),
        (lambda x: x / 1e5, 5e4),
        (lambda x: 1e-8 * x, 5e4),
        (lambda x: 100_000 / x, 4),
        (lambda x: x - 70_000, 6e4),
        (lambda x: x % 1e5, 3),
    ],
)
def test_a_number_beside_a_narrow_tensor_is_not_rounded(run, shape, function, x):
    x = np.full((1, *shape), x, "float16")
    expected = function(x[0].astype("float32")).astype("float16")
    np.testing.assert_array_equal(run(lambda x: function(x[0]), x), expected, strict=True)


def test_nor_is_it_in_the_gradient():
    x = paddle.full([2], 2.0**-10, "float16").requires_grad_()
    (x * 2.0**17).backward(paddle.full([2], 2.0**-10, "float16"))
    assert (x.grad.dtype, x.grad.tolist()) == (paddle.float16, [128, 128])


def test_nor_is_it_in_functions_of_several_ops():
    x = paddle.full([1], 60_000, "float16")
    assert paddle.lerp(x * 0, x, 1e-8).item() == pytest.approx(6e-4, rel=1e-3)
    assert paddle.divide(x, 30_001, rounding_mode="floor").item() == 1


@NARROW
def test_uniform_numbers_do_not_round_up_to_their_bound(dtype):
    paddle.seed(0)
    assert 0.99 < paddle.rand([20_000], dtype).max() < 1


def test_rotary_angles_stay_exact():
    def angles(frequencies, positions):
        with paddle.amp.auto_cast():
            return paddle.matmul(frequencies, positions)

    frequencies, positions = paddle.rand([2, 4, 1]), paddle.full([2, 1, 3], 4099.0)
    for call in (angles, paddle.jit.to_static(angles)):
        np.testing.assert_array_equal(call(frequencies, positions), frequencies * positions)
    assert angles(positions, paddle.rand([2, 3, 1])).dtype == paddle.float16
