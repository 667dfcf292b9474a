"""NumPy's stride tricks describe a dtype by its code, which those of ml_dtypes lack."""

import pytest

import paddle


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_views_of_dtypes_that_numpy_lacks(dtype):
    x = paddle.arange(4.0).astype(dtype)
    assert paddle.diagonal(x.reshape([2, 2])).astype("float32").tolist() == [0, 3]
    assert paddle.signal.frame(x, 2, 2).astype("float32").tolist() == [[0, 2], [1, 3]]
    assert paddle.as_strided(x, [2], [2]).astype("float32").tolist() == [0, 2]
