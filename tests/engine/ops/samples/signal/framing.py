import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample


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


sample("frame", frames, noise(2, 8), 3, 2, -1)
sample("frame", frames, noise(7, 2), 2, 3, 0)
sample("frame", frames, integers(0, 9, 4), 4, 2**62, 0)
sample("frame", frames, noise(0, 4), 2, 1, -1, narrow=False)

sample("overlap_add", added, noise(2, 5, 4), 2, -1)
sample("overlap_add", added, noise(2, 7, 3), 1, 0)
sample("overlap_add", added, complex_noise(2, 3), 4, -1)
sample("overlap_add", added, integers(0, 9, 3, 3), 2, 0)
