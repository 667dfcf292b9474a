import numpy as np

from engine.ops.sample import noise, sample


def unpool(x, indices, _size, _stride, _padding, output_size, _layout):
    out = np.zeros((*x.shape[:2], *output_size))
    for place in np.ndindex(x.shape):
        out[place[:2]].flat[indices[place]] = x[place]
    return out


CHOSEN = np.array([[[[4, 3]], [[1, 6]]]], "int32")
sample("unpool", unpool, noise(1, 2, 1, 2), CHOSEN, (2, 2), (2, 2), (0, 0), (2, 4), "NCHW")
sample(
    "unpool3d", unpool, noise(1, 1, 2, 1, 2), CHOSEN[None], (2,) * 3, (2,) * 3, (0,) * 3, (4, 2, 4), "NCDHW"
)
