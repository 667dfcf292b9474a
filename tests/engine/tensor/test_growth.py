"""Work that must not grow faster than the job: counted, not timed."""

import numpy as np
import pytest

import paddle
from paddlewheel.tensor import dispatch
from paddlewheel.tensor.tape import SliceNode

from modes import in_both_modes, ramp1


@pytest.mark.parametrize(
    ("function", "oracle"),
    [
        (lambda x, t: x**t, np.power),
        (lambda x, t: t**x, lambda x, t: t**x),
        (lambda x, t: paddle.scale(x, t, -t), lambda x, t: x * t - t),
        (lambda x, t: x.clip(t, 2 + t), lambda x, t: x.clip(t, 2 + t)),
        (paddle.full_like, np.full_like),
        (lambda x, t: paddle.full([3], t), lambda x, t: np.full(3, t)),
        (lambda x, t: x[int(t * 3)], lambda x, t: x[int(t * 3)]),
    ],
)
def test_a_new_number_is_not_traced(monkeypatch, function, oracle):
    x = paddle.to_tensor(ramp1(3), stop_gradient=False)
    function(x, 0.25)
    monkeypatch.setattr(dispatch, "_planner", lambda op, args: pytest.fail(f"{op} was traced again"))
    np.testing.assert_allclose(function(x, 0.75).numpy(), oracle(ramp1(3), 0.75))


@pytest.mark.parametrize("rows", [list, paddle.unbind])
def test_the_gradients_of_all_rows_fill_one_tensor(monkeypatch, rows):
    x = paddle.to_tensor(ramp1(20, 2), stop_gradient=False)
    total = paddle.stack(rows(x)).square().sum()
    zeros, shapes = SliceNode.zeros, []
    monkeypatch.setattr(SliceNode, "zeros", lambda node: shapes.append(node.shape) or zeros(node))
    total.backward()
    assert shapes.count((20, 2)) == 1
    np.testing.assert_array_equal(x.grad.numpy(), 2 * ramp1(20, 2))


@in_both_modes
@pytest.mark.parametrize("make", [lambda: paddle.eye(2**40), lambda: paddle.zeros([0, 2**40, 2**40])])
def test_a_size_that_overflows_is_refused(run, make):
    with pytest.raises(ValueError, match="more elements than memory can address"):
        run(make)


def test_an_impossible_allocation_is_a_memory_error():
    with pytest.raises(MemoryError):
        paddle.ones([2**25, 2**25])
