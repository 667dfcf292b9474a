import numpy as np

from engine.ops.sample import between, complex_noise, integers, noise, sample


def frames(x, length, hop, axis=-1):
    starts = range(0, x.shape[axis] - length + 1, hop)
    return np.stack([x.take(range(start, start + length), axis) for start in starts], axis)


def added(x, hop, axis=-1):
    if axis == -1:
        return added(x.T, hop, 0).T
    out = np.zeros(((len(x) - 1) * hop + x.shape[1], *x.shape[2:]), x.dtype)
    for index, frame in enumerate(x):
        out[index * hop : index * hop + len(frame)] += frame
    return out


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


sample("frame", frames, noise(2, 8), 3, 2, -1)
sample("frame", frames, noise(7, 2), 2, 3, 0)
sample("frame", frames, integers(0, 9, 4), 4, 2**62, 0)
sample("frame", frames, noise(0, 4), 2, 1, -1, narrow=False)

sample("overlap_add", added, noise(2, 5, 4), 2, -1)
sample("overlap_add", added, noise(2, 7, 3), 1, 0)
sample("overlap_add", added, complex_noise(2, 3), 4, -1)
sample("overlap_add", added, integers(0, 9, 3, 3), 2, 0)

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
