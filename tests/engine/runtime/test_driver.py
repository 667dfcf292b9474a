"""Blocks with sizes that depend on data."""

import numpy as np
import pytest

import paddle
from paddlewheel.ops.indexing.propagation import propagate


@pytest.mark.parametrize("is_converted", [False, True])
def test_a_costly_op_runs_natively_though_its_size_is_read_from_data(is_converted, monkeypatch):
    def refuse(*args):
        raise AssertionError("the interpreter ran it")

    monkeypatch.setattr(propagate, "array_kernel", refuse)
    function = paddle.geometric.segment_sum
    if is_converted:
        function = paddle.jit.to_static(lambda *args: paddle.geometric.segment_sum(*args), full_graph=True)
    for count in (3001, 2000, 4777):
        sums = function(paddle.ones([4 * count, 311]), paddle.arange(4 * count) // 4)
        np.testing.assert_array_equal(sums.numpy(), np.full((count, 311), 4))
