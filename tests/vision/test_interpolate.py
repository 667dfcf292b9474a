import numpy as np
import pytest
from modes import assert_gives, assert_refuses, eagerly, ramp, statically
from scipy import ndimage

import paddle
from paddle import nn
from paddle.nn import functional as F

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


def test_a_factor_is_not_rounded_down_by_its_float_type():
    assert eagerly(nn.Upsample(scale_factor=np.float32(0.7)), ramp(1, 1, 10)).shape == (1, 1, 7)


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
