import numpy as np

from engine.ops.sample import between, noise, sample
from engine.ops.samples.signal.stft import centred_spectra

STEP = np.log(6.4) / 27
HERTZ, MELS = np.array([0, 440, 1500, 11025.0]), np.array([0, 9, 16, 50.0])

sample("hertz_to_mels", lambda f, _: 2595 * np.log10(1 + f / 700), HERTZ, True)
sample("mels_to_hertz", lambda m, _: 700 * (10 ** (m / 2595) - 1), MELS, True)
sample(
    "hertz_to_mels", lambda f, _: np.where(f < 1000, 0.015 * f, 15 + np.log(f / 1000) / STEP), HERTZ, False
)
sample("mels_to_hertz", lambda m, _: np.where(m < 15, m / 0.015, 1000 * np.exp(STEP * (m - 15))), MELS, False)


def decibels(power, reference, floor, reach):
    level = 10 * np.log10(np.maximum(power, floor) / reference)
    return level if reach is None or not level.size else np.maximum(level, level.max() - reach)


sample("limit_range", lambda x, reach: x.clip(x.max() - reach), noise(2, 3), 1.0, narrow=False)
sample("decibels", decibels, np.array([0, 0.02, 3, 900.0]), 2.0, 1e-3, None)
sample("decibels", decibels, between(0.1, 9, 2, 3), 1.0, 1e-10, 3.0)
sample("decibels", decibels, noise(0), 1.0, 1e-10, 80.0, narrow=False)

for power in (1.0, 2.0, 1.5):
    sample(
        "spectrogram",
        lambda *args: np.abs(centred_spectra(*args[:-1], False, True)) ** args[-1],
        *(noise(2, 7), noise(4), 4, 3, 4, True, "reflect", power),
        narrow=False,
    )

sample("mix_bands", lambda x, weights, _: weights @ x, noise(2, 3, 4), noise(5, 3), True)
sample("mix_bands", lambda x, weights, _: weights.T @ x, noise(3, 4), noise(3, 2), False)
