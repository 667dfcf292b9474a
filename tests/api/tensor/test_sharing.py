"""Which tensors share memory, and what a write does to their histories. Values are Paddle's."""

import ctypes

import numpy as np
import pytest

import paddle
from paddle import nn


def leaf(*values):
    return paddle.to_tensor([float(value) for value in values], stop_gradient=False)


@pytest.mark.parametrize("convert", [lambda layer: layer, paddle.jit.to_static])
def test_weights_are_swapped_through_data(convert):
    layer, x = nn.Linear(256, 256), paddle.ones([64, 256])
    layer.weight.set_value(np.ones((256, 256), "float32"))
    run, backup = convert(layer), layer.weight.data
    for weights, expected in ((backup, 256), (paddle.zeros([256, 256]), 0), (backup, 256)):
        layer.weight.data = weights
        for _ in range(3):  # packed weights are kept from their second use on
            assert (run(x) == expected).all()


def test_a_converted_function_swaps_weights_too():
    weight, average = leaf(1), paddle.to_tensor([5.0])

    def evaluate(x):
        backup, weight.data = weight.data, average
        out = x * weight
        weight.data = backup
        return out

    with pytest.warns(UserWarning, match="eagerly"):
        assert paddle.jit.to_static(evaluate)(paddle.ones([1])).item() == 5 and weight.item() == 1


def test_data_is_rebound_inside_a_recording():
    def function(x):
        y = x * 2
        before, y.data = y.data, x * 5
        return before, y

    x = leaf(1)
    before, y = paddle.jit.to_static(function, full_graph=True)(x)
    y.backward()
    assert (before.item(), y.item(), x.grad.item()) == (2, 5, 2)


def test_a_converted_function_sees_data_move_within_one_storage():
    flags, flag = paddle.to_tensor([1, 2]), paddle.to_tensor([0])
    run = paddle.jit.to_static(lambda x: x * flag.tolist()[0])
    for index in range(2):
        flag.data = flags[index : index + 1]
        assert run(paddle.ones([1])).item() == index + 1


def test_tied_weights_take_both_steps():
    first, second = nn.Parameter(paddle.ones([2])), nn.Parameter(paddle.zeros([2]))
    optimizer = paddle.optimizer.SGD(1.0, [first, second])
    second.data = first.data
    (first + 2 * second).sum().backward()
    optimizer.step()
    assert first.tolist() == second.tolist() == [-2, -2]


def test_views_and_saved_tensors_keep_the_former_data():
    x = leaf(1, 2)
    view, square = x[:1], (x * x).sum()
    x.data = paddle.to_tensor([7.0, 8.0])
    (square + view.sum()).backward()
    assert (view.tolist(), x.tolist(), x.grad.tolist()) == ([1], [7, 8], [3, 4])
    column, matrix = paddle.zeros([1]), paddle.zeros([2, 2])
    column.data = matrix[:, 1]
    column.fill_(3)
    assert matrix.tolist() == [[0, 3], [0, 3]]


@pytest.mark.parametrize(
    "share",
    [
        lambda x, y: y.reconstruct_from_(x),
        lambda x, y: y.apply_(lambda _: x),
        lambda x, y: x._share_buffer_to(y),
        lambda x, y: x._share_underline_tensor_to(y),
        lambda x, y: y.get_tensor()._share_data_with(x.get_tensor()),
    ],
)
def test_other_ways_to_share(share):
    x, y = paddle.ones([2]), paddle.zeros([2])
    former = y.detach()
    share(x, y)
    x.fill_(3)
    assert (y.tolist(), former.tolist()) == ([3, 3], [0, 0])


def test_same_object_view_or_copy():
    x = paddle.ones([2, 2])
    assert x.reshape([2, 2]) is x.rot90(0) is x.to(x.dtype) is x
    views, copy = [paddle.Tensor(x), x._slice(0, 1), paddle.cartesian_prod([x[0]])], x.to("float32")
    x.zero_()
    assert copy.all() and not any(view.any() for view in views)


def test_a_write_through_the_address_reaches_packed_weights():
    layer, x = nn.Linear(256, 256), paddle.ones([64, 256])
    address = layer.weight.data_ptr()
    for _ in range(3):
        assert layer(x).any()
    ctypes.memset(address, 0, 4 * layer.weight.size)
    assert not layer(x).any()


@pytest.mark.parametrize(
    "change",
    [
        lambda x: paddle.optimizer.SGD(0.5, [x]).step(),
        lambda x: x.set_value(np.float32([3])),
        lambda x: x.copy_(paddle.to_tensor([3.0])),
        lambda x: x.get_tensor().set(np.float32([3]), paddle.CPUPlace()),
    ],
)
def test_a_backward_pass_reads_updated_weights(change):
    weight, x = leaf(4), leaf(2)
    out = weight * x
    out.backward(retain_graph=True)
    x.clear_grad()
    change(weight)
    out.backward()
    assert x.grad.item() == 3


def test_assign_passes_on_a_history_or_keeps_the_old_one():
    x, output = leaf(1), leaf(2)
    paddle.assign(paddle.ones([1]), output)
    assert output.is_leaf and not output.stop_gradient
    (paddle.assign(x, output) * 3).backward()
    assert x.grad.item() == 3 and output.grad is None
    x = leaf(1)
    (x * 2).copy_(paddle.ones([1])).backward()
    assert x.grad.item() == 2


def test_increment_and_fill_keep_a_gradient_flowing():
    x = leaf(1)
    (paddle.increment(x) * 2).backward()
    assert (x.item(), x.is_leaf, x.grad.item()) == (2, True, 2)
    x = leaf(1)
    (x * 2).zero_().backward()
    assert x.grad.item() == 0


@pytest.mark.parametrize("write", [paddle.scatter, lambda x, at, v: paddle.index_put(x, [at], v)])
def test_an_overwritten_update_gets_a_gradient(write):
    x, updates = leaf(0, 0), leaf(1, 2)
    (write(x, paddle.to_tensor([0, 0]), updates) * paddle.to_tensor([3.0, 4.0])).sum().backward()
    assert (x.grad.tolist(), updates.grad.tolist()) == ([0, 4], [3, 3])


@pytest.mark.parametrize(
    "function",
    [
        paddle.diag_embed,
        paddle.unique,
        paddle.unique_consecutive,
        lambda y: paddle.diagonal_scatter(paddle.zeros([2, 2]), y),
    ],
)
def test_functions_without_a_gradient(function):
    assert function(leaf(1, 2)).stop_gradient
