"""Loading weights without holding them twice."""

import io
import json
import tracemalloc

import numpy as np
import pytest

import paddle

LOADS = {
    "set_value": lambda layer, x: layer.weight.set_value(x.numpy()),
    "copy_": lambda layer, x: layer.weight.copy_(x),
    "set_state_dict": lambda layer, x: layer.set_state_dict({"weight": x}),
    "load_state_dict": lambda layer, x: layer.load_state_dict({"weight": x}),
    "share": lambda layer, x: layer.weight.get_tensor()._share_data_with(x.get_tensor()),
}


def lazy_layer(**options):
    with paddle.LazyGuard():
        return paddle.nn.Linear(2, 3, bias_attr=False, **options)


@pytest.mark.parametrize("load", LOADS.values(), ids=LOADS)
def test_a_lazy_parameter_that_is_loaded_draws_no_numbers(load):
    layer, x, before = lazy_layer(), paddle.arange(6.0).reshape([2, 3]), paddle.get_rng_state()
    assert layer.weight.place == x.place and layer.weight._init_func and not layer.weight._is_initialized()
    load(layer, x)
    assert paddle.get_rng_state() == before and layer.weight._init_func is None
    layer(paddle.ones([1, 2])).sum().backward()
    assert layer.weight.tolist() == x.tolist() and layer.weight.grad.tolist() == [[1] * 3] * 2


@pytest.mark.parametrize("misfit", [np.ones((3, 2), "float32"), np.ones((2, 3), "float64")])
def test_a_failed_load_leaves_the_initial_value(misfit):
    layer = lazy_layer(weight_attr=paddle.nn.initializer.Constant(7))
    with pytest.raises((TypeError, ValueError), match="cannot write"):
        layer.weight.set_value(misfit)
    assert layer.weight.tolist() == [[7] * 3] * 2


def test_safetensors_are_held_once(tmp_path):
    state = {str(n): paddle.full([1 << 18], n, "float32") for n in range(4)}
    paddle.save(state, tmp_path / "weights", safetensors=True)
    tracemalloc.start()
    try:
        loaded = paddle.load(tmp_path / "weights")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 4 << 20 < peak < 5 << 20 and loaded["3"][-1] == 3


@pytest.mark.parametrize(
    ("shape", "offsets", "cause"),
    [
        ([2], [4, 12], "offsets"),
        ([1], [0, 8], "offsets"),
        ([1], [0, 4], "belong to no tensor"),
        ([1 << 50], [0, 8], "ends too early"),
        ([-1, -2], [0, 8], "negative"),
    ],
)
def test_a_header_that_does_not_fit_its_data_is_refused(shape, offsets, cause):
    header = json.dumps({"w": {"dtype": "F32", "shape": shape, "data_offsets": offsets}}).encode()
    with pytest.raises(ValueError, match=cause):
        paddle.load(io.BytesIO(len(header).to_bytes(8, "little") + header + bytes(8)))
