import numpy as np
import pytest

import paddle

from modes import in_both_modes, ramp1, same

X, ROWS = ramp1(3, 2), np.array([2, 0, 2])
CASES = {
    "gather": (lambda x, i: x.gather(i), X[ROWS]),
    "gather one": (lambda x, i: x.gather(i[1], axis=-1), X[:, 0]),
    "index_select": (lambda x, i: x.index_select(i - 1, 1), X[:, ROWS - 1]),
    "gather_nd": (lambda x, i: x.gather_nd(i[:, None]), X[ROWS]),
    "take_along_axis": (lambda x, i: x.take_along_axis(i[:, None], 0), X[ROWS]),
    "take_along_axis of a row": (lambda x, i: x[:1].take_along_axis(i[:, None] // 2, 1), [[2.0], [1], [2]]),
    "take_along_axis unstretched": (lambda x, i: x.take_along_axis(i[:, None], 0, False), X[ROWS, :1]),
    "put_along_axis": (lambda x, i: x.put_along_axis(i[:, None], 10, 0, "mul"), X * [[10], [1], [100]]),
    "put_along_axis unstretched": (
        lambda x, i: x.put_along_axis(i[:, None], x, 0, "add", False, False),
        [[3.0, 2], [3, 4], [6, 6]],
    ),
    "integer mean": (
        lambda x, i: (-x).cast("int64").put_along_axis_(i[:, None], 0, 0, "mean"),
        [[-1, -1], [-3, -4], [-2, -2]],
    ),
    "scatter": (lambda x, i: x.scatter(i, -x), [[-3.0, -4], [3, 4], [-5, -6]]),
    "scatter_": (lambda x, i: (x + 0).scatter_(i, x, overwrite=False), [[3.0, 4], [3, 4], [6, 8]]),
    "scatter_nd_add": (lambda x, i: x.scatter_nd_add(i[:, None], x), [[4.0, 6], [3, 4], [11, 14]]),
    "scatter_nd": (lambda x, i: paddle.scatter_nd(i[:, None], x, [3, 2]), [[3.0, 4], [0, 0], [6, 8]]),
    "index_put": (lambda x, i: x.index_put((i,), x[0], accumulate=True), [[2.0, 4], [3, 4], [7, 10]]),
    "index_put_": (lambda x, i: (x + 0).index_put_((i > 0,), x[1]), X[[1, 1, 1]]),
    "masked_fill": (lambda x, i: x.masked_fill(i[:, None], -np.inf), np.where(ROWS[:, None], -np.inf, X)),
    "masked_fill_": (lambda x, i: (x + 0).masked_fill_(x > 2, 0.1), np.where(X > 2, 0.1, X)),
    "masked_select": (lambda x, i: x.masked_select(i[:, None] > 0) * 2, [2.0, 4, 10, 12]),
}


@in_both_modes
@pytest.mark.parametrize(("function", "expected"), CASES.values(), ids=CASES)
def test_values(run, function, expected):
    same(run(function, X, ROWS), expected)


@in_both_modes
@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: x.gather(i + 1),
        lambda x, i: x.gather_nd(i[:, None] - 4),
        lambda x, i: x.take_along_axis(i[:, None], 1),
        lambda x, i: x.put_along_axis(i[:, None], 0, 1),
        lambda x, i: x.scatter(i * 10**9, x),
        lambda x, i: x.index_put([i, i], 0),
        lambda x, i: paddle._C_ops.embedding(i - 1, x),
        lambda x, i: paddle._C_ops.one_hot(i, 2),
    ],
)
def test_indices_out_of_range(run, function):
    with pytest.raises(IndexError, match=r"^\(OutOfRange\).*index -?\d+"):
        run(function, X, ROWS)


@in_both_modes
@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda x, i: x.gather(x[0]), TypeError),
        (lambda x, i: x.gather(i, axis=-3), ValueError),
        (lambda x, i: x.gather(paddle.stack([i, i], 1)), ValueError),
        (lambda x, i: x.take_along_axis(i, 0), ValueError),
        (lambda x, i: x.put_along_axis(i[:, None], 0, 0, "sum"), ValueError),
        (lambda x, i: x.scatter(i, x[:, :1]), ValueError),
        (lambda x, i: x.masked_select(x), TypeError),
        (lambda x, i: x.take_along_axis([[0]], 0), TypeError),
    ],
)
def test_bad_arguments(run, function, error):
    with pytest.raises(error, match=r"^\(Invalid"):
        run(function, X, ROWS)


def test_tied_extrema_share_their_gradient():
    x, values = (paddle.to_tensor(array, stop_gradient=False) for array in ([1.0, 1.0], [1.0, 2.0, 2.0]))
    x.put_along_axis(paddle.to_tensor([0, 1, 1]), values, 0, "amax").sum().backward()
    assert (x.grad.tolist(), values.grad.tolist()) == ([0.5, 0], [0.5, 0.5, 0.5])
