"""Dtypes' limits, devices, lazy parameters, and the smaller names of `paddle` and `Tensor`."""

import copy
import pickle

import numpy as np
import pytest

import paddle
from paddle import compat

from modes import ramp1, same


def test_limits():
    assert paddle.finfo("complex128").eps == 2**-52
    assert paddle.finfo(paddle.bfloat16).max == (2 - 2**-7) * 2**127
    assert repr(paddle.iinfo("int8")) == "paddle.iinfo(min=-128, max=127, bits=8, dtype=int8)"
    with pytest.raises(ValueError, match="int32"):
        paddle.finfo("int32")


def test_dtypes_by_method_and_by_constructor():
    x = paddle.DoubleTensor([1.5, 0])
    assert isinstance(x, paddle.DoubleTensor) and not isinstance(x, paddle.FloatTensor)
    assert x.double() is x and x.bool().tolist() == [True, False]
    assert [y.dtype for y in (x.int(), x.char(), x.type_as(x.half()))] == [
        paddle.int32,
        paddle.int8,
        paddle.half,
    ]
    same(paddle.LongTensor(2, 3), np.zeros((2, 3), np.int64))


def test_the_cpu_is_the_only_device():
    x = paddle.ones([1])
    assert x.device == paddle.device("cpu", 0) == "cpu" and x.to(x.device) is x
    for call in (paddle.device, paddle.set_default_device, paddle.device.device_guard, paddle.device.Stream):
        with pytest.raises(ValueError, match="not available"):
            call("gpu:99")


def test_streams_nest_and_events_keep_their_order():
    stream, outer = paddle.device.Stream(), paddle.device.current_stream()
    with paddle.device.stream_guard(stream):
        assert paddle.device.current_stream() is stream
    assert paddle.device.current_stream() is outer
    assert stream.record_event().elapsed_time(stream.record_event()) >= 0
    with pytest.raises(RuntimeError, match="recorded"):
        stream.record_event().elapsed_time(paddle.device.Event())


@pytest.mark.parametrize(
    "use",
    [
        lambda layer: layer.weight.initialize() or layer,
        lambda layer: (paddle.jit.to_static(layer)(paddle.ones([1, 3])), layer)[1],
        lambda layer: pickle.loads(pickle.dumps(layer)),
        copy.deepcopy,
    ],
)
def test_lazy_parameters_are_filled_on_first_use(use):
    paddle.seed(3)
    expected = paddle.nn.Linear(3, 2).weight.numpy()
    paddle.seed(3)
    with paddle.LazyGuard():
        layer, huge = paddle.nn.Linear(3, 2), paddle.nn.Linear(2**24, 2**24)
    assert [(x.shape, x.ndim, x.size) for x in huge.parameters()][1] == ([2**24], 1, 2**24)
    same(use(layer).weight, expected)


def test_a_view_knows_its_place_in_memory():
    part = paddle.to_tensor(ramp1(3, 4))[1:, 2]
    assert (part.offset, part.get_strides(), part.itemsize) == (48, [4], 8)


def test_apply_and_the_dense_handle_replace_elements():
    x = paddle.to_tensor(ramp1(3))
    same(x.apply_(lambda y: y * 2), 2 * ramp1(3))
    x.requires_grad_().value().get_tensor().set(ramp1(2, 2), paddle.CPUPlace())
    same(np.array(x.get_tensor()), ramp1(2, 2))
    with pytest.raises(RuntimeError, match="gradient"):
        x.apply(abs)


def test_detaching_in_place_ends_the_history():
    x = paddle.ones([2]).requires_grad_()
    base = x * 2
    assert base.grad_fn.next_functions == [x.grad_fn]
    view = base[:1].detach_()
    base.add_(x)
    assert view.stop_gradient and view.grad_fn is None and view.tolist() == [3]


def test_batch():
    assert list(paddle.batch(lambda: range(5), 2)()) == [[0, 1], [2, 3], [4]]
    assert list(paddle.batch(lambda: range(5), 2, drop_last=True)()) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("name", ["bartlett", "blackman", "hamming", "hann", "kaiser"])
def test_windows(name):
    window, oracle = getattr(paddle, f"{name}_window"), getattr(np, name.replace("hann", "hanning"))
    expected = oracle(7, 12) if name == "kaiser" else oracle(7)
    np.testing.assert_allclose(window(7, False).numpy(), expected, atol=1e-7)
    np.testing.assert_allclose(window(6, dtype="float64").numpy(), expected[:6], atol=1e-12)


def test_compat_gives_values_with_indices():
    x = paddle.to_tensor([[1.0, 4, 4, 2]], stop_gradient=False)
    assert [y.tolist() for y in compat.max(x, dim=1)] == [[4], [1]]
    assert [y.tolist() for y in compat.median(x, 1, True)] == [[[2]], [[3]]]
    assert compat.sort(x, descending=True).indices.tolist() == [[1, 2, 3, 0]]
    assert compat.min(x, 5 - x).tolist() == [[1, 1, 1, 2]]
    assert [y.shape for y in compat.split(x, 3, -1)] == [[1, 3], [1, 1]]
    assert compat.equal(x, x.long()) and not compat.equal(x, x[0])
    assert [y.item() for y in compat.slogdet(-paddle.eye(3))] == [-1, 0]
    (compat.max(x) + compat.max(x, 1).values).backward()
    assert x.grad.tolist() == [[0, 1.5, 0.5, 0]]
    with pytest.raises(TypeError, match="dim"):
        compat.max(x, keepdim=True)


def test_limits_are_read_only_values():
    limits = paddle.finfo("float32")
    assert {limits} == {copy.deepcopy(limits)}
    with pytest.raises(AttributeError, match="eps"):
        limits.eps = 0
