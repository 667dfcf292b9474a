"""The private names that the toolkits for language models use."""

import copy
import hashlib
import weakref

import numpy as np
import pytest

import paddle
from paddle.amp.auto_cast import amp_global_state, amp_state
from paddle.base import core


def test_a_backward_hook_sees_the_accumulated_gradient():
    weight, seen = paddle.create_parameter([2], "float32"), []
    weight._register_backward_hook(lambda: seen.append(weight._grad_ivar().tolist()))
    for _ in range(2):
        (weight * 2 + weight).sum().backward()
    copy.deepcopy(weight).sum().backward()
    weight._apply_backward_hook()
    assert seen == [[3, 3], [6, 6], [6, 6]]
    with pytest.raises(RuntimeError, match="only a leaf"):
        (weight * 2)._register_backward_hook(print)


@pytest.mark.parametrize("clear", [paddle.Tensor._clear_data, lambda x: x.get_tensor()._clear()])
def test_clearing_frees_the_memory_unless_it_is_shared(clear):
    alone, shared, heir = paddle.ones([3]), paddle.ones([3]), paddle.zeros([1])
    heir.get_tensor()._share_data_with(shared.get_tensor())
    memory = weakref.ref(alone._data)
    clear(alone)
    clear(shared)
    assert memory() is None and not shared._is_initialized() and heir.tolist() == [1, 1, 1]


def test_a_backward_pass_starts_at_a_cleared_tensor():
    x = paddle.ones([2, 3]).requires_grad_()
    (y := x * 2)._clear_dataptr()
    with pytest.raises(ValueError, match="shape"):
        paddle.autograd.backward(y, paddle.ones([5]))
    paddle.autograd.backward(y, paddle.ones([2, 3]))
    assert x.grad.tolist() == [[2] * 3] * 2


def test_a_parameter_moves_into_a_slice_of_a_buffer():
    buffer, weight = paddle.arange(8.0), paddle.zeros([2, 2])
    weight.get_tensor()._share_data_with(buffer.get_tensor()._slice(2, 6))
    weight.get_tensor()._set_dims([2, 2])
    buffer.scale_(2)
    assert weight.tolist() == [[4, 6], [8, 10]]


def test_md5_sums(tmp_path):
    array = np.arange(6.0).reshape(2, 3)
    (tmp_path / "file").write_bytes(array.T.tobytes())
    expected = hashlib.md5(array.T.tobytes()).hexdigest()
    assert paddle.to_tensor(array).T._md5sum() == paddle.dataset.common.md5file(tmp_path / "file") == expected


@pytest.mark.parametrize("level", ["O1", "O2", "OD"])
def test_the_tracer_tells_how_to_cast_again(level):
    tracer, x = paddle.framework._dygraph_tracer(), paddle.ones([2, 2])
    with paddle.amp.auto_cast(True, {"tanh"}, {"matmul"}, level, "bfloat16"):
        again = paddle.amp.auto_cast(
            True, *tracer._get_amp_op_list(), tracer._amp_level.name, tracer._amp_dtype, tracer._use_promote
        )
        state = amp_state()
    assert tracer._amp_level == core.AmpLevel.O0 and amp_state() is None
    with again:
        assert amp_state() == state and amp_global_state().amp_dtype == "bfloat16"
        assert (x.tanh().dtype, (x @ x).dtype) == (paddle.bfloat16, paddle.float32)


def test_the_tracer_switches_gradients():
    with paddle.no_grad():
        assert not core._has_grad()
        paddle.framework._dygraph_tracer()._has_grad = True
        assert paddle.is_grad_enabled()


def test_declarative_mode_is_that_of_to_static():
    from paddle.nn.layer.layers import in_declarative_mode

    def marked(x):
        return x + int(in_declarative_mode())

    x = paddle.zeros([])
    assert (marked(x).item(), paddle.jit.to_static(marked, full_graph=True)(x).item()) == (0, 1)


def test_kinds_of_variable():
    table = paddle.nn.Embedding(4, 2, sparse=True)
    table(paddle.to_tensor([1])).sum().backward()
    assert table.weight.type == core.VarDesc.VarType.DENSE_TENSOR
    assert table.weight.grad.type == core.VarDesc.VarType.SELECTED_ROWS


def test_squared_norm_for_clipping():
    assert paddle.nn.clip._squared_l2_norm(paddle.to_tensor([3.0, 4.0])).tolist() == [25]


def test_shared_uint16_holds_the_bits_of_bfloat16():
    bits = paddle.to_tensor([1.5, -2], "bfloat16").numpy()
    shared = paddle.Tensor(bits, zero_copy=True)
    bits[1] = bits[0]
    assert (shared.dtype, shared.tolist()) == (paddle.bfloat16, [1.5, 1.5])


def test_a_layer_has_a_helper():
    layer = paddle.nn.Linear(2, 2)
    assert (layer._helper.get_default_dtype(), layer._helper.name) == ("float32", layer.full_name())


def test_attention_takes_none_for_need_weights():
    layer = paddle.nn.MultiHeadAttention(4, 2)
    layer.need_weights = None
    assert layer(paddle.ones([1, 3, 4])).shape == [1, 3, 4]


def test_a_layer_can_opt_out_of_low_precision():
    net = paddle.nn.Sequential(paddle.nn.Linear(2, 2), paddle.nn.Linear(2, 2))
    net._cast_to_low_precision = net[1]._cast_to_low_precision = False
    paddle.amp.decorate(net, level="O2", dtype="bfloat16")
    assert [layer.weight.dtype for layer in net] == [paddle.bfloat16, paddle.float32]


def test_cross_entropy_is_never_bfloat16():
    with paddle.amp.auto_cast(level="O2", dtype="bfloat16"):
        loss = paddle.nn.functional.cross_entropy(paddle.zeros([3, 2], "bfloat16"), paddle.ones([3], "int64"))
    np.testing.assert_allclose(loss.numpy(), np.log(2), 1e-6)
