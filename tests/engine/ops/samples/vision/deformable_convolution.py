import numpy as np
from scipy import ndimage

from engine.ops.sample import between, noise, sample


def deformed(x, offset, filter, mask, strides, paddings, dilations, deformable_groups, groups):
    out = np.zeros((len(x), len(filter), *offset.shape[2:]))
    offset = offset.reshape(len(x), deformable_groups, *filter.shape[2:], 2, *out.shape[2:])
    mask = np.ones_like(offset[:, :, :, :, 0]) if mask is None else mask.reshape(offset[:, :, :, :, 0].shape)
    for n, (o, c, i, j) in ((n, tap) for n in range(len(x)) for tap in np.ndindex(filter.shape)):
        channel = o // (len(filter) // groups) * filter.shape[1] + c
        group = channel // (x.shape[1] // deformable_groups)
        at = (np.indices(out.shape[2:]).T * strides - paddings + np.multiply((i, j), dilations)).T
        read = ndimage.map_coordinates(
            x[n, channel], at + offset[n, group, i, j], order=1, mode="grid-constant"
        )
        out[n, o] += read * mask[n, group, i, j] * filter[o, c, i, j]
    return out


sample(
    "deformable_conv",
    deformed,
    *(noise(1, 4, 3, 3), noise(1, 8, 2, 2), noise(2, 2, 2, 1), between(0, 1, 1, 4, 2, 2)),
    *((2, 2), (1, 0), (2, 1), 2, 2),
)
sample(
    "deformable_conv",
    deformed,
    *(noise(2, 2, 2, 3), noise(2, 4, 2, 2), noise(3, 2, 1, 2), None, (1, 1), (0, 0), (1, 1), 1, 1),
    order=1,
)
