"""What the tensor functions add to their ops: arguments, dtypes, `out=` and in-place forms."""

import inspect
import pickle

import numpy as np
import pytest

import paddle
from paddle import _C_ops


def test_functions_are_plain_documented_and_picklable():
    for name in paddle.tensor.__all__:
        function = getattr(paddle, name)
        assert inspect.isfunction(function) and function.__doc__, name
    assert pickle.loads(pickle.dumps([paddle.sin, paddle.log_])) == [paddle.sin, paddle.log_]


def test_pytorch_keywords():
    x = paddle.ones(size=[2, 3])
    assert paddle.sum(input=x, dim=0).tolist() == [2, 2, 2] and x.sum(0, True).shape == [1, 3]
    with pytest.raises(ValueError, match="twice"):
        x.mean(axis=0, dim=1)


def test_creation_dtypes():
    made = [
        paddle.full([1], 1),
        paddle.full([1], True),
        paddle.arange(3),
        paddle.arange(0, 1, 0.5),
        paddle.eye(1, dtype="int32"),
    ]
    assert [x.dtype.label for x in made] == ["float32", "bool", "int64", "float32", "int32"]
    assert paddle.zeros([paddle.to_tensor(2), 1], requires_grad=True).requires_grad


def test_impossible_shapes_are_refused():
    for shape in ([-1], [2**40, 2**40], [1] * 40):
        with pytest.raises(ValueError, match="shape"):
            paddle.zeros(shape)


def test_arange_is_exact_and_checks_its_step():
    assert paddle.arange(2**60, 2**60 + 3).tolist() == [2**60, 2**60 + 1, 2**60 + 2]
    assert paddle.arange(paddle.to_tensor([3])).tolist() == [0, 1, 2]
    for step in (0, paddle.to_tensor(0), paddle.to_tensor(0.0)):
        with pytest.raises(ValueError, match="step"):
            paddle.arange(0, 3, step)


def test_sizes_of_a_run_reach_creation_functions():
    program = paddle.static.Program()
    with paddle.static.program_guard(program), program.recorder.active():
        x = paddle.static.data("x", [None, 2])
        rows = paddle.shape(x)[0]
        results = [paddle.arange(rows), paddle.eye(rows), paddle.to_tensor([rows, 7]), x.numel(), x.var()]
        found = paddle.static.Executor().run(program, {"x": np.eye(2, dtype="float32")}, results)
    assert [array.tolist() for array in found] == [[0, 1], [[1, 0], [0, 1]], [2, 7], 4, pytest.approx(1 / 3)]


def test_rounded_division():
    x, y = paddle.to_tensor([-7, 7, 2**60 + 1]), paddle.to_tensor([2, -2, 1])
    assert paddle.divide(x, y, rounding_mode="trunc").tolist() == [-3, -3, 2**60 + 1]
    assert paddle.divide(x, y, rounding_mode="floor").tolist() == [-4, -4, 2**60 + 1]


def test_out_is_written_through_or_replaced():
    base = paddle.zeros([2, 2])
    paddle.add(paddle.ones([2]), paddle.ones([2]), alpha=2, out=base[0])
    assert base.tolist() == [[3, 3], [0, 0]]
    assert paddle.assign(np.arange(3), base) is base and base.tolist() == [0, 1, 2]


def test_in_place_forms():
    x = paddle.ones([2], "float16")
    assert x.add_(paddle.ones([2])) is x and (x.dtype, x.tolist()) == (paddle.float32, [2, 2])
    with pytest.raises(ValueError, match="in place"):
        x.add_(paddle.ones([3, 2]))
    with pytest.raises(TypeError, match="in place"):
        paddle.arange(2)[:1].sqrt_()
    assert x.less_than_(paddle.to_tensor([1, 3])).tolist() == [False, True] and x.dtype is paddle.bool


def test_seed_and_state_repeat_the_stream():
    paddle.seed(3)
    first, state, second = paddle.rand([4]).tolist(), paddle.get_rng_state(), paddle.rand([4]).tolist()
    paddle.set_rng_state(state)
    assert paddle.rand([4]).tolist() == second != first
    paddle.seed(3)
    assert paddle.rand([4]).tolist() == first


@pytest.mark.parametrize(
    ("draw", "mean", "deviation"),
    [
        (lambda n: paddle.normal(2.0, 3.0, [n]), 2, 3),
        (lambda n: paddle.normal(paddle.ones([n]), 2.0), 1, 2),
        (lambda n: paddle.zeros([n]).normal_(), 0, 1),
        (lambda n: paddle.zeros([n]).uniform_(-1, 1), 0, 3**-0.5),
        (lambda n: paddle.randint(-1, 2, [n]), 0, (2 / 3) ** 0.5),
        (lambda n: paddle.randint(0, 3 * 2**61, [n]) < 2**61, 1 / 3, 2**0.5 / 3),
        (lambda n: paddle.bernoulli(paddle.full([n], 0.2)), 0.2, 0.4),
    ],
)
def test_distributions(draw, mean, deviation):
    paddle.seed(1)
    values = draw(10_000).numpy()
    assert [values.mean(), values.std()] == pytest.approx([mean, deviation], abs=deviation * 0.04)


def test_impossible_draws_are_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        paddle.bernoulli(paddle.to_tensor([1.5]))
    with pytest.raises(ValueError, match="int32"):
        paddle.randint(0, 2**40, dtype="int32")


def test_flags_are_hints_or_refused():
    paddle.set_flags({"FLAGS_use_mkldnn": False})
    with pytest.raises(NotImplementedError):
        paddle.set_flags({"FLAGS_use_mkldnn": True, "FLAGS_enable_pir_api": False})
    assert paddle.get_flags("FLAGS_use_mkldnn") == {"FLAGS_use_mkldnn": False}
    with pytest.raises(ValueError, match="no flag"):
        paddle.get_flags(["FLAGS_typo"])


def test_c_ops_convert_their_arguments():
    x = _C_ops.full([paddle.to_tensor(2), 3], np.float32(1), "float32", paddle.CPUPlace())
    assert _C_ops.sum(x, _C_ops.full_int_array([1], paddle.int64), None, False).tolist() == [3, 3]
    assert _C_ops.add_(x, x) is x and _C_ops.reshape_(x, [6]) is x and x.tolist() == [2] * 6
    assert not hasattr(_C_ops, "no_such_op")


def test_c_ops_update_state():
    param, velocity, rate = paddle.to_tensor([1.0], stop_gradient=False), paddle.ones([1]), paddle.ones([1])
    _C_ops.momentum_(param, paddle.full([1], 2), velocity, rate, None, 0.5)
    assert (param.item(), velocity.item()) == (-1.5, 2.5)
    mean, variance = paddle.zeros([1]), paddle.zeros([1])
    batch = paddle.to_tensor([[0.0], [4.0]])
    _C_ops.batch_norm_(batch, mean, variance, None, None, False, 0.5, 1e-5, "NCHW", False, False)
    assert (mean.item(), variance.item()) == (1, 2)
