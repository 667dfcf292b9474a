import numpy as np
import pytest

import paddle

from modes import in_both_modes, ramp1, same

X = np.array([[1, np.nan, 3, 3], [0, -np.inf, np.inf, 0]])
CASES = {
    "argmax": (lambda x: x.argmax(keepdim=True), [[6]]),
    "argmin": (lambda x: x.argmin(-1, dtype="int32"), np.array([0, 1], "int32")),
    "sort": (lambda x: x.sort(), np.sort(X)),
    "argsort": (lambda x: x.argsort(descending=True), [[1, 2, 3, 0], [2, 0, 3, 1]]),
    "topk": (lambda x: x.topk(2), [[[np.nan, 3], [np.inf, 0]], [[1, 2], [2, 0]]]),
    "topk by tensor": (lambda x: x.topk((x == 1).sum(), 0, largest=False).indices, [[1, 1, 0, 1]]),
    "nonzero": (lambda x: x.nonzero(), np.argwhere(X)),
    "nonzero as tuple": (lambda x: x.nonzero(as_tuple=True), np.nonzero(X)),
    "where": (lambda x: paddle.where(x > 0, x, -1), np.where(X > 0, X, -1)),
    "where alone": (lambda x: x[tuple(paddle.where(x > 0))], X[X > 0]),
    "where_": (lambda x: paddle.where_(x > 0, x + 0, x[1]), np.where(X > 0, X, X[1])),
}


@in_both_modes
@pytest.mark.parametrize(("function", "expected"), CASES.values(), ids=CASES)
def test_values(run, function, expected):
    same(run(function, X), expected)


@in_both_modes
@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.topk(5),
        lambda x: x.topk(-1),
        lambda x: x[:0].argmax(0),
        lambda x: x.argmax(dtype="uint8"),
        lambda x: x.sort(2),
        lambda x: paddle.where(x > 0, x),
    ],
)
def test_bad_arguments(run, function):
    with pytest.raises(ValueError, match=r"^\(InvalidArgument\)"):
        run(function, X)


@pytest.mark.parametrize("largest", [False, True])
def test_topk_among_many_ties(largest):
    x = np.random.default_rng(0).integers(-3, 4, (5, 100))
    same(
        paddle.to_tensor(x).topk(20, largest=largest)[1], (-x if largest else x).argsort(stable=True)[:, :20]
    )


def test_topk_into_existing_tensors():
    out = paddle.empty([0]), paddle.empty([0], "int64")
    paddle.topk(paddle.to_tensor(ramp1(3)), 2, out=out)
    same(list(out), [[3.0, 2], [2, 1]])
