"""Every layer gives the same outputs, gradients and state eagerly and under `to_static`."""

import copy

import numpy as np
import pytest

import paddle
from paddle import nn
from paddlewheel.ir.graph import find

from api.nn import table
from engine.ops.sample import noise

TABLE = table.load()
ROWS = [
    pytest.param(*row, id=f"{cls.__name__}-{n}") for cls, rows in TABLE.items() for n, row in enumerate(rows)
]


def as_input(array):
    is_float = array.dtype.kind == "f"
    return paddle.to_tensor(array.astype("float32") if is_float else array, stop_gradient=not is_float)


def outcome(layer, arrays):
    paddle.seed(7)
    inputs = [as_input(array) for array in arrays]
    outputs = list(find(paddle.Tensor, [layer(*inputs)]))
    sum((y * as_input(noise(*y.shape))).sum() for y in outputs if not y.stop_gradient).backward()
    gradients = [x.grad for x in (*inputs, *layer.parameters()) if x.grad is not None]
    assert gradients
    return [x.numpy() for x in (*outputs, *gradients, *layer.state_dict().values())]


def test_every_layer_has_a_row():
    layers = {cls for cls in vars(nn).values() if isinstance(cls, type) and issubclass(cls, nn.Layer)}
    assert not layers - TABLE.keys()


@pytest.mark.parametrize(("build", "arrays"), ROWS)
def test_to_static_changes_nothing(build, arrays):
    layer = build()
    eager, static = copy.deepcopy(layer), copy.deepcopy(layer)
    specs = [paddle.static.InputSpec([None, *x.shape[1:]], as_input(x).dtype) for x in arrays]
    static = paddle.jit.to_static(static, specs, full_graph=True)
    for actual, expected in zip(outcome(static, arrays), outcome(eager, arrays), strict=True):
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, strict=True)
