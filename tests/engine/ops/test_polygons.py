"""The overlap of polygons, against a count of the points of a fine grid."""

import numpy as np

from paddlewheel.ops.vision.polygons import polygon_iou


def covered(polygon, x, y):
    """A point is inside if a ray from it crosses an odd number of edges."""
    corners = polygon.reshape(-1, 2)
    crossings = sum(
        ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, 0))
    )
    return crossings % 2 == 1


def test_stars_that_turn_either_way():
    random = np.random.default_rng(0)
    angles = (np.arange(8) + random.random((6, 8))) * np.pi / 4 * np.array([[1], [-1]] * 3)
    corners = random.uniform(0.2, 1, (6, 8, 1)) * np.stack([np.cos(angles), np.sin(angles)], 2)
    stars = (corners + random.uniform(-0.5, 0.5, (6, 1, 2))).reshape(6, 16)
    masks = [covered(star, *np.mgrid[-1.5:1.5:600j, -1.5:1.5:600j]) for star in stars]
    expected = [[(a & b).sum() / (a | b).sum() for b in masks] for a in masks]
    np.testing.assert_allclose(polygon_iou(stars, stars), expected, atol=2e-3)


def test_a_polygon_without_area_overlaps_nothing():
    line, square = np.array([[0.0, 0, 1, 1, 2, 2, 1, 1], [0, 0, 0, 2, 2, 2, 2, 0]])[:, None]
    assert polygon_iou(line, np.vstack([line, square])).tolist() == [[0, 0]]
    assert polygon_iou(square[:0], square).shape == (0, 1)
