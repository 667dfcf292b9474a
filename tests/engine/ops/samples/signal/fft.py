import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import complex_noise, integers, noise, sample


def dft(x, axes, norm, forward):
    """By the definition, as a matrix on each axis."""
    for axis in axes:
        n = x.shape[axis]
        matrix = np.exp((-2j if forward else 2j) * np.pi * np.outer(range(n), range(n)) / n)
        divisor = n**0.5 if norm == "ortho" else n if (norm == "forward") == forward else 1
        x = np.moveaxis(np.moveaxis(x, axis, -1) @ matrix / divisor, -1, axis)
    return x


def from_real(x, axes, norm, forward, onesided):
    spectrum = dft(x, axes, norm, forward)
    return spectrum.take(range(x.shape[axes[-1]] // 2 + 1), axes[-1]) if onesided else spectrum


def to_real(x, axes, norm, forward, size):
    sizes = [*(x.shape[axis] for axis in axes[:-1]), size or 2 * x.shape[axes[-1]] - 2]
    if forward:
        norm = {"forward": "backward", "backward": "forward"}.get(norm, norm)
    return np.fft.irfftn(x.conj() if forward else x, sizes, axes, norm)


sample("fft_c2c", dft, complex_noise(3, 4), (-1,), "backward", True)
sample("fft_c2c", dft, complex_noise(3, 2, 5), (2, 0), "ortho", False)
sample("fft_c2c", lambda x, *_: x, complex_noise(2, 0), (1,), "forward", True)

sample("fft_r2c", from_real, noise(3, 4), (1,), "backward", True, True)
sample("fft_r2c", from_real, noise(5, 2), (1, 0), "forward", False, True, narrow=False)
sample("fft_r2c", from_real, noise(3, 4), (0, 1), "ortho", False, False, narrow=False)
sample("fft_r2c", from_real, integers(-9, 9, 5), (0,), "forward", True, False)
sample("fft_r2c", lambda *_: np.zeros((2, 1), complex), noise(2, 0), (1,), "ortho", True, True, narrow=False)

sample("fft_c2r", to_real, complex_noise(4, 2), (0,), "backward", False, 0)
sample("fft_c2r", to_real, complex_noise(3, 4), (0, 1), "forward", True, 7)
sample("fft_c2r", to_real, complex_noise(2, 5), (-1,), "ortho", True, 4)
sample("fft_c2r", to_real, complex_noise(2), (0,), "backward", False, 6)

for kind, x, oracle in [
    ("c2c", complex_noise(4, 3), np.fft.fftn),
    ("r2c", noise(4, 3), np.fft.rfftn),
]:
    sample(
        "fourier_transform",
        lambda x, _, sizes, axes, *__, oracle=oracle: oracle(x, sizes, axes),
        *(x, kind, (2, 5), (0, 1), "backward", True),
        narrow=False,
    )

sample("shift_spectrum", lambda x, axes, _: np.fft.fftshift(x, axes), noise(3, 4), (0, 1), True)
sample("shift_spectrum", lambda x, axes, _: np.fft.ifftshift(x, axes), noise(5), (-1,), False)

sample("bin_frequencies", lambda n, d, *_: np.fft.fftfreq(n, d), 6, 0.25, False, DType.FLOAT64)
sample("bin_frequencies", lambda n, d, *_: np.fft.rfftfreq(n, d), 5, 2.0, True, DType.FLOAT32)
