import numpy as np
import pytest
import scipy.signal

import paddle
from paddle import signal

from engine.ops.sample import complex_noise, noise
from modes import in_every_mode, with_unknown_sizes

HANN = scipy.signal.get_window("hann", 16)


@in_every_mode
def test_stft_agrees_with_scipy(run):
    x = noise(2, 64)
    _, _, expected = scipy.signal.stft(x, window=HANN, nperseg=16, noverlap=12, boundary="even")
    actual = run(lambda x, window: signal.stft(x, 16, window=window), x, HANN)
    np.testing.assert_allclose(actual, expected * HANN.sum(), atol=1e-12, strict=True)


@in_every_mode
@pytest.mark.parametrize(
    "options",
    [{"n_fft": 16}, {"n_fft": 15, "hop_length": 5, "win_length": 9}, {"n_fft": 8, "onesided": False}],
)
def test_istft_undoes_stft(run, options):
    x = noise(2, 60).astype("float32")
    actual = run(lambda x: x.stft(normalized=True, **options).istft(normalized=True, length=60, **options), x)
    np.testing.assert_allclose(actual, x, atol=1e-5, strict=True)


def test_complex_round_trip():
    x = paddle.to_tensor(complex_noise(32))
    restored = signal.istft(
        signal.stft(x, 8, center=False), 8, center=False, onesided=False, return_complex=True
    )
    np.testing.assert_allclose(restored.numpy(), x.numpy())


def test_a_length_past_the_last_frame_adds_nothing():
    spectrum = signal.stft(paddle.ones([8]), 4, center=False)
    assert signal.istft(spectrum, 4, center=False, length=10).tolist() == pytest.approx([1] * 8)


def test_frames_are_a_copy():
    x = paddle.arange(5)
    frames = signal.frame(x, 3, 1, axis=0)
    frames[0, 1] = 9
    assert frames.tolist() == [[0, 9, 2], [1, 2, 3], [2, 3, 4]]
    assert x.tolist() == [0, 1, 2, 3, 4]
    assert signal.overlap_add(frames, 3, axis=0).tolist() == [0, 9, 2, 1, 2, 3, 2, 3, 4]


@in_every_mode
def test_istft_refuses_windows_that_miss_samples(run):
    with pytest.raises(ValueError, match="NOLA"):
        run(lambda z, window: signal.istft(z, 16, 16, window=window), complex_noise(9, 4), HANN)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: signal.frame(x, 33, 1), ValueError),
        (lambda x: signal.frame(x, 4, 0), ValueError),
        (lambda x: signal.frame(x, 4, 2, axis=1), ValueError),
        (lambda x: signal.overlap_add(x[0], 2), ValueError),
        (lambda x: signal.stft(x[None], 8), AssertionError),
        (lambda x: signal.stft(x, 64), AssertionError),
        (lambda x: signal.stft(x, 33, center=False), AssertionError),
        (lambda x: signal.stft(x, 8, 0), AssertionError),
        (lambda x: signal.stft(x, 8, win_length=9), AssertionError),
        (lambda x: signal.stft(x, 8, window=x[0]), AssertionError),
        (lambda x: signal.stft(x, 8, pad_mode="edge"), AssertionError),
        (lambda x: signal.stft(x * 1j, 8, onesided=True), AssertionError),
        (lambda x: signal.istft(x, 8), AssertionError),
        (lambda x: signal.istft(x, 2, 1, return_complex=True), AssertionError),
    ],
)
def test_invalid_arguments(call, error):
    with pytest.raises(error, match="InvalidArgument"):
        call(paddle.ones([2, 32]))


def test_an_unknown_window_size_is_checked_when_it_is_known():
    for size in (1, 16):
        with pytest.raises(ValueError, match="InvalidArgument"):
            with_unknown_sizes(lambda x, window: signal.stft(x, 8, window=window), noise(32), noise(size))
