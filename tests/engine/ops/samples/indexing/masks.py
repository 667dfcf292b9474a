import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import noise, sample

MASK = np.array([True, False, True])

sample("checked_mask", lambda mask, *_: mask, MASK, (2, 3, 4), 1)
sample("masked_fill", lambda x, mask, value: np.where(mask, value, x), noise(2, 3), MASK, noise())
sample("masked_select", lambda x, mask: x[:, mask].ravel(), noise(2, 3), MASK)
sample("masked_select", lambda x, mask: x[[[0, 1], [0, 1]]].ravel(), noise(2), MASK[:, None])
sample("masked_select", lambda x, mask: x[mask], noise(), np.array(False))


def scattered(x, mask, value):
    out, mask = x.copy(), np.broadcast_to(mask, x.shape)
    out[mask] = value.ravel()[: mask.sum()]
    return out


sample("masked_scatter", scattered, noise(2, 3), np.array([True, False, True]), noise(5, 1))

for longest, width in [(-1, 3), (2, 2)]:
    sample(
        "sequence_mask",
        lambda x, *_, width=width: (np.arange(width) < x[..., None]).astype("int32"),
        *(np.array([[3, 0], [1, 2]]), longest, DType.INT32),
        order=0,
    )
