"""Boxes get no gradient, so they are integers here; `spatial_scale` makes fractions of them."""

import math

import numpy as np
from scipy import ndimage

from engine.ops.sample import integers, noise, sample

BOXES = np.array([[1, 2, 7, 6], [-5, -3, 30, 9], [3, 3, 3, 3], [40, 40, 50, 50]])
COUNTS = np.array([1, 3], "int32")
PLANES, ROWS, COLUMNS = integers(0, 2, 2, 2, 1), noise(2, 2, 3).clip(0), noise(2, 1, 4)


def summed(x, planes, rows, columns):
    return np.einsum("rijhwc,rih,rjw->rijc", x[planes], rows, columns)


def spread(bins, planes, rows, columns, shape):
    return np.einsum("rijc,rijp,rih,rjw->phwc", bins, np.eye(shape[0])[planes], rows, columns)


sample("sum_bins", summed, noise(2, 3, 4, 2), PLANES, ROWS, COLUMNS, order=0)
sample("spread_bins", spread, noise(2, 2, 1, 2), PLANES, ROWS, COLUMNS, (2, 3, 4, 2), order=0)
sample(
    "bin_weights",
    lambda *_: np.array([[[0.5, 0.5, 0], [0, 0.5, 0.5]], [[1 / 64, 0, 0], [1 / 128, 1 / 64, 3 / 128]]]),
    *(np.array([0.0, -64]), np.array([2.0, 128]), 2, 3, -1),
    order=0,
)
sample(
    "bin_maxima",
    lambda *_: np.array([[[[1, -1], [3, -1]]]]),
    np.array([[[[0.0, 2, 9], [2, 2, 1]]]]),
    *(np.array([0]), np.array([[[0, 2], [1, 2]]]), np.array([[[0, 2], [3, 3]]])),
    order=0,
)


def pooled(x, boxes, counts, bins, pool):
    """`pool(image, box, i, j)` for each bin."""
    images = x[np.repeat(range(len(x)), counts)]
    return np.array(
        [
            [[pool(image, box, i, j) for j in range(bins[1])] for i in range(bins[0])]
            for image, box in zip(images, boxes)
        ]
    ).transpose(0, 3, 1, 2)


def aligned(x, boxes, counts, height, width, scale, samples, shifted):
    def pool(image, box, *bin):
        low, high = box.reshape(2, 2)[:, ::-1] * scale - shifted / 2
        spans = (high - low).clip(None if shifted else 1) / (height, width)
        grid = [samples if samples > 0 else math.ceil(span) for span in spans]
        points = [low + spans * (bin + (np.array(place) + 0.5) / grid) for place in np.ndindex(*grid)]
        inside = np.reshape([p for p in points if ((p >= -1) & (p <= image.shape[1:])).all()], (-1, 2)).T
        sums = [ndimage.map_coordinates(plane, inside, order=1, mode="nearest").sum() for plane in image]
        return np.divide(sums, max(len(points), 1))

    return pooled(x, boxes, counts, (height, width), pool)


def pixels(image, low, lengths, bin, bins):
    starts, ends = (
        np.floor(low + lengths * np.divide(bin, bins)),
        np.ceil(low + lengths * (np.add(bin, 1) / bins)),
    )
    (top, left), (bottom, right) = starts.clip(0).astype(int), ends.clip(0).astype(int)
    return image[:, top:bottom, left:right].reshape(len(image), -1)


def maxima(x, boxes, counts, height, width, scale):
    def pool(image, box, *bin):
        low, high = np.trunc(box * scale + np.sign(box) / 2).reshape(2, 2)[:, ::-1]
        inside = pixels(image, low, high - low + 1, bin, (height, width))
        return inside.max(1) if inside.size else np.zeros(len(image))

    return pooled(x, boxes, counts, (height, width), pool), None


def means(x, boxes, counts, height, width, channels, scale):
    def pool(image, box, i, j):
        low, high = (box + np.array([0, 0, 1, 1])).reshape(2, 2)[:, ::-1] * scale
        inside = pixels(image[i * width + j :: height * width], low, high - low, (i, j), (height, width))
        return inside.sum(1) / max(inside.shape[1], 1)

    return pooled(x, boxes, counts, (height, width), pool)


sample("roi_align", aligned, noise(2, 2, 4, 5), BOXES, COUNTS, 2, 3, 0.5, -1, True)
sample("roi_align", aligned, noise(2, 1, 4, 5), BOXES, COUNTS, 2, 2, 0.25, 2, False)
sample("roi_pool", maxima, noise(2, 2, 4, 5), BOXES, COUNTS, 2, 4, 0.5)
sample("psroi_pool", means, noise(2, 4, 4, 5), BOXES, COUNTS, 1, 2, 2, 0.5)
