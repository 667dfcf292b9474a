"""Row-sparse gradients on the GPU, where lazy Adam corrects its bias as the dense one does."""

import numpy as np
import pytest

import paddle

from api.optimizer.test_row_sparse import DENSE_RESULTS, LAZY, embedding, lazy_adam, trained


@pytest.mark.parametrize("mode", ["eager", pytest.param("static", marks=pytest.mark.slow)])
def test_lazy_adam(mode):
    paddle.set_device("gpu")
    actual = trained(embedding, LAZY["clipped"][0], mode)
    np.testing.assert_allclose(actual, lazy_adam(first_step=1, limit=1), rtol=1e-4, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sgd", "momentum"])
def test_the_device_changes_nothing(name):
    expected = trained(embedding, DENSE_RESULTS[name])
    paddle.set_device("gpu")
    np.testing.assert_allclose(trained(embedding, DENSE_RESULTS[name]), expected, rtol=1e-4, atol=1e-5)
