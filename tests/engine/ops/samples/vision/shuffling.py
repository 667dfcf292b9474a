import numpy as np

from engine.ops.sample import noise, sample


def either_layout(function):
    def oracle(x, *settings):
        *settings, layout = settings
        axis = layout.index("C")
        return np.moveaxis(function(np.moveaxis(x, axis, 1), *settings), 1, axis)

    return oracle


def pixel_shuffle(x, r):
    out = np.zeros((len(x), x.shape[1] // r**2, x.shape[2] * r, x.shape[3] * r))
    for i, j in np.ndindex(r, r):
        out[:, :, i::r, j::r] = x[:, i * r + j :: r * r]
    return out


def pixel_unshuffle(x, r):
    return np.stack([x[:, c, i::r, j::r] for c, i, j in np.ndindex(x.shape[1], r, r)], 1)


def channel_shuffle(x, groups):
    return x[:, [group * (x.shape[1] // groups) + n for n, group in np.ndindex(x.shape[1] // groups, groups)]]


def temporal_shift(x, frames, ratio):
    out, first, second = x.copy(), int(x.shape[1] * ratio), int(x.shape[1] * 2 * ratio)
    for n in range(len(x)):
        out[n, :first] = x[n - 1, :first] if n % frames else 0
        out[n, first:second] = x[n + 1, first:second] if (n + 1) % frames else 0
    return out


for layout, shape in [("NCHW", (1, 8, 2, 4)), ("NHWC", (2, 2, 2, 8))]:
    sample("pixel_shuffle", either_layout(pixel_shuffle), noise(*shape), 2, layout, order=1)
    sample("pixel_unshuffle", either_layout(pixel_unshuffle), noise(*shape), 2, layout, order=1)
    sample("channel_shuffle", either_layout(channel_shuffle), noise(*shape), 2, layout, order=1)
sample("shuffle_channel", channel_shuffle, noise(1, 6, 1, 2), 3, order=1)
sample("temporal_shift", either_layout(temporal_shift), noise(6, 5, 1, 2), 3, 0.3, "NCHW", order=1)
sample("temporal_shift", either_layout(temporal_shift), noise(2, 1, 2, 4), 2, 0.25, "NHWC", order=1)
