"""Where CuPy and NVIDIA's libraries differ from NumPy and SciPy."""

import numpy as np
import pytest

import paddle

from engine.ops.sample import noise


def assert_same_as_on_the_cpu(function, array):
    found, expected = (function(paddle.to_tensor(array, place=place)) for place in ("gpu", "cpu"))
    assert found.is_cuda and found.dtype == expected.dtype
    np.testing.assert_allclose(found.numpy(), expected.numpy(), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("transform", ["irfftn", "hfftn"])
@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
@pytest.mark.parametrize(
    ("sizes", "axes"), [([8], [2]), ([9], [2]), ([4], [2]), ([12], [2]), ([2], [0]), ([3, 5, 6], [0, 2, 1])]
)
def test_a_spectrum_without_the_symmetry_of_a_real_signal(transform, norm, sizes, axes):
    def transformed(x):
        signal = getattr(paddle.fft, transform)(x, sizes, axes, norm)
        np.testing.assert_array_equal(x.numpy(), spectrum)
        return signal

    spectrum = noise(3, 4, 5, 2).view(complex)[..., 0]
    assert_same_as_on_the_cpu(transformed, spectrum)


def test_the_gradient_of_a_real_transform():
    def gradient(x):
        x.stop_gradient = False
        return paddle.grad(paddle.fft.rfft(x).imag().sum(), x)[0]

    assert_same_as_on_the_cpu(gradient, noise(2, 8))


@pytest.mark.parametrize("transform", [paddle.fft.rfft, paddle.fft.ihfft])
def test_a_signal_that_starts_at_an_odd_element(transform):
    assert_same_as_on_the_cpu(lambda x: transform(x[1:]), noise(9).astype("float32"))


def test_the_float_next_to_zero():
    zero = paddle.zeros([2]).cuda()
    assert paddle.nextafter(zero, zero + 1).tolist() == [2.0**-149] * 2


@pytest.mark.parametrize("name", ["svdvals", "eigvalsh", "cholesky"])
def test_a_matrix_that_is_not_finite_gives_nan(name):
    assert_same_as_on_the_cpu(getattr(paddle.linalg, name), np.stack([np.eye(3), np.full((3, 3), np.nan)]))
