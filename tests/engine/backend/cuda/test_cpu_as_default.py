"""Programs that move their tensors with `.cuda()`, and never call `set_device`."""

import numpy as np

import paddle
from paddle import nn


def test_a_cell_makes_its_first_state_beside_its_input():
    outputs, _ = nn.RNN(nn.GRUCell(4, 5)).cuda()(paddle.ones([2, 3, 4]).cuda())
    assert outputs.is_cuda


def test_an_array_meets_a_tensor_where_that_is():
    assert (paddle.ones([2]).cuda() + np.ones(2, "float32")).tolist() == [2, 2]


def test_the_gradient_of_an_unused_result_is_beside_the_others():
    class Twice(paddle.autograd.PyLayer):
        forward = staticmethod(lambda ctx, x: (x + 1, x + 2))
        backward = staticmethod(lambda ctx, first, second: first + second)

    x = paddle.to_tensor([1.0, 2.0], place="gpu", stop_gradient=False)
    Twice.apply(x)[0].sum().backward()
    assert x.grad.tolist() == [1, 1]


def test_a_model_takes_its_batches_to_the_network():
    net = nn.Linear(4, 3).cuda()
    model, before = paddle.Model(net), net.bias.tolist()
    model.prepare(paddle.optimizer.SGD(0.1, parameters=net.parameters()), nn.CrossEntropyLoss())
    model.fit(
        paddle.io.Subset([(np.ones(4, "float32"), np.array([1]))] * 4, range(4)), batch_size=2, verbose=0
    )
    assert net.bias.is_cuda and net.bias.tolist() != before
