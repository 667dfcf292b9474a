"""Views, writes and hooks, where two tensors could share more than they should."""

import numpy as np
import pytest

import paddle
from paddlewheel.compiler.settings import settings

eager_and_converted = pytest.mark.parametrize("convert", [lambda function: function, paddle.jit.to_static])


@pytest.fixture(params=[np.inf, 0], ids=["arrays", "native"])
def on_both_paths(request):
    with settings.using(native_threshold=request.param):
        yield


def leaf(data):
    return paddle.to_tensor(data, "float64", stop_gradient=False)


@eager_and_converted
def test_a_view_loses_its_gradient_when_a_constant_overwrites_the_base(convert):
    def function(x):
        y = x * 2
        first = y[0]
        y.zero_()
        return first + x[1]

    x = leaf([1, 2])
    convert(function)(x).backward()
    assert x.grad.tolist() == [0, 1]


@eager_and_converted
def test_an_in_place_op_reads_a_view_as_it_is_now(convert):
    def function(x):
        y = x * x
        backwards = y[::-1]
        y[0] = x[1]
        return y.add_(backwards)

    assert convert(function)(leaf([0, 1, 2, 3])).tolist() == [10, 5, 5, 10]


def test_a_view_keeps_its_settings_when_the_base_is_written():
    y = leaf([1, 2]) * 2
    stopped, retaining = y[0], y[1]
    stopped.stop_gradient = True
    retaining.retain_grads()
    y.scale_(3)
    (retaining * 5).backward()
    assert stopped.stop_gradient and retaining.grad.item() == 5


def test_a_written_tensor_does_not_share_the_hooks_of_its_source():
    source, target, seen = leaf([1]) * 2, paddle.zeros([1], "float64"), []
    paddle.assign(source, target)
    target.register_hook(lambda gradient: seen.append(gradient.item()))
    (target * 3 + source).backward()
    assert seen == [3]


def test_writing_to_a_result_leaves_what_was_saved_for_its_gradient(on_both_paths):
    x = leaf([[1, 5], [7, 2]])
    x.max(1).add_(paddle.ones([2], "float64")).sum().backward()
    assert x.grad.tolist() == [[0, 1], [1, 0]]


def test_a_hook_that_writes_to_one_gradient_leaves_an_equal_one(on_both_paths):
    x, y = leaf([1]), leaf([1])
    second, first = y * 1, x * 1
    first.register_hook(lambda gradient: gradient.scale_(10))
    paddle.jit.to_static(lambda a, b: (a + b) * 3)(first, second).backward()
    assert (x.grad.item(), y.grad.item()) == (30, 3)


def test_the_gradients_of_parts_are_not_added_into_a_seed():
    x, seed = leaf([1, 2]), paddle.ones([2], "float64")
    (gradient,) = paddle.grad([x, x[0], x[::-1]], x, [seed, seed[0], seed * 2])
    assert gradient.tolist() == [4, 3] and seed.tolist() == [1, 1]


@eager_and_converted
def test_parts_have_second_derivatives(convert):
    x = leaf([1, 2, 3])
    (slope,) = paddle.grad(convert(lambda x: x[0] * x.unbind()[2] ** 2)(x), x, create_graph=True)
    assert slope.tolist() == [9, 0, 6]
    assert paddle.grad(slope.sum(), x)[0].tolist() == [6, 0, 8]
