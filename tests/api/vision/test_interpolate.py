import numpy as np
import pytest
from scipy import ndimage

import paddle
from paddle import nn
from paddle.nn import functional as F

from modes import assert_gives, assert_refuses, eagerly, ramp, statically

IMAGES = np.random.default_rng(0).normal(size=(2, 3, 4, 6))
DOUBLED = IMAGES.repeat(2, 2).repeat(2, 3)


def zoomed(*size, corners=False):
    factors = (1, 1, *np.divide(size, IMAGES.shape[2:]))
    return ndimage.zoom(IMAGES, factors, order=1, mode="nearest", grid_mode=not corners)


@pytest.mark.parametrize(
    ("expected", "function"),
    [
        (DOUBLED, nn.UpsamplingNearest2D(scale_factor=2)),
        (DOUBLED, lambda x: F.upsample(x, paddle.shape(x)[2:] * 2)),
        (DOUBLED, lambda x: F.interpolate(x, [8, paddle.full([1], 12, "int32")])),
        (DOUBLED, lambda x: F.interpolate(x, scale_factor=paddle.full([], 2.0))),
        (DOUBLED, lambda x: F.interpolate(x, scale_factor=[2, paddle.full([1], 2.0)])),
        (IMAGES.repeat(2, 1).repeat(2, 2), nn.Upsample(scale_factor=2, data_format="NHWC")),
        (zoomed(5, 5, corners=True), nn.UpsamplingBilinear2D(5)),
        (zoomed(5, 8), nn.Upsample(scale_factor=1.4, mode="BILINEAR", recompute_scale_factor=True)),
        (IMAGES.reshape(2, 3, 2, 2, 3, 2).mean((3, 5)), nn.Upsample(scale_factor=0.5, mode="area")),
        (zoomed(8, 12), lambda x: F.interpolate(x, scale_factor=2, mode="bilinear", antialias=True)),
    ],
)
def test_sizes_and_factors(expected, function):
    assert_gives(expected, function, IMAGES, unknown=(0, 2, 3))


@pytest.mark.parametrize(
    ("size", "factor", "scaled"), [(10, 0.7, 7), (10, np.float32(0.7), 6), (100, 0.57, 56), (5, 1.5, 7)]
)
def test_the_size_is_the_product_in_float64_rounded_down(size, factor, scaled):
    assert_gives(
        np.ones((1, 1, scaled)), nn.Upsample(scale_factor=factor), np.ones((1, 1, size)), unknown=[2]
    )


def test_a_size_loses_its_fraction():
    assert_gives(DOUBLED, nn.Upsample([8.7, 12.0]), IMAGES)


def test_nearest_pixels_are_found_in_float32():
    assert eagerly(nn.Upsample([1, 82]), ramp(1, 1, 1, 2)).ravel().tolist() == [0] * 42 + [1] * 40


@pytest.mark.parametrize(("mode", "pixel"), [("bilinear", 0), ("bicubic", -0.46875)])
def test_a_single_pixel_comes_from_the_start_of_an_image(mode, pixel):
    assert_gives([[[[pixel]]]], nn.Upsample(1, mode=mode), ramp(1, 1, 4, 4), unknown=(2, 3))


@pytest.mark.parametrize(
    ("reason", "settings"),
    [
        ("either `size` or", {}),
        ("must be positive", {"size": (0, 2)}),
        ("must be positive", {"scale_factor": -1}),
        ("needs 2 sizes or factors", {"scale_factor": (1, 2, 3)}),
        ("must have 3 axes", {"size": 2, "mode": "linear"}),
        ("no meaning", {"size": 2, "align_corners": True}),
        ("`antialias` needs", {"size": 2, "antialias": True}),
        ("`data_format`", {"size": 2, "data_format": "NCW"}),
    ],
)
def test_mistakes_are_named(reason, settings):
    assert_refuses(ValueError, reason, lambda x: F.interpolate(x, **settings), IMAGES)


@pytest.mark.parametrize("corners", [True, False])
def test_an_affine_grid_mirrors(corners):
    def warp(x, theta):
        return F.grid_sample(x, F.affine_grid(theta, paddle.shape(x), corners), align_corners=corners)

    assert_gives(IMAGES[..., ::-1], warp, IMAGES, np.tile([[-1.0, 0, 0], [0, 1, 0]], (2, 1, 1)))


@pytest.mark.parametrize("run", [eagerly, statically])
def test_points_that_are_nowhere_give_zeros(run):
    grid = np.array([[[[np.nan, 0], [0, np.inf], [-1e30, 0]]]])
    np.testing.assert_array_equal(run(F.grid_sample, IMAGES[:1], grid), np.zeros((1, 3, 1, 3)))
