import pickle

import numpy as np
import pytest
import scipy.fft

import paddle
from paddle import fft

from engine.ops.sample import complex_noise, noise
from modes import in_every_mode

OPTIONS = {
    "": [{}, {"n": 7, "axis": 1, "norm": "ortho"}, {"n": 2, "axis": 0, "norm": "forward"}],
    "2": [{}, {"s": (6, 3), "axes": (2, 0), "norm": "forward"}],
    "n": [{}, {"s": (3, 7), "norm": "ortho"}, {"axes": (1,)}],
}


@in_every_mode
@pytest.mark.parametrize("family", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_transforms(run, family):
    x = noise(3, 4, 5) if family in ("rfft", "ihfft") else complex_noise(3, 4, 5)
    calls = [(family + suffix, options) for suffix in OPTIONS for options in OPTIONS[suffix]]
    results = run(lambda x: [getattr(fft, name)(x, **options) for name, options in calls], x)
    for result, (name, options) in zip(results, calls, strict=True):
        np.testing.assert_allclose(result, getattr(scipy.fft, name)(x, **options), atol=1e-12, strict=True)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float16", "bfloat16", "float32"])
def test_all_but_float64_is_computed_in_float32(dtype):
    values = [1, 0, 3, 2, 5]
    for name, result in [("fft", "complex64"), ("rfft", "complex64"), ("irfft", "float32")]:
        actual = getattr(fft, name)(paddle.to_tensor(values).astype(dtype)).numpy()
        np.testing.assert_allclose(
            actual, getattr(np.fft, name)(values).astype(result), atol=1e-5, strict=True
        )


def test_empty_input():
    assert fft.rfft(paddle.zeros([0, 6])).shape == [0, 4]
    assert fft.irfft(paddle.zeros([0, 4])).shape == [0, 6]
    assert fft.fft(paddle.zeros([2, 0]), n=3).tolist() == [[0] * 3] * 2
    assert fft.irfft(paddle.zeros([0]), n=2).tolist() == [0, 0]


@in_every_mode
def test_shifts_and_frequencies(run):
    x = noise(3, 4)
    found = run(lambda x: [fft.fftshift(x), fft.ifftshift(x, 0), fft.fftfreq(5, 0.1), fft.rfftfreq(6)], x)
    wanted = np.fft.fftshift(x), np.fft.ifftshift(x, 0), np.fft.fftfreq(5, 0.1), np.fft.rfftfreq(6)
    for actual, expected in zip(found, wanted, strict=True):
        np.testing.assert_allclose(actual, expected, 1e-7)
    assert found[2].dtype == np.float32


def test_other_spellings():
    x, out = paddle.to_tensor(noise(2, 4)), paddle.zeros([1])
    assert fft.fft(input=x, dim=0, out=out) is out
    np.testing.assert_allclose(out.numpy(), np.fft.fft(x.numpy(), axis=0))
    assert fft.fftn(x, paddle.to_tensor([3]), dim=np.array([0])).shape == [3, 4]
    assert pickle.loads(pickle.dumps(fft.irfft2)) is fft.irfft2


@pytest.mark.parametrize(
    "call",
    [
        lambda x: fft.fft(x, n=0),
        lambda x: fft.irfft(x, n=0),
        lambda x: fft.fft(x, n=2.5),
        lambda x: fft.fft(x, axis=2),
        lambda x: fft.fft(x, norm="unit"),
        lambda x: fft.fft2(x[0]),
        lambda x: fft.fft2(x, s=3),
        lambda x: fft.fft2(x, axes=[0]),
        lambda x: fft.fftn(x[0, 0]),
        lambda x: fft.fftn(x, s=[2, 2, 2]),
        lambda x: fft.fftn(x, s=[], axes=[0]),
        lambda x: fft.fftn(x, axes=[]),
        lambda x: fft.fftn(x, axes=[0, -2]),
        lambda x: fft.irfft(x[:, :0]),
        lambda x: fft.fftfreq(4, d=0),
    ],
)
def test_invalid_arguments(call):
    with pytest.raises(ValueError, match="InvalidArgument"):
        call(paddle.ones([2, 4]))


def test_a_real_transform_refuses_complex_input():
    with pytest.raises(TypeError, match="must be real"):
        fft.rfft(paddle.ones([4], "complex64"))


@in_every_mode
def test_polar_form(run):
    z = complex_noise(2, 3)
    found = run(
        lambda z: [z.angle(), z.abs().polar(z.angle()), paddle.complex(z.real(), -z.imag()).conj()], z
    )
    for actual, expected in zip(found, [np.angle(z), z, z], strict=True):
        np.testing.assert_allclose(actual, expected, strict=True)


def test_magnitude_and_angle_have_finite_gradients_at_the_origin():
    z = paddle.to_tensor([0, 2j], stop_gradient=False)
    (z.abs() + z.angle()).sum().backward()
    assert z.grad.tolist() == [0, -0.5 + 1j]


def test_no_axes_mean_all_even_for_two_dimensional_transforms():
    x = np.arange(24.0).reshape(2, 3, 4)
    np.testing.assert_allclose(fft.fft2(paddle.to_tensor(x), axes=None), np.fft.fftn(x), atol=1e-12)
