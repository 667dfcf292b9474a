import numpy as np
from PIL import Image
from scipy import ndimage

from engine.ops.sample import integers, noise, sample


def zoomed(shape, order=1, corners=False):
    def oracle(x, *_):
        out = ndimage.zoom(x, np.divide(shape, x.shape), float, order, "nearest", grid_mode=not corners)
        return out if x.dtype.kind == "f" else np.floor(out + 1e-9).astype(x.dtype)

    return oracle


def cubic_matrix(size, count):
    distance = abs((np.arange(count)[:, None] + 0.5) * size / count - 0.5 - np.arange(-2, size + 2))
    near, far = np.polyval([1.25, -2.25, 0, 1], distance), np.polyval([-0.75, 3.75, -6, 3], distance)
    return np.select([distance <= 1, distance < 2], [near, far]) @ np.pad(
        np.eye(size), [(2, 2), (0, 0)], "edge"
    )


def by_pillow(filter):
    def oracle(x, sizes, *_):
        return np.array(Image.fromarray(x[0, 0].astype("float32")).resize(sizes[::-1], filter))[None, None]

    return oracle


def settings(layout, sizes, scale=(), corners=False, mode=0):
    return None, None, None, layout, *(0, 0, 0, *sizes)[-3:], scale, "", corners, mode


IMAGES = noise(2, 1, 3, 4)
sample("nearest_interp", lambda x, *_: x.repeat(2, 2)[..., [0, 1, 2]], IMAGES, *settings("NCHW", (6, 3)))
sample(
    "nearest_interp",
    lambda x, *_: x[:, :, [0, 2]][..., [0, 2, 3]],
    IMAGES,
    *settings("NCHW", (2, 3), corners=True),
)
sample("linear_interp", zoomed((1, 5, 2)), noise(1, 3, 2), *settings("NWC", (5,)))
sample("linear_interp", zoomed((1, 1, 1)), noise(1, 1, 4), *settings("NCW", (1,)))
sample(
    "linear_interp",
    lambda x, *_: np.interp(np.arange(7) / 1.5, np.arange(5), x[0, 0])[None, None],
    *(noise(1, 1, 5), *settings("NCW", (), (1.5,), mode=1)),
)
sample("bilinear_interp", lambda x, *_: x[:, :, :1], IMAGES, *settings("NCHW", (1, 4)))
sample(
    "nearest_interp", lambda x, *_: x[:, :, :2, [0, 0, 1, 2, 3]], IMAGES, *settings("NCHW", (), (0.9, 1.3))
)
sample("bilinear_interp", zoomed((2, 1, 5, 3)), IMAGES, *settings("NCHW", (5, 3)))
sample("bilinear_interp", zoomed((2, 1, 4, 2), corners=True), IMAGES, np.array([4, 2]), None, None)
sample("bilinear_interp", lambda x, *_: np.zeros((0, 1, 2, 2)), noise(0, 1, 3, 4), *settings("NCHW", (2, 2)))
sample(
    "bilinear_interp",
    zoomed((1, 1, 4, 4)),
    integers(0, 256, 1, 1, 2, 2, dtype="uint8"),
    *settings("NCHW", (4, 4)),
)
sample(
    "trilinear_interp", zoomed((1, 1, 4, 2, 3)), noise(1, 1, 2, 4, 2), *settings("NCDHW", (), (2.0, 0.5, 1.5))
)
sample(
    "bicubic_interp",
    lambda x, *_: cubic_matrix(3, 5) @ x @ cubic_matrix(4, 3).T,
    IMAGES,
    *settings("NCHW", (5, 3)),
)
for filter, pillow in [("linear", Image.BILINEAR), ("cubic", Image.BICUBIC)]:
    sample("antialiased_interp", by_pillow(pillow), noise(1, 1, 3, 7), (4, 2), (), "NCHW", filter, False)
    sample(
        "interp_antialias",
        lambda x, *_, pillow=pillow: by_pillow(pillow)(x, (4, 2)),
        *(noise(1, 1, 3, 7), None, None, None, "NCHW", 0, 4, 2, (), f"bi{filter}", False, 0),
    )
