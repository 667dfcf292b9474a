import numpy as np

from engine.ops.sample import between, complex_noise, noise, sample
from engine.ops.samples.signal.framing import added, frames


def spectra(x, window, n_fft, hop, normalized, onesided):
    windowed = frames(x, n_fft, hop) * window[:, None]
    return (np.fft.rfft if onesided else np.fft.fft)(windowed, axis=-2, norm="ortho" if normalized else None)


def centred_spectra(x, window, n_fft, hop, win_length, center, pad_mode, normalized, onesided):
    x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(n_fft // 2,) * 2], pad_mode) if center else x
    spare = n_fft - win_length
    window = np.pad(np.ones(win_length) if window is None else window, (spare // 2, spare - spare // 2))
    return spectra(x, window, n_fft, hop, normalized, onesided is not False)


def restored(x, window, n_fft, hop, win_length, center, normalized, onesided, length, return_complex):
    pieces = (np.fft.ifft if return_complex else np.fft.irfft)(x, n_fft, -2) * window[:, None].conj()
    signal = added(pieces, hop) / added(np.abs(window[:, None]).repeat(x.shape[-1], 1) ** 2, hop)
    margin = n_fft // 2 * center
    return signal[..., margin : margin + length if length else signal.shape[-1] - margin]


sample("stft", spectra, noise(2, 9), noise(4), 4, 2, False, True, narrow=False)
sample("stft", spectra, complex_noise(7), noise(3), 3, 2, True, False)

for args in [
    (noise(9), noise(3), 6, 2, 3, True, "reflect", False, None),
    (noise(2, 6), None, 5, 3, 5, True, "constant", True, False),
]:
    sample("short_time_transform", centred_spectra, *args, narrow=False)

for args in [
    (complex_noise(2, 3, 4), between(0.5, 1, 5), 5, 2, 5, True, False, True, None, False),
    (complex_noise(4, 3), complex_noise(4), 4, 2, 4, False, False, False, 7, True),
]:
    sample("inverse_short_time_transform", restored, *args, narrow=False)
