import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.ops.sample import noise, sample


def unfold(x, sizes, strides, paddings, dilations):
    padded = np.pad(x, [(0, 0), (0, 0), paddings[::2], paddings[1::2]])
    windows = sliding_window_view(padded, (np.array(sizes) - 1) * dilations + 1, (2, 3))
    windows = windows[:, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]
    return windows.transpose(0, 1, 4, 5, 2, 3).reshape(len(x), x.shape[1] * np.prod(sizes), -1)


def fold(x, output_sizes, *window):
    """Unfolding numbered pixels tells where each element belongs. Number 0 is the padding."""
    shape = (len(x), x.shape[1] // np.prod(window[0]), *output_sizes)
    numbers = unfold(np.arange(np.prod(shape)).reshape(shape) + 1, *window)
    return np.bincount(numbers.ravel(), x.ravel(), np.prod(shape) + 1)[1:].reshape(shape)


for window in [((2, 2), (1, 1), (0, 0, 0, 0), (1, 1)), ((2, 3), (2, 1), (1, 0, 2, 1), (2, 1))]:
    sample("unfold", unfold, noise(2, 2, 3, 4), *window, order=1)
    sample("fold", fold, unfold(noise(1, 2, 3, 4), *window) + 1, (3, 4), *window, order=1)
