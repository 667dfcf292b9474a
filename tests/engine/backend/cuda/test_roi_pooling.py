"""Pooling boxes into bins, with more boxes than a word has bits, and channels that threads share unevenly."""

import numpy as np
import pytest

import paddle
from paddle.vision import ops
from paddlewheel.ops.vision.boxes import box_owners
from paddlewheel.ops.vision.roi_pooling import bin_maxima, bin_weights, spread_bins, sum_bins

from engine.backend.cuda.agreement import assert_agrees, assert_stays_on_the_gpu
from engine.ops.sample import between, integers, noise

CORNERS = between(-8, 50, 150, 2)
BOXES = np.hstack([CORNERS, CORNERS + between(-2, 30, 150, 2)]).astype("float32")
COUNTS = np.array([70, 0, 80], "int32")
FEATURES = noise(3, 18, 21, 26).astype("float32")


def with_gradient(pool):
    def run(x, boxes, counts):
        x.stop_gradient = False
        out = getattr(ops, pool)(x, boxes, counts, (3, 2), 0.5)
        return [out, *paddle.grad(out, x, out.detach())]

    return run


@pytest.mark.parametrize("pool", ["roi_align", "roi_pool", "psroi_pool"])
def test_pooling_and_its_gradient(pool):
    assert_agrees(with_gradient(pool), FEATURES, BOXES, COUNTS, tolerance=1e-4)


@pytest.mark.parametrize("samples", [-1, 2])
def test_weights_of_tiny_huge_and_reversed_boxes(samples):
    start = np.append(BOXES[:, 0], np.float32([-3e5, 4, 9]))
    length = np.append(BOXES[:, 2] - BOXES[:, 0], np.float32([1e6, 0, -5]))
    assert_agrees(lambda *box: [bin_weights(*box, 3, 26, samples)], start, length)


@pytest.mark.parametrize("channels", [1, 7, 300])
def test_an_infinity_reaches_only_the_sums_that_weigh_it(channels):
    x, bins = noise(3, 5, 6, channels), noise(130, 2, 3, channels)
    x[1, 2, 3], bins[64, 1, 1] = np.inf, np.inf
    weights = integers(-3, 3, 130, 2, 3), noise(130, 2, 5).clip(0), noise(130, 3, 6).clip(0)

    def run(x, bins, *weights):
        return [sum_bins(x, *weights), spread_bins(bins, *weights, x.dims)]

    sums, _ = assert_agrees(run, x, bins, *weights, tolerance=1e-12)
    assert np.isinf(sums).any() and not np.isnan(sums).any()


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1)])
def test_the_first_maximum_or_nan_wins(order):
    x = np.where(FEATURES > 2.5, np.nan, np.where(FEATURES < 0, -np.inf, np.round(FEATURES)))
    x = np.ascontiguousarray(x.transpose(order)).transpose(np.argsort(order))
    rows, columns = np.sort(integers(0, 22, 20, 3, 2)), np.sort(integers(0, 27, 20, 2, 2))
    (places,) = assert_agrees(lambda *args: [bin_maxima(*args)], x, integers(0, 3, 20), rows, columns)
    assert (places < 0).any()


def test_owners_skip_empty_images():
    assert_agrees(lambda counts: [box_owners(counts, 600)], np.array([0, 257, 0, 0, 343, 0], "int32"))


@pytest.mark.parametrize("counts", [[70, 0, 79], [151, 0, -1], [200, 200, 200]])
def test_wrong_counts_are_refused(counts):
    tensors = [paddle.to_tensor(x, place="gpu") for x in (FEATURES, BOXES, np.int32(counts))]
    with pytest.raises(ValueError, match="must add up to 150"):
        ops.roi_align(*tensors, (3, 2), 0.5).numpy()


@pytest.mark.parametrize("pool", ["roi_align", "roi_pool", "psroi_pool"])
def test_nothing_is_downloaded(pool, traffic):
    assert_stays_on_the_gpu(traffic, with_gradient(pool), FEATURES, BOXES, COUNTS)
