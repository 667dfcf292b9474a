"""Bad data is reported at the next wait for the GPU, and nothing is lost meanwhile."""

import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddlewheel.ops.control.assertion import checked


@pytest.fixture(autouse=True)
def on_the_gpu():
    paddle.set_device("gpu")


@pytest.mark.parametrize(
    "wait", [paddle.Tensor.numpy, paddle.Tensor.cpu, paddle.to_dlpack, lambda x: paddle.device.synchronize()]
)
def test_the_first_bad_index_is_named_once(wait):
    x = paddle.to_tensor([1.0, 2.0])
    picked = paddle.gather(x, paddle.to_tensor([0, 5]))
    paddle.index_select(x, paddle.to_tensor([7]))
    with pytest.raises(IndexError, match="gather: index 5 is out of range"):
        wait(picked)
    assert x.tolist() == [1, 2]


def test_a_division_by_zero():
    with pytest.raises(ValueError, match="floor_divide: integer division by zero"):
        (paddle.to_tensor([4, 2]) // paddle.to_tensor([2, 0])).tolist()


def test_a_compiled_function_leaves_its_inputs_as_they_were():
    @paddle.jit.to_static(full_graph=True)
    def gather_into(total, x, index):
        total.add_(paddle.gather(x, index))

    total, x = paddle.zeros([2]), paddle.to_tensor([1.0, 2.0])
    gather_into(total, x, paddle.to_tensor([0, 5]))
    with pytest.raises(IndexError, match="index 5"):
        total.tolist()
    gather_into(total, x, paddle.to_tensor([1, 1]))
    assert total.tolist() == [2, 2]


def test_no_step_after_a_bad_label_changes_the_weights():
    net = nn.Linear(4, 3)
    optimizer = paddle.optimizer.Adam(0.1, parameters=net.parameters())

    def step(label):
        F.cross_entropy(net(paddle.ones([1, 4])), paddle.to_tensor([label])).backward()
        optimizer.step()
        optimizer.clear_grad()

    def state():
        return [x.tolist() for x in (*net.parameters(), *optimizer.state_dict().values())]

    step(1)
    before = state()
    for label in (3, 0, 1, 2, 0):
        step(label)
    with pytest.raises((IndexError, ValueError), match="index 3"):
        state()
    assert state() == before
    step(1)
    assert state() != before


def test_a_later_write_does_not_happen():
    x = paddle.ones([2])
    paddle.gather(x, paddle.to_tensor([5]))
    with pytest.raises(IndexError, match="index 5"):
        x.add_(x).tolist()
    assert x.tolist() == [1, 1]


def test_a_check_in_an_op_gives_its_reason_as_it_is():
    valid = paddle.to_tensor([True, False])
    result = checked(paddle.ones([2]), valid, 'needs {one}; "here"')
    with pytest.raises(ValueError, match=r'needs \{one\}; "here"'):
        result.numpy()
