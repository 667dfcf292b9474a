import numpy as np
import pytest

import paddle
from paddle.amp.debugging import DebugMode, check_layer_numerics, check_numerics


def test_counts_and_statistics():
    counts, values = check_numerics(paddle.to_tensor([1, 0, -3, 4], "float16"), "op", "x")
    assert (counts.tolist(), values.tolist(), values.dtype) == ([0, 0, 1], [4, -3, 0.5], paddle.float32)
    counts, values = check_numerics(
        paddle.to_tensor([np.nan, np.inf, -2]), "op", "x", DebugMode.CHECK_NAN_INF
    )
    assert (counts.tolist(), values[:2].tolist()) == ([1, 1, 0], [np.inf, -2])


@pytest.mark.parametrize("mode", list(DebugMode)[1:])
def test_each_mode_reports_more(capsys, mode):
    for value in (np.inf, -1e5, 1.0):
        check_numerics(paddle.to_tensor([value]), "op", "x", mode)
    assert capsys.readouterr().out.count("op=op, tensor=x") == mode.value


def test_a_layer_names_the_tensor_that_is_not_finite():
    class Inverse(paddle.nn.Layer):
        @check_layer_numerics
        def forward(self, x):
            return 1 / x

    assert Inverse()(paddle.to_tensor(2.0)).item() == 0.5
    for value, role in ((np.nan, "input"), (0.0, "output")):
        with pytest.raises(RuntimeError, match=f"op=Inverse, tensor={role} 0"):
            Inverse()(paddle.to_tensor(value))
