import itertools
import tracemalloc

import numpy as np
import pytest

import paddle

from modes import in_both_modes, ramp1, record, same, where_writes_show

MASK = ramp1(3, 4) % 5 == 0
INDICES = [
    *(1, -2, np.int32(1), np.array(1), (), ..., None, (1, -1, 2), (..., None, 1), (None, 0, None, ..., None)),
    *(np.s_[1:], np.s_[:, -9:9, ::3], np.s_[::-1, 1, 9:-9:-2], np.s_[:, 2:1], np.s_[..., :0:-1, None]),
    *([1, 0], [], [[1], [-2]], range(2), np.array([1], "uint8"), [False, True], True, False, np.True_),
    *(np.s_[:, [2, 0]], np.s_[[1, 0], :, [3, 1]], np.s_[:, [[0], [2]], [3, -4]], np.s_[[0, 1], None, [2, 0]]),
    *(np.s_[:, MASK], np.s_[1, MASK], np.s_[::-1, 1:, MASK[1]], ramp1(2, 3, 4) > 20, ramp1(2, 3) < 0),
    *(np.s_[[True, False], :, [0, 2]], np.s_[:, True], np.s_[..., [1], True], np.s_[None, ..., [3, 1]]),
]
each_index = pytest.mark.parametrize("index", INDICES, ids=range(len(INDICES)))


def assigned(x, index, value):
    x = x + 0
    x[index] = value
    return x


@in_both_modes
@each_index
def test_reading(run, index):
    x = ramp1(2, 3, 4)
    same(run(lambda x: x[index], x), x[index])


@in_both_modes
@each_index
def test_writing(run, index):
    x = ramp1(2, 3, 4)
    for value in (np.array(-0.5), -x[index]):
        same(run(lambda x, value: assigned(x, index, value), x, np.asarray(value)), assigned(x, index, value))


@each_index
def test_gradients_of_reading_and_writing(index):
    weights = ramp1(2, 3, 4)
    x, value = (paddle.to_tensor(array, stop_gradient=False) for array in (weights, -weights[index]))
    loss = (assigned(x, index, value) ** 2 * paddle.to_tensor(weights)).sum() + (x[index] ** 2).sum()
    by_x, by_value = paddle.grad(loss, [x, value], create_graph=True)
    same(by_x, 2 * weights * assigned(weights, index, 1))
    same(by_value, -2 * weights[index] ** 2)
    second = paddle.grad(by_x.sum() + by_value.sum(), [x, value])
    same(second, [2 * assigned(weights, index, 1), 2 * weights[index]])


@in_both_modes
def test_slices_with_tensor_bounds(run):
    x = ramp1(4)
    bounds = list(itertools.product([-6, -1, 0, 2, 4], [-5, -2, 0, 3, 9], [-2, 1]))

    def slices(x, numbers):
        return [x[numbers[start + 6] : numbers[stop + 6] : numbers[step + 6]] for start, stop, step in bounds]

    same(run(slices, x, np.arange(-6, 10)), [x[slice(*bound)] for bound in bounds])
    same(run(lambda x, i: [x[i], x[::i], x[[i, 0]]], x, np.array(-2)), [x[-2], x[::-2], x[[-2, 0]]])


@in_both_modes
def test_fed_indices_and_masks(run):
    x, rows = ramp1(3, 4), np.array([2, 0, 2], "int32")
    same(run(lambda x, i, mask: [x[i], x[i, i], x[mask]], x, rows, MASK), [x[rows], x[rows, rows], x[MASK]])
    same(run(lambda x, i: assigned(x, (i, 1), [7, 8, 9]), x, rows)[:, 1], [8.0, 6, 9])
    same(run(lambda x: assigned(x, x > 6, x[x > 6] * 2), x), np.where(x > 6, x * 2, x))


@in_both_modes
def test_integers_apply_before_index_arrays(run):
    x = ramp1(2, 3, 4)
    same(run(lambda x: x[0, :, [1, 2]], x), x[0][:, [1, 2]])


@where_writes_show
def test_writes_reach_the_base_and_other_views(run):
    def scribble(x):
        x = x + 0
        row, column = x[1], x[:, ::-1][:, 0]
        row[[0, 3]] = -1
        column[::2] = -2
        x[:, 1][None][0, 1:] += 100
        x[..., 2][x[..., 2] > 5] = 0
        return [x, row, column]

    same(run(scribble, ramp1(3, 4)), scribble(ramp1(3, 4)))


@in_both_modes
@pytest.mark.parametrize(
    ("target", "source"), [np.s_[1:, :-1], np.s_[::-1, :], np.s_[::3, 1:4], np.s_[[1, 2, 3], :3]]
)
def test_overlapping_source_and_target(run, target, source):
    def shift(x):
        x = x + 0
        x[target] = x[source]
        return x

    same(run(shift, ramp1(7)), assigned(ramp1(7), target, ramp1(7)[source]))


@in_both_modes
def test_values_take_the_dtype_and_shape_of_the_target(run):
    same(run(lambda x: assigned(x, 0, 2.7), np.array([1, 5])), [2, 5])
    same(run(lambda x: assigned(x, 0, 0.1), ramp1(2)), [0.1, 2])
    same(run(lambda x: assigned(x, np.s_[1:], [[[7, 8]]]), ramp1(3)), [1.0, 7, 8])
    same(run(lambda x: assigned(x, [2, 0], [x[0], 5]), ramp1(3)), [5.0, 2, 1])
    same(run(lambda x: assigned(x, ..., 5), np.array(1.0)), 5.0)


@in_both_modes
@pytest.mark.parametrize(
    ("index", "error"),
    [
        *[
            (index, IndexError)
            for index in (3, -4, 10**30, (0, 0, 0), (..., ...), [3], [[-4]], [True, False])
        ],
        *[(index, TypeError) for index in (1.0, "a", [0.5], np.s_[0.5:], [None])],
        *[(index, ValueError) for index in (np.s_[::0], ([0, 1], [0, 1, 2]), [[0], [1, 2]])],
    ],
)
def test_bad_indices(run, index, error):
    with pytest.raises(error, match=r"^\((OutOfRange|InvalidType|InvalidArgument)\)"):
        run(lambda x: x[index], ramp1(3, 4))
    with pytest.raises(error, match=r"^\((OutOfRange|InvalidType|InvalidArgument)\)"):
        run(lambda x: assigned(x, index, 0), ramp1(3, 4))


def test_a_refused_write_changes_nothing():
    x = paddle.to_tensor(ramp1(3))
    with pytest.raises(IndexError, match="index 3"):
        x[[0, 3]] = 0
    with pytest.raises(ValueError, match="does not broadcast"):
        x[:2] = [1, 2, 3]
    x.stop_gradient = False
    with pytest.raises(ValueError, match="Leaf"):
        x[0] = 0
    same(x, ramp1(3))


def test_a_write_is_noticed_by_the_backward_pass():
    x, factor = paddle.to_tensor(ramp1(3), stop_gradient=False), paddle.to_tensor(ramp1(3))
    loss = (x * factor).sum()
    factor[[0]] = 5
    with pytest.raises(RuntimeError, match="modified"):
        loss.backward()


def test_an_untracked_view_passes_gradients_on_to_its_base():
    base, value = paddle.zeros([2, 3], "float64"), paddle.to_tensor(ramp1(2), stop_gradient=False)
    row = base[1]
    base[1][::2] = value
    ((base * base).sum() + row.sum()).backward()
    same(value.grad, [3.0, 5])


def test_a_small_write_needs_little_memory():
    x = paddle.zeros([1000, 1000])
    x[0] = 1
    tracemalloc.start()
    x[5], x[[1, 2], 3] = 2, 3
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000
    assert x.sum().item() == 3006


def test_programs_hold_the_ops_of_paddle():
    def indexing(x):
        x = assigned(assigned(x, x > 2, 0), np.s_[1:, 0], 1)
        return assigned(x, [0], 2)[1:, ::2][[0], [0]]

    text = str(record(indexing, ramp1(3, 4))[0])
    for name in ("masked_fill", "set_value_with_tensor", "index_put", "strided_slice", "gather_nd"):
        assert name in text
    assert "nonzero" not in text and "extract_slice" not in text
