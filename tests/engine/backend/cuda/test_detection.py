"""Suppression and proposals, with several tiles of boxes, tied scores, and boxes without area."""

import numpy as np
import pytest

import paddle
from paddlewheel.ops.vision.non_max_suppression import matrix_nms, multiclass_nms3, nms
from paddlewheel.ops.vision.proposals import distribute_fpn_proposals, generate_proposals, scaled_proposals

from engine.backend.cuda.agreement import assert_agrees, assert_stays_on_the_gpu
from engine.ops.sample import between, integers, noise


def boxes_of(*shape):
    """On a coarse grid, so that many overlaps equal the threshold. Some are flat or inside out."""
    generator = np.random.default_rng(1)
    corners = generator.integers(0, 40, (*shape, 2))
    return np.concatenate([corners, corners + generator.integers(-1, 14, (*shape, 2))], -1).astype("float32")


def scores_of(*shape):
    return (integers(0, 64, *shape) / 64).astype("float32")


@pytest.mark.parametrize("count", [0, 1, 256, 257, 1300])
@pytest.mark.parametrize("threshold", [0.0, 0.5])
def test_nms(count, threshold):
    assert_agrees(lambda x: [nms(x, threshold)], boxes_of(count))


def test_nms_of_boxes_that_are_not_finite():
    boxes = boxes_of(300).astype("float64")
    boxes[[3, 270], 1], boxes[[9, 280], 2] = np.nan, np.inf
    assert_agrees(lambda x: [nms(x, 0.3)], boxes)


def test_a_chain_in_which_each_box_overlaps_the_next():
    boxes = (np.arange(600)[:, None] * [1, 0, 1, 0] + [0, 0, 2, 1]).astype("float32")
    (kept,) = assert_agrees(lambda x: [nms(x, 0.3)], boxes)
    assert kept.tolist() == list(range(0, 600, 2))


MULTICLASS = {
    "unlimited": (0.1, -1, -1, 0.5, True, 1.0, -1),
    "limited": (0.1, 400, 50, 0.3, False, 1.0, 1),
    "limited in a later tile": (0.0, -1, 300, 0.7, False, 1.0, 0),
    "adaptive": (0.1, -1, -1, 0.9, False, 0.998, 0),
    "no candidates": (2.0, -1, 10, 0.5, True, 1.0, 0),
    "none of each class": (0.1, 0, 10, 0.5, True, 1.0, 0),
    "none in all": (0.1, -1, 0, 0.5, True, 1.0, 0),
}


@pytest.mark.parametrize("options", MULTICLASS.values(), ids=MULTICLASS)
def test_classes_that_share_their_boxes(options):
    assert_agrees(lambda *x: multiclass_nms3(*x, None, *options), boxes_of(2, 600), scores_of(2, 3, 600))


@pytest.mark.parametrize("options", MULTICLASS.values(), ids=MULTICLASS)
def test_classes_with_boxes_of_their_own(options):
    counts = np.array([530, 0, 70], "int32")
    assert_agrees(lambda *x: multiclass_nms3(*x, *options), boxes_of(600, 3), scores_of(600, 3), counts)


@pytest.mark.parametrize("corners", [4, 8])
def test_polygons(corners):
    turns = between(0, 6, 300, 1) + np.arange(corners) * 2 * np.pi / corners
    points = between(0, 30, 300, 2).view(complex) + between(2, 7, 300, corners) * np.exp(1j * turns)
    points[::2], points[7] = points[::2, ::-1], points[7, 0]  # clockwise ones, and one without area
    polygons, options = points.view(float).astype("float32")[None], (None, 0.0, -1, -1, 0.3, True, 1.0, -1)
    rows, _, _ = assert_agrees(lambda *x: multiclass_nms3(*x, *options), polygons, scores_of(1, 2, 300))
    assert 50 < len(rows) < 400


@pytest.mark.parametrize("limits", [(-1, -1, 0.0), (300, 40, 0.2), (10, 5, 2.0)])
@pytest.mark.parametrize("normalized", [False, True])
def test_linear_decay(limits, normalized):
    options = 0.1, *limits, False, 2.0, 1, normalized
    assert_agrees(lambda *x: matrix_nms(*x, *options), boxes_of(2, 600), scores_of(2, 3, 600))


def test_gaussian_decay():
    """In float64 and without ties, since the devices round `exp` in different ways."""
    boxes, scores = boxes_of(2, 300).astype("float64"), between(0, 1, 2, 3, 300)
    assert_agrees(lambda *x: matrix_nms(*x, 0.1, 280, 200, 0.1, True), boxes, scores, tolerance=1e-12)


def proposal_inputs(sizes):
    """The deltas only shift, since the devices round `exp` in different ways. One image is too small."""
    deltas = (noise(3, 3, 4, 15, 20) * np.reshape([1, 1, 0, 0], (4, 1, 1))).reshape(3, 12, 15, 20)
    arrays = scores_of(3, 3, 15, 20), deltas, sizes, boxes_of(15, 20, 3), np.full((15, 20, 3, 4), 0.5)
    return [np.asarray(x, "float32") for x in arrays]


SIZES = [[50, 45], [1, 1], [30, 60]]


@pytest.mark.parametrize(
    "options", [(700, 300, 0.7, 2.0, 1.0, True), (0, 0, 0.8, 2.0, 0.99, False), (600, 9, 0.0, 2.0, 1.0, True)]
)
def test_proposals(options):
    _, _, counts = assert_agrees(lambda *x: generate_proposals(*x, *options), *proposal_inputs(SIZES))
    assert counts[0] > 100 and counts[1] == 1


def test_proposals_in_resized_images():
    arrays = proposal_inputs(np.column_stack([SIZES, [1, 1, 2]]))
    assert_agrees(lambda *x: scaled_proposals(*x, 700, 300, 0.7, 3.0, 1.0), *arrays)


def by_level(boxes, counts):
    parts, counts, places = distribute_fpn_proposals(boxes, counts, 2, 7, 4, 8, False)
    return [*parts, *counts, places]


def test_levels():
    parts = assert_agrees(by_level, boxes_of(700), np.array([400, 0, 300], "int32"))
    assert [len(part) > 0 for part in parts[:6]] == [True] * 3 + [False] * 3


def test_mixed_precision_does_not_reach_inside():
    boxes = paddle.to_tensor(boxes_of(300) + 4001)
    with paddle.amp.auto_cast(level="O2", dtype="bfloat16"):
        assert nms(boxes.cuda(), 0.5).tolist() == nms(boxes, 0.5).tolist()


CALLS = {
    "nms": (lambda x: [nms(x, 0.5)], boxes_of(300)),
    "shared": (lambda *x: multiclass_nms3(*x, None, 0.1, -1, 50), boxes_of(2, 300), scores_of(2, 3, 300)),
    "own": (
        lambda *x: multiclass_nms3(*x, 0.1, -1, 50),
        boxes_of(300, 3),
        scores_of(300, 3),
        np.int32([9, 291]),
    ),
    "matrix": (lambda *x: matrix_nms(*x, 0.1, -1, 50), boxes_of(2, 300), scores_of(2, 3, 300)),
    "proposals": (lambda *x: generate_proposals(*x, 700, 300, 0.7, 2.0, 1.0), *proposal_inputs(SIZES)),
    "levels": (by_level, boxes_of(700), np.int32([400, 300])),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_nothing_is_downloaded(call, traffic):
    assert_stays_on_the_gpu(traffic, *call)
