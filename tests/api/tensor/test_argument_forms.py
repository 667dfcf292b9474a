import numpy as np
import pytest

import paddle

from modes import assert_gives, in_both_modes, ramp, same, statically

X = ramp(2, 3)


@pytest.mark.parametrize("size", [lambda: 3.0, lambda: np.float32(3), lambda: paddle.to_tensor([3.7])])
def test_floats_as_sizes(size):
    assert_gives(np.eye(3), lambda: paddle.eye(size()))
    assert_gives(X.reshape(3, 2), lambda x: x.reshape([size(), 2]), X)


def test_a_count_loses_its_fraction_and_a_shape_must_have_none():
    assert_gives([0, 0.5, 1], lambda: paddle.linspace(0, 1, 3.7))
    assert_gives([[2], [5]], lambda x: x.topk(1.5)[0], X)
    with pytest.raises(TypeError, match="needs an integer"):
        paddle.zeros([2.5])


@pytest.mark.parametrize(
    "axis",
    [
        lambda: paddle.full([1], 1, "int32"),
        lambda: paddle.zeros([], "int64") + 1,
        lambda: paddle.assign(np.array([1])),
        lambda: [paddle.ones([1], "int64")],
    ],
)
def test_a_constant_tensor_is_an_axis_in_a_program(axis):
    assert_gives(X.sum(1), lambda x: x.sum(axis()), X)


def test_a_branch_takes_a_constant_from_outside_as_an_axis():
    def function(x):
        axis = paddle.ones([1], "int64")
        return paddle.static.nn.cond(x.sum() > 0, lambda: x.sum(axis), lambda: x.max(axis))

    assert_gives(X.sum(1), function, X)


def test_an_axis_cannot_be_fed_or_drawn():
    for axis in (lambda n: n, lambda n: paddle.randint(0, 2)):
        with pytest.raises(TypeError, match="unknown until"):
            statically(lambda x, n, axis=axis: x.sum(axis(n)), X, np.array([1]))


@in_both_modes
@pytest.mark.parametrize(
    ("function", "bounds", "dtype", "expected"),
    [
        (paddle.arange, (1, 1.3, 0.1), "float32", [1, 1.1, 1.2]),
        (paddle.arange, (1, 1.3, 0.1), "float64", [1, 1.1, 1.2, 1.3]),
        (paddle.arange, (0, 1, 1 / 49), "float32", np.arange(49) / 49),
        (paddle.arange, (-2.5, 2.5, 1.5), "int64", [-2, -1, 0, 1]),
        (paddle.range, (0, 0.6, 0.2), "float32", [0, 0.2, 0.4, 0.6]),
        (paddle.range, (0, 0.9, 0.3), "float32", [0, 0.3, 0.6]),
        (paddle.range, (0.5, 3, 1), "int32", [0, 1, 2, 3]),
        (paddle.linspace, (0.5, 7.7, 5), "int64", [0, 1, 3, 5, 7]),
        (paddle.logspace, (0.5, 2.7, 3), "int64", [1, 10, 100]),
    ],
)
def test_bounds_take_the_dtype_of_a_range(run, function, bounds, dtype, expected):
    np.testing.assert_allclose(run(lambda: function(*bounds, dtype=dtype)), expected, 1e-6)
    fed = run(lambda *bounds: function(*bounds, dtype=dtype), *map(np.float64, bounds))
    np.testing.assert_allclose(fed, expected, 1e-6)


def test_integers_are_spaced_from_the_nearer_end():
    assert paddle.linspace(0, 100, 23, "int64")[11] == 49
    assert paddle.linspace(2, 5, 1, "int64").tolist() == [2]


def test_values_that_stand_for_an_extreme():
    labels = paddle.zeros([2], "uint8")
    labels[0] = -1
    assert labels.tolist() == [255, 0]
    assert paddle.full([], -np.inf, "int32").item() == -(2**31)


def test_tensors_beside_python_lists():
    count = paddle.to_tensor(2)
    assert [0] * count == count * [0] == [0, 0] and (1,) * count.astype("float32") == (1, 1)
    assert (paddle.ones([2, 4]) != []) is True and (count == [2]) is False
    assert list(range(count * 1.3)) == [0, 1] and [*iter(count)] == []


@pytest.mark.parametrize(
    ("items", "dtype"),
    [
        (lambda: [paddle.ones([]), 2.5], "float64"),
        (lambda: [paddle.ones([], "int32"), 2], "int64"),
        (lambda: [[paddle.ones([]), paddle.ones([], "int64")], [1, 2]], "float64"),
        (lambda: [paddle.ones([]), np.float32(1), True], "float32"),
    ],
)
def test_a_list_with_tensors_has_the_dtype_that_numpy_gives_it(items, dtype):
    assert paddle.to_tensor(items()).numpy().dtype == dtype


def test_where_takes_the_widest_float():
    half, chosen = paddle.ones([2], "float16"), paddle.to_tensor([True, False])
    same(paddle.where(chosen, half, -1e9), np.float32([1, -1e9]))
    same(paddle.where(chosen, paddle.zeros([], "float64"), half), [0.0, 1])


def test_empty_tensors():
    x, nothing = paddle.to_tensor(X), paddle.to_tensor([])
    assert x[nothing].shape == x.gather(nothing).shape == x.index_select(nothing).shape == [0, 3]
    assert paddle.zeros([2, 0, 3]).reshape([0, -1]).shape == [0, 6]
    assert [part.shape for part in x[:0].split([2, 4])] == [[0, 3]] * 2
    assert x[:0].unique().shape == [0, 3]


def test_short_orders_and_shapes():
    assert_gives(ramp(2, 3, 4).swapaxes(0, 1), lambda x: x.transpose([1, 0]), ramp(2, 3, 4))
    assert_gives(X.T, lambda x: x.swapaxes(axis0=np.int64(0), axis1=1), X)
    assert_gives(X, lambda x: x.expand([]), X)


def test_constructor_forms():
    same(paddle.Tensor(X, paddle.CPUPlace()), X)
    same(paddle.Tensor(data=[1, 2], device="cpu"), np.float32([1, 2]))
    same(paddle.LongTensor(X), X)
    same(paddle.LongTensor([1.5]), [1])


def test_older_names():
    x = paddle.to_tensor([4.0])
    assert (x.__div__(2).item(), x.__rdiv__(2).item(), x.__nonzero__()) == (2, 0.5, True)
    assert paddle.Tensor.fill_(x=x, value=2).item() == 2 and paddle.Tensor.zero_(x=x).item() == 0
    with paddle.LazyGuard():
        pending = paddle.create_parameter([1], "float32")
    assert x._is_initialized() and not (pending._is_initialized() or paddle.Tensor()._is_initialized())
    assert x._numel() == 1 and x._copy_to(paddle.CPUPlace(), True) is not x
    assert x.get_tensor()._dtype() is x._to("cpu").dtype and x.get_tensor()._place() == x.place


def test_a_tensor_from_its_type_takes_anothers_memory():
    kind = paddle.base.core.VarDesc.VarType.DENSE_TENSOR
    empty, source = paddle.Tensor(paddle.int32, [2], "copy", kind, True), paddle.to_tensor([1, 2], "int32")
    assert (empty.dtype, empty.shape, empty.name, empty.persistable) == (paddle.int32, [2], "copy", True)
    source._share_buffer_to(empty)
    assert empty.tolist() == [1, 2]
