"""The ways to call a function of tensors on arrays, `to_static` among them."""

import pytest
from tensor.both_modes import eagerly, statically, with_unknown_sizes

import paddle


def converted(function, *arrays):
    return eagerly(paddle.jit.to_static(function, full_graph=True), *arrays)


in_every_mode = pytest.mark.parametrize("run", [eagerly, statically, with_unknown_sizes, converted])
