import numpy as np
from scipy import ndimage

from engine.ops.sample import between, noise, sample

BORDERS = {"zeros": "grid-constant", "border": "nearest", "reflection": "reflect"}


def sampled(x, grid, mode, padding, corners):
    sizes = np.array(x.shape[2:])
    at = (grid[..., ::-1] + 1) / 2 * (sizes - 1) if corners else ((grid[..., ::-1] + 1) * sizes - 1) / 2
    border = "mirror" if corners and padding == "reflection" else BORDERS[padding]
    order = int(mode == "bilinear")
    return np.array(
        [
            [
                ndimage.map_coordinates(plane, np.moveaxis(points, -1, 0), order=order, mode=border)
                for plane in planes
            ]
            for planes, points in zip(x, at)
        ]
    )


def moved(theta, shape, corners):
    axes = [np.linspace(-1, 1, n) * (1 if corners else (n - 1) / n) * (n > 1) for n in shape[2:]]
    points = np.stack([*np.meshgrid(*axes, indexing="ij")[::-1], np.ones(shape[2:])], -1)
    return np.einsum("...j,nij->n...i", points, theta)


for settings in [
    ("bilinear", "zeros", True),
    ("bilinear", "border", False),
    ("bilinear", "reflection", True),
    ("nearest", "reflection", False),
]:
    sample("grid_sample", sampled, noise(2, 2, 3, 4), between(-1.6, 1.6, 2, 2, 3, 2), *settings, narrow=False)
sample(
    "grid_sample", sampled, noise(1, 1, 2, 3, 2), between(-1, 1, 1, 2, 1, 2, 3), "bilinear", "zeros", False
)
sample("affine_grid", moved, noise(2, 2, 3), (2, 1, 1, 3), True)
sample("affine_grid", moved, noise(1, 3, 4), (1, 1, 2, 3, 2), False)
