"""Functions that move elements about, each beside the NumPy code that does the same."""

import itertools

import numpy as np
import pytest
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view

import paddle
from paddlewheel.testing import check_derivatives

from modes import eagerly, in_both_modes, ramp1, same


def assigned(x, index, value):
    out = x.copy()
    out[index] = value
    return out


def namesake(name, *args):
    return (lambda *x: getattr(paddle, name)(*x, *args)), (lambda *x: getattr(np, name)(*x, *args))


def joined(name):
    return (lambda *x: getattr(paddle, name)(x)), (lambda *x: getattr(np, name)(x))


def columns(*rows):
    return paddle.to_tensor(rows)


CASES = {
    "hstack": (*joined("hstack"), (), (2,)),
    "hstack of matrices": (*joined("hstack"), (2, 1), (2, 3)),
    "vstack": (*joined("vstack"), (3,), (2, 3)),
    "dstack": (*joined("dstack"), (3,), (1, 3), (1, 3, 2)),
    "column_stack": (*joined("column_stack"), (2,), (2, 3)),
    "block_diag": (lambda *x: paddle.block_diag(x), scipy.linalg.block_diag, (), (2,), (3, 2)),
    "atleast_3d": (lambda *x: paddle.atleast_3d(x), np.atleast_3d, (), (2,), (2, 3)),
    "tensor_split": (lambda x: x.tensor_split(4, dim=1), lambda x: np.array_split(x, 4, 1), (2, 6)),
    "hsplit": (*namesake("hsplit", [3, 1, -1]), (5,)),
    "vsplit": (*namesake("vsplit", 2), (4, 2)),
    "dsplit": (*namesake("dsplit", [1, 9]), (1, 2, 3)),
    "split_with_sizes": (lambda x: x.split_with_sizes([1, 2], -1), lambda x: np.split(x, [1], -1), (2, 3)),
    **{f"rot90 by {k}": (*namesake("rot90", k, (-1, 0)), (2, 3, 4)) for k in (-1, 0, 1, 6)},
    "ravel": (lambda x: x.T.ravel(), lambda x: x.T.ravel(), (2, 3)),
    "unflatten": (lambda x: x.unflatten(-1, [-1, 2]), lambda x: x.reshape(2, 3, 2), (2, 6)),
    "narrow": (lambda x: x.narrow(1, -3, 2), lambda x: x[:, 1:3], (2, 4)),
    "repeat": (lambda x: x.repeat(2, 1, 2), lambda x: np.tile(x, (2, 1, 2)), (2, 3)),
    "msort": (lambda x: paddle.msort(-x), lambda x: np.sort(-x, 0), (3, 2)),
    "diagflat": (*namesake("diagflat", -1), (2, 2)),
    "diagonal_scatter": (
        lambda x: x.diagonal_scatter(-paddle.arange(2).astype(x.dtype), 1),
        lambda x: assigned(x, ([0, 1], [1, 2]), [0, -1]),
        (3, 3),
    ),
    "select_scatter": (
        lambda x, y: x.select_scatter(-y, 1, -1),
        lambda x, y: assigned(x, np.s_[:, -1], -y),
        *((2, 3), (2,)),
    ),
    "slice_scatter": (
        lambda x, y: x.slice_scatter(-y, [1], [0], [9], [2]),
        lambda x, y: assigned(x, np.s_[:, ::2], -y),
        *((2, 5), (2, 1)),
    ),
    "tensordot": (*namesake("tensordot"), (2, 3, 4), (3, 4, 2)),
    "tensordot by lists": (
        lambda x, y: x.tensordot(y, [[1, 0, 2], [0, 1]]),
        lambda x, y: np.einsum("abc,bacd->d", x.repeat(2, 0), y),
        *((1, 3, 2), (3, 2, 2, 4)),
    ),
    "unfold": (lambda x: x.T.unfold(0, 2, 1), lambda x: sliding_window_view(x.T, 2, 0), (2, 4)),
    "as_strided": (lambda x: x[1:].as_strided([2, 2], [1, 1], 8), lambda x: x[[[1, 2], [2, 3]]], (5,)),
    "resize_ down": (lambda x: x.clone().resize_([2, 2]), lambda x: np.resize(x, (2, 2)), (2, 3)),
    "resize_ up": (lambda x: x.clone().resize_([5]), lambda x: np.pad(x, (0, 2)), (3,)),
    "gather by dim": (lambda x: x.gather(1, columns([2, 0])), lambda x: x[:1, [2, 0]], (2, 3)),
    "index_select by dim": (lambda x: x.index_select(1, index=columns(2, 0)), lambda x: x[:, [2, 0]], (2, 3)),
    "scatter by dim": (
        lambda x: paddle.scatter(input=x, dim=1, index=columns([2, 0]), value=-1.0),
        lambda x: assigned(x, (0, [2, 0]), -1),
        (2, 3),
    ),
    "scatter_add": (
        lambda x, y: x.clone().scatter_add_(0, columns(1, 1), y),
        lambda x, y: assigned(x, 1, x[1] + y[:2].sum()),
        *((3,), (4,)),
    ),
    "scatter_reduce": (
        lambda x, y: x.scatter_reduce(0, columns(0, 0, 0), y, "prod", include_self=False),
        lambda x, y: assigned(x, 0, y.prod()),
        *((2,), (3,)),
    ),
}
each_case = pytest.mark.parametrize("case", CASES)


@in_both_modes
@each_case
def test_values(run, case):
    function, oracle, *shapes = CASES[case]
    arrays = [ramp1(*shape) for shape in shapes]
    same(run(function, *arrays), oracle(*arrays))


@each_case
def test_derivatives(case):
    function, _, *shapes = CASES[case]

    def squares(*inputs):
        results = function(*inputs)
        return [x * x for x in (results if isinstance(results, list) else [results])]

    check_derivatives(squares, [ramp1(*shape) / 3 for shape in shapes], order=2)


def test_triangles_of_every_shape_and_of_a_huge_matrix():
    for rows, columns, offset in itertools.product((0, 2, 4), (0, 3), (-5, -1, 2, 5)):
        same(paddle.tril_indices(rows, columns, offset), np.array(np.tril_indices(rows, offset, columns)))
        same(paddle.triu_indices(rows, columns, offset), np.array(np.triu_indices(rows, offset, columns)))
    same(paddle.triu_indices(10**6, offset=10**6 - 1), [[0], [10**6 - 1]])


@in_both_modes
def test_sizes_and_bounds_from_tensors(run):
    def made(x):
        size = paddle.shape(x)
        return paddle.tril_indices(size[0], 2), paddle.range(x[0], x[1]), x.new_full(size, x[2])

    same(run(made, ramp1(3)), [np.array(np.tril_indices(3, 0, 2)), np.float32([1, 2]), np.full(3, 3.0)])


@in_both_modes
def test_results_whose_size_depends_on_data(run):
    def found(x):
        return *x.unique_consecutive(True, True), x.argwhere() * 2, x.unique().flip(0), x[x > 1][1:]

    x = np.array([2, 2, 0, 3, 2])
    same(run(found, x), [x[1:], [0, 0, 1, 2, 3], [2, 1, 1, 1], [[0], [2], [6], [8]], [3, 2, 0], [2, 3, 2]])
    assert [each.size for each in run(found, x[:0])] == [0] * 6


def test_searching_with_a_sorter_and_a_side():
    sequence, values = paddle.to_tensor([3, 1, 2]), paddle.to_tensor([2.0, 2.5, -np.inf])
    same(paddle.searchsorted(sequence, values, side="right", sorter=sequence.argsort()), [2, 2, 3])
    same(values.bucketize(boundaries=sequence.sort(), out_int32=True), np.int32([1, 2, 3]))


@pytest.mark.parametrize(("mode", "share"), [("truncated", 0.5 / 0.6), ("non-truncated", 0.5 / 0.8)])
def test_top_p_sampling_draws_from_the_nucleus(mode, share):
    x, ps = paddle.to_tensor([[0.2, 0.5, 0.3]]).tile([4000, 1]), paddle.full([4000], 0.6)
    for seeds in ({"seed": 0}, {"topp_seed": paddle.arange(4000)}):
        scores, ids = x.top_p_sampling(ps, mode=mode, **seeds)
        same(scores, x[0].numpy()[ids.numpy()])
        assert np.bincount(ids.numpy().ravel()) / 4000 == pytest.approx([0, share, 1 - share], abs=0.03)
        same(x.top_p_sampling(ps, mode=mode, **seeds)[1], ids.numpy())


@pytest.mark.parametrize("shape", [[2], []])
def test_out_takes_the_history_of_the_result(shape):
    x, out = paddle.tensor([2.0, 1.0], requires_grad=True), paddle.empty(shape, requires_grad=True)
    paddle.msort(x, out=out)
    out[0].backward()
    same(x.grad, np.float32([0, 1]))


def test_other_ways_to_make_a_tensor():
    x = paddle.tensor([1.0], dtype="float64", requires_grad=True)
    assert not x.stop_gradient
    same(x.new_ones(2, 1), np.ones((2, 1)))
    same(x.new_zeros([2], dtype="int8"), np.zeros(2, "int8"))
    same(paddle.asarray(x), [1.0])
    same(paddle.assign(x, paddle.tensor.create_tensor("float64")), [1.0])
    same(paddle.tensor.fill_constant([1], "int32", 3), np.int32([3]))
    same(paddle.atleast_2d([1, 2]), [[1, 2]])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: x.masked_scatter(x > 0, x[0]), "fewer elements"),
        (lambda x: x.narrow(1, 2, 2), "do not lie in axis 1"),
        (lambda x: x.unflatten(1, [2, -1]), "does not fill"),
        (lambda x: x.tensor_split(0), "must be positive"),
        (lambda x: x.rot90(1, [0]), "two axes"),
        (lambda x: x.kthvalue(0), "counts from 1"),
        (lambda x: x.kthvalue(4), "`k` is 4"),
        (lambda x: x.tensordot(x, 1), "do not broadcast"),
        (lambda x: x.select_scatter(x[0], 1, 0), "must have shape"),
        (lambda x: x.fill_diagonal_tensor(x[0]), "the diagonal has shape"),
        (lambda x: x.unfold(0, 3, 1), "from 0 to 2"),
        (lambda x: x.as_strided([3, 3], [3, 1]), "only 6"),
        (lambda x: x.as_strided([2], [-1]), "element -1"),
        (lambda x: x.as_strided([2], [1], 1), "multiple of 8"),
        (lambda x: paddle.searchsorted(x, x.T), "all but the last"),
        (lambda x: paddle.searchsorted(x, x, right=True, side="left"), "`side`"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        eagerly(mistake, ramp1(2, 3))
