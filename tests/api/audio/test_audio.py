import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from PIL import Image

import paddle
from paddle.audio import features, functional

from engine.ops.sample import noise
from modes import in_every_mode, statically

SETTINGS = {"sr": 8000, "n_fft": 64, "n_mels": 8, "f_min": 0.0, "htk": True, "dtype": "float64"}


def triangles(sr, n_fft, count):
    """HTK filters of unit area, by interpolation."""
    corners = 700 * (np.geomspace(1, 1 + sr / 2 / 700, count + 2) - 1)
    bins = np.linspace(0, sr / 2, n_fft // 2 + 1)
    return np.array(
        [np.interp(bins, corners[k : k + 3], [0, 2 / (corners[k + 2] - corners[k]), 0]) for k in range(count)]
    )


def test_numbers_give_numbers_even_in_a_program():
    def build():
        found = (
            functional.hz_to_mel(6400),
            functional.mel_to_hz(2595.0, htk=True),
            functional.power_to_db(100.0),
        )
        assert [type(number) for number in found] == [float] * 3
        return paddle.to_tensor(found)

    np.testing.assert_allclose(statically(build), [42, 6300, 20], 1e-6)


@in_every_mode
def test_tensors_keep_their_dtype(run):
    hertz = np.array([0, 200, 1000, 6400], "float32")
    mels, back = run(
        lambda f: [functional.hz_to_mel(f), functional.mel_to_hz(functional.hz_to_mel(f))], hertz
    )
    np.testing.assert_allclose(mels, np.float32([0, 3, 15, 42]), 1e-6, strict=True)
    np.testing.assert_allclose(back, hertz, 1e-5, strict=True)


def test_frequencies():
    assert functional.mel_frequencies(4, 0, 1000).tolist() == pytest.approx([0, 1000 / 3, 2000 / 3, 1000])
    assert functional.fft_frequencies(10, 4).tolist() == [0, 2.5, 5]
    assert functional.fft_frequencies(10, 5).tolist() == [0, 2.5, 5]  # as in Paddle, up to half the rate


@pytest.mark.parametrize("n_fft", [64, 51])
def test_filter_bank(n_fft):
    expected = triangles(8000, n_fft, 6)
    arguments = 8000, n_fft, 6, 0.0, None, True
    np.testing.assert_allclose(functional.compute_fbank_matrix(*arguments).numpy(), expected, 1e-6, 1e-12)
    unit_sums = functional.compute_fbank_matrix(*arguments, norm=1).numpy()
    np.testing.assert_allclose(unit_sums, expected / expected.sum(1, keepdims=True), 1e-6, 1e-12)


def test_a_layer_ends_its_filters_at_a_whole_frequency():
    expected = functional.compute_fbank_matrix(11025, 64, 8, 50, 5512)
    np.testing.assert_array_equal(features.MelSpectrogram(11025, 64, n_mels=8).fbank_matrix, expected)


@pytest.mark.parametrize("norm", ["ortho", None])
def test_dct(norm):
    expected = scipy.fft.dct(np.eye(5), norm=norm)[:, :3]
    np.testing.assert_allclose(functional.create_dct(3, 5, norm, "float64").numpy(), expected, atol=1e-14)


def test_windows():
    assert functional.get_window("hann", 4).tolist() == pytest.approx([0, 0.5, 1, 0.5])
    assert functional.get_window("bartlett", 5, fftbins=False).tolist() == [0, 0.5, 1, 0.5, 0]
    gaussian = functional.get_window(("gaussian", 1), 3, False, "float32").numpy()
    np.testing.assert_allclose(gaussian, np.exp(np.float32([-0.5, 0, -0.5])), 1e-6, strict=True)
    assert functional.get_window("hann", 0).shape == [0]


@pytest.mark.parametrize(
    "call",
    [
        lambda: functional.get_window("square", 4),
        lambda: functional.get_window("kaiser", 4),
        lambda: functional.get_window("hann", -1),
        lambda: functional.power_to_db(paddle.ones([2]), amin=0),
        lambda: functional.power_to_db(paddle.ones([2]), top_db=-1),
        lambda: functional.compute_fbank_matrix(8000, 64, norm="area"),
        lambda: functional.create_dct(2, 3, norm="unit"),
        lambda: features.Spectrogram(power=0),
        lambda: features.MFCC(n_mfcc=65),
    ],
)
def test_invalid_arguments(call):
    with pytest.raises(ValueError, match="InvalidArgument"):
        call()


@in_every_mode
@pytest.mark.parametrize("shape", [(2, 256), (256,)])
def test_features(run, shape):
    sound = noise(*shape)
    magnitude = 32 * np.abs(scipy.signal.stft(sound, nperseg=64, noverlap=48, boundary="even")[2])
    mel = triangles(8000, 64, 8) @ magnitude**2
    level = 10 * np.log10(mel / 2)
    cepstrum = scipy.fft.dct(level.clip(level.max() - 10), axis=-2, norm="ortho")[..., :5, :]
    for make, expected in [
        (lambda: features.Spectrogram(64, 16, dtype="float64"), magnitude),
        (lambda: features.MelSpectrogram(hop_length=16, **SETTINGS), mel),
        (lambda: features.LogMelSpectrogram(ref_value=2, **SETTINGS), level),
        (lambda: features.MFCC(n_mfcc=5, ref_value=2, top_db=10, **SETTINGS), cepstrum),
    ]:
        actual = run(lambda x, make=make: make()(x), sound)
        np.testing.assert_allclose(actual, expected, 1e-9, 1e-9, strict=True)


def test_silence_has_a_gradient():
    silence = paddle.zeros([1, 128], requires_grad=True)
    features.MFCC(n_mfcc=4, power=1.0, **SETTINGS)(silence).sum().backward()
    assert not silence.grad.numpy().any()


def test_checkpoint_keys():
    assert list(features.MFCC().state_dict()) == [
        "dct_matrix",
        "_log_melspectrogram._melspectrogram.fbank_matrix",
        "_log_melspectrogram._melspectrogram._spectrogram.fft_window",
    ]


def test_the_example_draws_a_rising_sweep(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["spectrogram.py", str(tmp_path / "picture.png")])
    runpy.run_path(Path(__file__).parents[3] / "examples" / "spectrogram.py")
    with Image.open(tmp_path / "picture.png") as picture:
        brightness = np.asarray(picture.convert("L"))
    between_notes = brightness[:, 120::125]
    assert (np.diff(between_notes.argmax(0)) < 0).all()
