"""Making tensors from Python's data, reading them back, and copying them."""

import copy
import pickle

import numpy as np
import pytest

import paddle


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (1, "int64"),
        (True, "bool"),
        (1.0, "float32"),
        (1j, "complex64"),
        ([], "float32"),
        ([1, 2.0], "float32"),
        (np.float64(1), "float64"),
        ([np.float64(1)], "float32"),
        ([np.int32(1)], "int64"),
        (np.ones(1, ">f4"), "float32"),
        (np.ones(1, "uint16"), "bfloat16"),
        ([paddle.ones([2], "float64")], "float64"),
    ],
)
def test_dtype_of_data(data, dtype):
    assert paddle.to_tensor(data).dtype is getattr(paddle, dtype)


def test_default_dtype_applies_to_python_floats_only():
    paddle.set_default_dtype("float64")
    try:
        assert paddle.to_tensor(0.1).item() == 0.1 and paddle.get_default_dtype() == "float64"
        assert paddle.to_tensor(np.ones(1, "float32")).dtype is paddle.float32
    finally:
        paddle.set_default_dtype("float32")


def test_conversion_loses_no_digits():
    assert paddle.to_tensor([2**64 - 1, 1], "uint64").tolist() == [2**64 - 1, 1]
    assert paddle.to_tensor([paddle.ones([], "float64"), 0.1]).tolist() == [1, 0.1]


@pytest.mark.parametrize(
    ("data", "error"),
    [
        ("1", TypeError),
        (None, TypeError),
        ([[1], [1, 2]], ValueError),
        ([None], ValueError),
        (["1"], ValueError),
        (2**70, ValueError),
        ([2**63, 1], ValueError),
    ],
)
def test_bad_data(data, error):
    with pytest.raises(error, match="to_tensor"):
        paddle.to_tensor(data)


def test_data_is_copied_both_ways():
    array = np.ones((2, 3), "float32")
    x = paddle.to_tensor(array)
    for other in (array, x.numpy(), np.asarray(x, copy=False), paddle.to_tensor(x)):
        other[0] = 5
    assert x.sum().item() == 6 and x.T.numpy().flags.c_contiguous
    paddle.from_numpy(array).zero_()
    assert array.all()


def test_bfloat16_is_bits_in_numpy_and_numbers_in_python():
    x = paddle.to_tensor([1.5], "bfloat16")
    assert x.numpy().dtype == np.uint16 and x.numpy()[0] == 0x3FC0
    assert paddle.to_tensor(x.numpy()).tolist() == [1.5]


def test_shape_and_size():
    x = paddle.ones(2, 3)
    assert x.shape == [2, 3] and x.shape == (2, 3) and x.shape[1:].numel() == 3
    assert (x.size, x.size(), x.size(-1), len(x)) == (6, [2, 3], 3, 2)
    program = paddle.static.Program()
    with paddle.static.program_guard(program), program.recorder.active():
        value = paddle.static.data("x", [None, 3]) + 1
        assert (value.shape, value.size) == ([-1, 3], -1) and isinstance(value, paddle.pir.Value)
        assert repr(value) == "Value(shape=[-1, 3], dtype=float32, stop_gradient=True)"


def test_python_numbers():
    x = paddle.to_tensor([[1.5, 2.5]])
    assert (x.item(1), x.item(0, 0), int(x[0, 1]), f"{x[0, 0]:.2f}") == (2.5, 1.5, 2, "1.50")
    assert "ab"[paddle.to_tensor(1)] == "b" and [row.tolist() for row in x] == [[1.5, 2.5]]
    for mistake, error in [
        (x.item, ValueError),
        (lambda: x.item(2), IndexError),
        (lambda: len(x.sum()), TypeError),
    ]:
        with pytest.raises(error):
            mistake()


def test_memory_of_views():
    x = paddle.arange(6).reshape([2, 3])
    assert (x.T.strides, x.T.is_contiguous(), x.T.contiguous().strides) == ([1, 3], False, [2, 1])
    assert x[1].data_ptr() == x.data_ptr() + 24 and x[:0].data_ptr() == 0
    assert x.contiguous() is x and x.detach().data_ptr() == x.data_ptr()


def test_augmented_assignment_makes_a_new_tensor():
    x = before = paddle.ones([1])
    x += 1
    assert (before.item(), x.item()) == (1, 2)


def test_set_value_keeps_shape_dtype_and_leaf():
    x = paddle.to_tensor([1.0], stop_gradient=False)
    x.set_value(x * 2)
    assert (x.item(), x.is_leaf, x.inplace_version) == (2, True, 0)
    for wrong, error in [(np.ones(2, "float32"), ValueError), (np.ones(1), TypeError)]:
        with pytest.raises(error):
            x.set_value(wrong)
    x.data = paddle.zeros([2, 2])
    assert (x.shape, x.stop_gradient) == ([2, 2], False)


def test_to():
    x = paddle.ones([1])
    assert x.to("cpu") is x and x.to("cpu", "int32").dtype is paddle.int32
    assert x.to(paddle.arange(1), blocking=True).dtype is paddle.int64
    for elsewhere in (x.to, paddle.set_device):
        with pytest.raises(ValueError, match="'gpu:99' is not available"):
            elsewhere("gpu:99")


class Labelled(paddle.Tensor):
    pass


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_keep_class_and_attributes_but_not_memory(duplicate):
    x = Labelled([1.0, 2.0], stop_gradient=False)
    x.label = "cat"
    (x[:1] * 2).backward()
    other = duplicate(x)
    x.detach().zero_()
    assert (type(other), other.label, other.tolist()) == (Labelled, "cat", [1, 2])
    assert other.is_leaf and not other.stop_gradient and other.grad is None


def elements(x):
    return repr(x).split(",\n", 1)[1]


def test_printing():
    assert repr(paddle.to_tensor([1.5, -20, 100])) == (
        "Tensor(shape=[3], dtype=float32, place=Place(cpu), stop_gradient=True,\n"
        "       [1.50000000, -20.      ,  100.     ])"
    )
    assert elements(paddle.to_tensor(1 - 2j)) == "       (1.00000000-2.00000000j))"
    assert elements(paddle.to_tensor([[[True]], [[False]]])) == "       [[[True ]],\n\n        [[False]]])"
    assert elements(paddle.arange(2000)) == "       [0   , 1   , 2   , ..., 1997, 1998, 1999])"


def test_print_options():
    paddle.set_printoptions(precision=1, sci_mode=True, linewidth=25)
    try:
        assert elements(paddle.to_tensor([1.0, 20, 300])) == "       [1.0e+00, 2.0e+01,\n        3.0e+02])"
    finally:
        paddle.set_printoptions(precision=8, sci_mode=False, linewidth=80)


def test_places_of_other_devices_can_be_tested_for_but_not_made():
    assert not isinstance(paddle.ones([1]).place, paddle.CUDAPlace | paddle.XPUPlace)
    with pytest.raises(ValueError, match="no XPUPlace"):
        paddle.XPUPlace(0)
