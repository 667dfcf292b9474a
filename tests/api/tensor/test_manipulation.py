import numpy as np
import pytest

import paddle

from modes import in_both_modes, ramp1, same, where_writes_show, with_unknown_sizes

X = ramp1(2, 3, 4)
CASES = {
    "reshape": (lambda x: x.reshape([0, -1]), X.reshape(2, 12)),
    "reshape spread": (lambda x: x.reshape(4, 6), X.reshape(4, 6)),
    "reshape by tensor": (lambda x: x.reshape([paddle.shape(x)[2], -1]), X.reshape(4, 6)),
    "view": (lambda x: x.view(6, 4).view_as(x[None]), X[None]),
    "view dtype": (lambda x: x.view("int32"), X.view("int32")),
    "cast": (lambda x: (x / 2).cast("int8"), (X / 2).astype("int8")),
    "flatten": (lambda x: x.flatten(1), X.reshape(2, 12)),
    "squeeze": (lambda x: x[None, :, None].squeeze(), X),
    "squeeze axis": (lambda x: x[:1].squeeze(0), X[0]),
    "unsqueeze": (lambda x: x.unsqueeze([-1, 0]), X[None, ..., None]),
    "transpose": (lambda x: x.transpose([2, 0, 1]), X.transpose(2, 0, 1)),
    "transpose two": (lambda x: x.transpose(0, -1), X.T),
    "moveaxis": (lambda x: x.moveaxis([0, 1], [-1, 0]), np.moveaxis(X, [0, 1], [-1, 0])),
    "expand": (lambda x: x[:, :1].expand(2, -1, 5, -1), np.broadcast_to(X[:, :1], (2, 2, 5, 4))),
    "expand_as": (lambda x: x[0].expand_as(x), X[[0, 0]]),
    "broadcast_to": (lambda x: x[0].broadcast_to([2, 3, 4]), X[[0, 0]]),
    "broadcast_tensors": (lambda x: paddle.broadcast_tensors([x[0], x]), [X[[0, 0]], X]),
    "tile": (lambda x: x.tile(2, 3), np.tile(X, (2, 3))),
    "concat": (lambda x: paddle.concat([x, x[:, 1:]], -2), np.concatenate([X, X[:, 1:]], 1)),
    "stack": (lambda x: paddle.stack([x, -x], -1), np.stack([X, -X], -1)),
    "split": (lambda x: x.split([1, -1, 1], 2), np.split(X, [1, 3], 2)),
    "chunk": (lambda x: x.chunk(2, -1), np.split(X, 2, 2)),
    "unbind": (lambda x: x.reshape([2, -1]).unbind(), list(X.reshape(2, 12))),
    "unstack": (lambda x: x.unstack(1, 3), list(X.swapaxes(0, 1))),
    "flip": (lambda x: x.flip(1), X[:, ::-1]),
    "roll": (lambda x: x.roll([1, -5], [0, 2]).roll(3), np.roll(np.roll(X, [1, -5], [0, 2]), 3)),
    "slice": (lambda x: x.slice([1, 2], [-2, 1], [99, paddle.full([], 3, "int32")]), X[:, -2:, 1:3]),
    "strided_slice": (lambda x: x.strided_slice([2], [3], [-9], [-2]), X[..., ::-2]),
    "as_complex": (lambda x: x.reshape([-1, 2]).as_complex(), X.ravel().view("complex128")),
    "view_as_real": (lambda x: paddle.view_as_real(paddle.view_as_complex(x.view(-1, 2))), X.reshape(-1, 2)),
}


@in_both_modes
@pytest.mark.parametrize(("function", "expected"), CASES.values(), ids=CASES)
def test_values(run, function, expected):
    same(run(function, X), expected)


@in_both_modes
@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.reshape([5, -1]),
        lambda x: x.flatten(2, 1),
        lambda x: x.squeeze(3),
        lambda x: x.unsqueeze(4),
        lambda x: x.moveaxis([0, 1], 2),
        lambda x: x.expand([-1, 2, 3, 4]),
        lambda x: x.tile([-1]),
        lambda x: x.split(2, 1),
        lambda x: x.split([1, 1], 1),
        lambda x: x.unstack(0, 3),
        lambda x: x.roll(1, [0, 1]),
        lambda x: x.slice([0], [0, 1], [1]),
        lambda x: x.transpose([1, 0, 2]).view([-1]),
        lambda x: paddle.stack([x, x[1:]]),
        lambda x: paddle.stack([]),
        lambda x: x[..., ::2].view("int32"),
    ],
)
def test_bad_arguments(run, function):
    with pytest.raises(ValueError, match=r"^\(InvalidArgument\)"):
        run(function, X)


def test_the_rank_after_squeeze_does_not_depend_on_what_is_fed():
    same(with_unknown_sizes(paddle.squeeze, ramp1(1, 3)), ramp1(1, 3))
    with pytest.raises(ValueError, match="elements"):
        with_unknown_sizes(lambda x: x.squeeze(0), ramp1(2, 3))


def test_broadcast_shape():
    assert paddle.broadcast_shape([-1, 1, 3, -1], [2, -1, 1, -1]) == [2, -1, 3, -1]
    with pytest.raises(ValueError, match="do not broadcast"):
        paddle.broadcast_shape([2], [3])


@where_writes_show
@pytest.mark.parametrize(
    ("function", "is_view"),
    [
        (lambda x: x.flatten().unsqueeze(0).squeeze(), True),
        (lambda x: x.moveaxis(0, 1).unbind()[0], True),
        (lambda x: x.view("int64"), True),
        (lambda x: x.transpose([2, 1, 0]).flatten(), False),
        (lambda x: x.split(1)[0], False),
        (lambda x: x.unstack()[0], False),
        (lambda x: x.expand(x.shape), False),
        (lambda x: x.flip([]), False),
        (lambda x: x.cast(x.dtype), False),
    ],
)
def test_which_results_are_views(run, function, is_view):
    def clear(x):
        x = x + 0
        function(x)[...] = 0
        return x

    assert (run(clear, X)[0, 0, 0] == 0) == is_view


def test_a_tensor_transposed_in_place_is_not_contiguous():
    assert not paddle.ones([2, 3]).transpose_([1, 0]).is_contiguous()


def test_out():
    x, out = paddle.to_tensor(X), paddle.empty([0])
    assert paddle.concat([x, x], out=out) is out
    same(out, np.concatenate([X, X]))


@where_writes_show
def test_a_new_shape_in_place_keeps_earlier_views(run):
    def reshaped(x):
        x = x + 0
        row = x[1]
        assert x.reshape_([3, 2]).unsqueeze_(0).transpose_([2, 1, 0]).squeeze_(2) is x
        x[1, 2] = -1
        row[0] = -2
        return [x, row]

    same(run(reshaped, ramp1(2, 3)), [[[1.0, 3, 5], [2, -2, -1]], [-2.0, 5, -1]])


@where_writes_show
def test_a_new_dtype_in_place_leaves_the_storage(run):
    def recast(x):
        x = x + 0
        row = x[1]
        x.cast_("int32").flatten_()[3] = 0
        row[1] = -1
        return [x, row]

    same(run(recast, ramp1(2, 3)), [np.array([1, 2, 3, 0, 5, 6], "int32"), [4.0, -1, 6]])


def test_a_new_shape_in_place_keeps_the_tape():
    x = paddle.to_tensor(ramp1(2, 3), stop_gradient=False)
    y = x * 1
    squares, row = y * y, y[1]
    y.flatten_().cast_("float32")
    (squares.sum() + row.sum() + y[0] * 10).backward()
    same(x.grad, 2 * ramp1(2, 3) + [[10, 0, 0], [1, 1, 1]])


def test_a_leaf_changes_shape_only_without_gradients():
    x = paddle.to_tensor(ramp1(2, 3), stop_gradient=False)
    earlier = x.sum()
    with pytest.raises(ValueError, match="Leaf"):
        x.flatten_()
    with paddle.no_grad():
        x.flatten_()
    (earlier + (x * x).sum()).backward()
    same(x.grad, 2 * ramp1(6))
