import copy
import math

import numpy as np
import pytest

import paddle
from paddle import nn, static
from paddle.nn import initializer as init

from modes import record


def filled(initializer, shape, dtype="float32"):
    return paddle.create_parameter(shape, dtype, default_initializer=initializer).numpy()


@pytest.mark.parametrize(
    ("initializer", "shape", "variance", "is_uniform"),
    [
        (None, [50, 200], 2 / 250, True),
        (init.XavierInitializer(False), [50, 200], 2 / 250, False),
        (init.MSRAInitializer(), [50, 200], 2 / 50, True),
        (init.NormalInitializer(scale=2), [50, 200], 4, False),
        (init.UniformInitializer(-3, 3), [50, 200], 3, True),
        (init.XavierNormal(gain=2), [50, 200], 8 / 250, False),
        (init.XavierUniform(fan_in=1), [40, 30, 3, 3], 2 / 361, True),
        (init.KaimingNormal(), [50, 200], 2 / 50, False),
        (init.KaimingNormal(mode="fan_out"), [40, 30, 3, 3], 2 / 360, False),
        (init.KaimingUniform(None, 1.0, "leaky_relu"), [40, 30, 3, 3], 1 / 270, True),
        (init.Normal(0, 3), [50, 200], 9, False),
        (init.Uniform(-3, 3), [50, 200], 3, True),
    ],
)
def test_spread(initializer, shape, variance, is_uniform):
    paddle.seed(0)
    values = filled(initializer, shape) / math.sqrt(variance)
    assert abs(values.mean()) < 0.05 and values.std() == pytest.approx(1, abs=0.03)
    assert (np.abs(values).max() < 1.7321) == is_uniform


def test_truncation_bounds_are_values():
    values = filled(init.TruncatedNormal(1, 2, a=-1, b=2), [2000])
    assert -1 <= values.min() < -0.9 and 1.9 < values.max() <= 2


def test_dirac_is_the_identity():
    x = paddle.rand([1, 4, 5, 5])
    conv = nn.Conv2D(4, 4, 3, padding=1, groups=2, weight_attr=init.Dirac(2), bias_attr=False)
    np.testing.assert_allclose(conv(x).numpy(), x.numpy(), atol=1e-6)


def test_bilinear():
    kernel = filled(init.Bilinear(), [2, 1, 3, 3])[1, 0]
    np.testing.assert_allclose(16 * kernel, [[1, 5, 7], [3, 11, 11], [3, 7, 5]])


def test_assign():
    values = filled(init.Assign([1, 2, 3]), [2, 2], "float64")
    assert values.dtype == np.float64 and values.tolist() == [1, 2, 3]
    weight = nn.Linear(2, 3).weight
    init.Assign(np.ones((3, 2)))(weight)
    assert weight.shape == [3, 2] and weight.trainable
    with pytest.raises(ValueError, match=r"shape \[3, 2\]"):
        record(lambda: paddle.create_parameter([2, 3], "float32", attr=init.Assign(np.ones((3, 2)))))


def test_precedence():
    init.set_global_initializer(init.Constant(2), init.Constant(3))
    try:
        plain, special = nn.Linear(1, 1), nn.Linear(1, 1, paddle.ParamAttr(initializer=init.Constant(4)))
    finally:
        init.set_global_initializer(None)
    assert (plain.weight.item(), plain.bias.item(), special.weight.item()) == (2, 3, 4)
    assert nn.Linear(1, 1).bias.item() == 0


def test_bad_arguments():
    with pytest.raises(TypeError, match="needs an initializer"):
        filled(None, [2], "int32")
    with pytest.raises(ValueError, match="negative"):
        filled(None, [-1])
    with pytest.raises(ValueError, match="nonlinearity"):
        init.calculate_gain("gelu")


def test_static_parameters_are_filled_by_the_startup_program():
    main, startup = static.Program(), static.Program()
    paddle.enable_static()
    try:
        with static.program_guard(main, startup), static.scope_guard(static.Scope()):
            layer = nn.Linear(1, 2, weight_attr="shared")
            assert nn.Linear(1, 2, weight_attr="shared").weight is layer.weight
            init.Assign([[3, 4]])(layer.weight)
            twin = copy.deepcopy(layer)
            outputs = [part(paddle.ones([1, 1])) for part in (layer, twin)]
            executor = static.Executor()
            executor.run(startup)
            layer.set_state_dict({"weight": np.ones((1, 2), "float32"), "bias": np.ones(2, "float32")})
            assert [y.tolist() for y in executor.run(main, fetch_list=outputs)] == [[[2, 2]], [[3, 4]]]
    finally:
        paddle.disable_static()


@pytest.mark.parametrize("shape", [(5, 3), (3, 2, 4)])
def test_orthogonal(shape):
    matrix = nn.init.orthogonal_(paddle.empty(shape), 2).numpy().reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svdvals(matrix), 2, 1e-5)


@pytest.mark.parametrize(
    ("name", "args", "mean", "std"),
    [
        ("constant_", (3,), 3, 0),
        ("zeros_", (), 0, 0),
        ("ones_", (), 1, 0),
        ("eye_", (), 0.005, 0.0705),
        ("uniform_", (1, 4), 2.5, 0.75**0.5),
        ("normal_", (1, 2), 1, 2),
        ("trunc_normal_", (0, 1, 0, 9), 0.798, 0.603),
        ("xavier_uniform_", (3, 8, 10), 0, 1),
        ("xavier_normal_", (150**0.5,), 0, 1),
        ("kaiming_uniform_", (1,), 0, 0.1),
        ("kaiming_normal_", (0, "fan_out"), 0, 0.1),
    ],
)
def test_init_functions(name, args, mean, std):
    paddle.seed(0)
    weight = paddle.create_parameter([100, 200], "float32")
    assert getattr(nn.init, name)(weight, *args) is weight
    assert (weight.numpy().mean(), weight.numpy().std()) == pytest.approx((mean, std), abs=0.03 * std)


@pytest.mark.parametrize("kind", ["Normal", "TruncatedNormal", "Uniform", "Xavier", "MSRA"])
def test_a_seed_repeats_the_values(kind):
    first, again, other = (filled(getattr(init, f"{kind}Initializer")(seed=n), [4]) for n in (1, 1, 2))
    assert (first == again).all() and (first != other).all()


def test_a_subclass_may_count_the_fans():
    class Wide(init.KaimingUniform):
        def _compute_fans(self, var):
            return 6e6, 1

    assert abs(filled(Wide(), [2, 9])).max() <= 1e-3
