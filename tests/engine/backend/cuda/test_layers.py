"""Every layer gives the CPU's outputs, gradients and state on the GPU, eagerly and under `to_static`."""

import copy

import numpy as np
import pytest

import paddle

from api.nn.test_every_layer import ROWS, outcome

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("build", "arrays"), ROWS)
def test_the_device_changes_nothing(build, arrays):
    layer = build()
    expected = outcome(copy.deepcopy(layer), arrays)
    paddle.set_device("gpu")
    for staged in (lambda layer: layer, lambda layer: paddle.jit.to_static(layer, full_graph=True)):
        for actual, wanted in zip(
            outcome(staged(copy.deepcopy(layer).cuda()), arrays), expected, strict=True
        ):
            np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=2e-5, strict=True)
