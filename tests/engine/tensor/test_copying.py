"""Large transposed matrices are copied in strips, with the same result."""

import numpy as np
import pytest

import paddle

from engine.ops.sample import noise


@pytest.mark.parametrize("shape", [(700, 523), (3, 100_000), (100_000, 3)])
def test_a_transposed_matrix_is_stored_read_and_viewed(shape):
    array = noise(*shape).astype("float32")
    source, weight = paddle.to_tensor(array).T, paddle.create_parameter(shape[::-1], "float32")
    weight.set_value(source)
    for copy in weight.numpy(), source.numpy(), source.clone()[:].numpy():
        assert copy.flags.c_contiguous
        np.testing.assert_array_equal(copy, array.T)


def test_a_matrix_takes_its_own_transpose():
    array = noise(600, 600).astype("float32")
    matrix = paddle.to_tensor(array)
    matrix.copy_(matrix.T)
    np.testing.assert_array_equal(matrix.numpy(), array.T)
