"""Memory that is shared with other libraries and with files."""

import copy
import gc
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy

import paddle
from paddle.utils.dlpack import from_dlpack, to_dlpack

from modes import ramp1, same


def foreign(array):
    return SimpleNamespace(__dlpack__=array.__dlpack__)


def before_version_1(array):
    return SimpleNamespace(__dlpack__=lambda: array.__dlpack__())


IMPORTS = [
    lambda array: paddle.Tensor(array, zero_copy=True),
    from_dlpack,
    lambda array: from_dlpack(foreign(array)),
    lambda array: from_dlpack(before_version_1(array)),
    lambda array: from_dlpack(array.__dlpack__()),
]


@pytest.mark.parametrize("take", IMPORTS)
@pytest.mark.parametrize("part", [np.s_[...], np.s_[::-1, ::2], np.s_[1, 2, ...]])
def test_imports_share_memory_both_ways(take, part):
    whole, expected = ramp1(3, 4), ramp1(3, 4)
    x = take(whole[part])
    whole *= 2
    x.add_(paddle.ones([]))
    expected *= 2
    expected[part] += 1
    same(whole, expected)
    same(x.reshape([-1]), expected[part].ravel())
    assert x.is_contiguous() == whole[part].flags.c_contiguous


def test_exports_share_memory_and_outlive_the_tensor():
    x = paddle.to_tensor(ramp1(64, 64)) + 0
    array = np.from_dlpack(x.T)
    array[0, 1] = -1
    assert x[1, 0] == -1
    expected = x.numpy().T
    del x
    gc.collect()
    paddle.ones([64, 64], "float64") + 1
    same(array, expected)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "bfloat16", "float8_e4m3fn", "complex64"])
def test_a_capsule_keeps_the_dtype_and_is_used_once(dtype):
    x = paddle.to_tensor([0, 1, 2]).astype(dtype)
    capsule = to_dlpack(x)
    y = from_dlpack(capsule)
    assert (y.dtype, y.data_ptr(), y.tolist()) == (x.dtype, x.data_ptr(), x.tolist())
    with pytest.raises(TypeError, match="unused"):
        from_dlpack(capsule)


def test_copies_are_made_on_request_and_of_read_only_memory():
    array = ramp1(3)
    from_dlpack(array, copy=True).zero_()
    np.from_dlpack(x := paddle.to_tensor(array), copy=True)[0] = 0
    array.flags.writeable = False
    for take in IMPORTS[:3]:
        take(array).zero_()
    same([x, array], [ramp1(3), ramp1(3)])
    with pytest.raises(BufferError, match="read-only"):
        from_dlpack(foreign(array), copy=False)


def test_a_tensor_with_gradients_is_exported_only_when_detached():
    with pytest.raises(BufferError, match="detach"):
        np.from_dlpack(paddle.ones([2]).requires_grad_())


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("imported", [False, True])
def test_weights_that_others_can_write_are_never_cached(compiled, imported):
    layer, x = paddle.nn.Linear(256, 256, bias_attr=False), paddle.ones([256, 256])
    run = paddle.jit.to_static(layer) if compiled else layer
    with paddle.no_grad():
        run(x)
        if imported:
            array = np.zeros((256, 256), np.float32)
            layer.weight = paddle.base.parameter.EagerParamBase(from_dlpack(array))
        else:
            array = np.from_dlpack(layer.weight.detach())
        for value in (1, 2):
            array[...] = value
            same(run(x), np.full((256, 256), 256 * value, np.float32))


def test_an_optimizer_updates_exported_weights_in_place():
    layer = paddle.nn.Linear(256, 256)
    array = np.from_dlpack(layer.weight.detach())
    expected = array - 1
    layer.weight.sum().backward()
    paddle.optimizer.SGD(1.0, layer.parameters()).step()
    same(array, expected)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_of_shared_memory_are_private(clone):
    array = ramp1(2, 3)
    y = clone(from_dlpack(array.T).requires_grad_())
    array[...] = 0
    same(y, ramp1(2, 3).T)
    assert not y.stop_gradient and y.is_contiguous()


def test_safetensors_reads_through_a_mapped_file(tmp_path):
    path = tmp_path / "poids-é.safetensors"
    safetensors.numpy.save_file({"w": ramp1(2, 3)}, path)
    for _ in range(2):
        with safetensors.safe_open(path, "paddle") as file:
            same(weight := file.get_tensor("w"), ramp1(2, 3))
            weight.zero_()
    with pytest.raises(IndexError, match="lack"):
        paddle.MmapStorage(path, 16).get_slice("int64", 8, 10)
