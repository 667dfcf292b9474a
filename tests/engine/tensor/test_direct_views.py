"""Views and writes that NumPy carries out in eager mode must be what the ops' own rules give."""

import itertools
import random

import numpy as np
import pytest

import paddle
from paddlewheel.ops.shape import manipulation, views
from paddlewheel.recording.recorder import Recorder
from paddlewheel.runtime.plan_cache import plan_counts
from paddlewheel.support.errors import PaddleError

SHAPES = [(), (1,), (6,), (2, 3), (2, 1, 3), (0, 3)]
SIZES = [tuple(each) for rank in range(4) for each in itertools.product((-2, -1, 0, 1, 2, 3, 6), repeat=rank)]
AXES = [tuple(each) for rank in range(4) for each in itertools.product(range(-4, 4), repeat=rank)][::3]


def leaf(*shape):
    return paddle.to_tensor(np.arange(float(np.prod(shape))).reshape(shape), stop_gradient=False)


def outcome(op, x, attributes):
    try:
        return op(x, *attributes).dims
    except PaddleError as error:
        return type(error), str(error)


def slices():
    rng = random.Random(0)
    for rank in [1, 2, 3] * 200:
        choices = (range(-1, 5), range(-1, 4), (-2, -1, 0, 1, 1, 1, 2))
        yield tuple(tuple(rng.choices(each, k=rank)) for each in choices)


@pytest.mark.parametrize(
    ("op", "cases"),
    [
        (views.reshape, [(each,) for each in [*SIZES, (1,) * 40 + (-1,)]]),
        (views.reshape_to, [(each,) for each in SIZES]),
        (views.transpose, [(each,) for each in AXES]),
        (views.extract_slice, list(slices())),
        (manipulation.squeeze, [(each,) for each in AXES]),
        (manipulation.unsqueeze, [(each,) for each in AXES]),
        (manipulation.flatten, list(itertools.product(range(-4, 4), repeat=2))),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_direct_view_has_the_shape_or_the_error_of_the_recorded_op(op, cases):
    for x in itertools.starmap(leaf, SHAPES):
        for attributes in cases:
            with Recorder(lowers=True).active():
                expected = outcome(op, x, attributes)
            assert outcome(op, x, attributes) == expected, (x.dims, attributes)


def test_views_of_new_shapes_and_their_gradients_need_no_plan():
    before = plan_counts.copy()
    for size in range(101, 105):
        x = leaf(size, 2, 3)
        y = x.reshape([0, -1]).unsqueeze(0).transpose([2, 0, 1]).squeeze(1)[1:, size - 1].flatten()
        y = paddle.slice(y.view([1, 5]).unbind()[0], [0], [1], [size])
        (gradient,) = paddle.grad(y, x, y.detach())
        expected = np.zeros((size, 6))
        expected[-1, 2:] = x.numpy().reshape(size, 6)[-1, 2:]
        np.testing.assert_array_equal(gradient.numpy(), expected.reshape(size, 2, 3))
    assert plan_counts == before


def test_a_reshape_that_has_to_copy_is_no_view_and_still_has_gradients_of_any_order():
    x = leaf(2, 3)
    y = (x * 1).t()
    flat = y.reshape([6])
    assert not flat._is_shared_buffer_with(y)
    (first,) = paddle.grad((flat**3).sum(), x, create_graph=True)
    (second,) = paddle.grad(first.sum(), x)
    np.testing.assert_allclose(first.numpy(), 3 * x.numpy() ** 2)
    np.testing.assert_allclose(second.numpy(), 6 * x.numpy())


def test_the_gradient_of_a_view_is_not_the_memory_of_its_seed():
    x, seed = leaf(2, 3), paddle.ones([6], "float64")
    x.reshape([6]).backward(seed)
    x.grad.scale_(5)
    assert seed.tolist() == [1] * 6


def test_a_view_keeps_the_bounds_that_a_tensor_had_when_it_was_made():
    x, end = leaf(4) * 1, paddle.to_tensor(2)
    head = x[:end]
    end.add_(paddle.to_tensor(2))
    x.scale_(3)
    (gradient,) = paddle.grad(head, x)
    assert gradient.tolist() == [1, 1, 0, 0]


def test_a_write_through_a_plainly_indexed_view_reaches_the_history_of_its_base():
    x, value = leaf(2, 3, 2), leaf(2)
    y = x * 1
    y[None, ..., 1:, 0][0, np.int64(1)] = value * 2
    y.sum().backward()
    expected = np.ones((2, 3, 2))
    expected[1, 1:, 0] = 0
    np.testing.assert_array_equal(x.grad.numpy(), expected)
    assert value.grad.tolist() == [2, 2]


def test_an_assignment_reads_all_of_an_overlapping_value_first():
    x = paddle.arange(8)
    x[::2] = x[1:5]
    assert x.tolist() == [1, 1, 2, 3, 3, 5, 4, 7]


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
@pytest.mark.parametrize("other", [lambda x: 0.3, lambda x: x[0], lambda x: x.t(), lambda x: x.double() + 1])
def test_arithmetic_in_place_gives_what_the_function_gives(name, other):
    x = paddle.to_tensor(np.linspace(0, 2, 9, dtype="float32").reshape(3, 3))
    expected = getattr(paddle, name)(x, other(x))
    assert getattr(x, f"{name}_")(other(x)) is x
    np.testing.assert_array_equal(x.numpy(), expected.astype(x.dtype).numpy())


@pytest.mark.parametrize(
    "change",
    [lambda x: x.add_(1.0), lambda x: x.__setitem__(0, 1.0), lambda x: x.__setitem__(x > 0, 2.0)],
    ids=["add_", "index", "mask"],
)
def test_a_backward_pass_notices_a_direct_write(change):
    factor = paddle.ones([3], "float64")
    product = leaf(3) * factor
    change(factor)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def test_arithmetic_in_place_does_not_broadcast_its_target():
    x = paddle.ones([3])
    with pytest.raises(ValueError, match="cannot write shape"):
        x.add_(paddle.ones([2, 3]))
    assert x.tolist() == [1, 1, 1]
