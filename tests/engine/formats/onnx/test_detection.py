"""Detection ops, exported and run by ONNX Runtime, against eager mode."""

import numpy as np
import pytest

import paddle
from paddle import _C_ops
from paddle.static import InputSpec
from paddle.vision import ops

from engine.formats.onnx.runtime import run


@pytest.fixture(params=[11, 18])
def opset(request):
    return request.param


@pytest.fixture
def check(tmp_path, opset):
    """Export once, compare on each of several inputs, and give the last results."""

    def check(function, shapes, *calls):
        specs = [InputSpec(shape, x.dtype.name) for shape, x in zip(shapes, calls[0], strict=True)]
        paddle.onnx.export(function, tmp_path / "m", specs, opset)
        for arrays in calls:
            expected = function(*map(paddle.to_tensor, arrays))
            results = run(str(tmp_path / "m.onnx"), *arrays)
            for actual, wanted in zip(results, expected, strict=True):
                np.testing.assert_allclose(actual, wanted.numpy(), 1e-5, 1e-5, strict=True)
        return results

    return check


def boxes(*shape, size=12):
    """Crowded boxes on a grid of half pixels, so that some are equal, flat or inside out."""
    rng = np.random.default_rng(sum(shape))
    low = rng.integers(0, size, (*shape, 2))
    return np.concatenate([low, low + rng.integers(-1, size, (*shape, 2))], -1).astype("float32") / 2


def scores(*shape):
    """Few distinct values, so that many tie."""
    return np.random.default_rng(sum(shape)).integers(0, 32, shape).astype("float32") / 32


def batches():
    """No detections, no boxes, an image without detections between two others, and several blocks."""
    return [
        (boxes(1, 5), scores(1, 3, 5) * 0),
        (boxes(2, 0), scores(2, 3, 0)),
        (boxes(3, 9), scores(3, 4, 9) * np.float32([1, 0, 1])[:, None, None]),
        (boxes(2, 300), scores(2, 3, 300)),
    ]


BATCH = [None, None, 4], [None, None, None]
LIMITS = [(-1, -1), (40, 25), (-1, 150), (7, -1), (0, 5), (5, 0)]


@pytest.mark.parametrize(("per_class", "total"), LIMITS)
@pytest.mark.parametrize(
    "settings", [(0.4, True, 1.0, -1), (0.3, False, 1.0, 0), (0.9, True, 0.95, 1), (0.8, False, 0.5, -1)]
)
def test_multiclass_nms(check, per_class, total, settings):
    def function(boxes, scores):
        return _C_ops.multiclass_nms3(boxes, scores, None, 0.25, per_class, total, *settings)

    found, _, _ = check(function, BATCH, *batches())
    assert bool(len(found)) == (0 not in (per_class, total))


@pytest.mark.parametrize(("per_class", "total"), LIMITS[:4])
def test_multiclass_nms_with_a_box_for_each_class(check, per_class, total):
    def function(boxes, scores, counts):
        return _C_ops.multiclass_nms3(boxes, scores, counts, 0.25, per_class, total, 0.4, False, 1.0, 2)

    calls = [(boxes(sum(n), 4), scores(sum(n), 4), np.int32(n)) for n in ([0], [6], [150, 0, 40])]
    _, _, counts = check(function, ([None, None, 4], [None, None], [None]), *calls)
    assert (counts > 0).tolist() == [True, False, True]


def test_one_image_of_fixed_size(check):
    def function(boxes, scores):
        return _C_ops.multiclass_nms3(boxes, scores, None, 0.25, 10, 8, 0.4, True, 1.0, -1)

    calls = [(boxes(1, 20), scores(1, 2, 20) * gain) for gain in (0, 1)]
    assert check(function, ([1, 20, 4], [1, 2, 20]), *calls)[2] == [8]


@pytest.mark.parametrize(("per_class", "total"), LIMITS)
@pytest.mark.parametrize("settings", [(0.1, False, 2.0, -1, True), (0.0, False, 2.0, 0, False)])
def test_matrix_nms(check, per_class, total, settings):
    def function(boxes, scores):
        return _C_ops.matrix_nms(boxes, scores, 0.25, per_class, total, *settings)

    found, _, _ = check(function, BATCH, *batches())
    assert bool(len(found)) == (0 not in (per_class, total))


def test_gaussian_matrix_nms(check):
    def function(boxes, scores):
        return _C_ops.matrix_nms(boxes, scores, 0.25, 100, 60, 0.1, True, 1.5, -1, False)

    # Without ties, since runtimes round an exponential differently.
    distinct = np.random.default_rng(0).random((2, 3, 200), "float32")
    assert check(function, BATCH, (boxes(2, 200), distinct))[2].tolist() == [60, 60]


def test_nms(check):
    calls = [(boxes(count), scores(count)) for count in (1, 400)]
    (kept,) = check(lambda boxes, scores: [ops.nms(boxes, 0.3, scores)], ([None, 4], [None]), *calls)
    assert 1 < len(kept) < 400


def test_a_chain_in_which_each_box_suppresses_only_the_next(check):
    chain = np.float32([0, 0, 3, 1]) + np.arange(300, dtype="float32")[:, None] * np.float32([1, 0, 1, 0])
    (kept,) = check(lambda boxes: [ops.nms(boxes, 0.4)], [[None, 4]], [chain])
    assert kept.tolist() == list(range(0, 300, 2))


@pytest.mark.parametrize(
    "settings", [(200, 30, 0.5, 2.0, 1.0, False), (0, 0, 0.8, 0.0, 0.9, True), (20, 5, 0.0, 1.0, 1.0, True)]
)
def test_generate_proposals(check, settings):
    def inputs(sizes, *grid):
        deltas = np.random.default_rng(0).normal(size=(len(sizes), 12, *grid)).astype("float32")
        anchors = boxes(*grid, 3, size=40)
        return scores(len(sizes), 3, *grid), deltas, np.float32(sizes), anchors, scores(*grid, 3, 4)

    shapes = [None, 3, None, None], [None, 12, None, None], [None, 2], *[[None, None, 3, 4]] * 2
    calls = inputs([[20, 30]], 2, 3), inputs([[30, 25], [0.5, 0.5], [18, 40]], 9, 11)
    _, _, counts = check(lambda *x: _C_ops.generate_proposals(*x, *settings), shapes, *calls)
    assert counts[0] > 1


@pytest.mark.parametrize("pixel_offset", [False, True])
def test_distribute_fpn_proposals(check, pixel_offset):
    def function(rois, counts):
        parts, places, part_counts = ops.distribute_fpn_proposals(rois, 2, 5, 4, 16, pixel_offset, counts)
        return *parts, places, *part_counts

    on_bounds = np.float32([[0, 0, side, side] for side in (32, 4, 16, 8, 64)])
    calls = (boxes(0), np.int32([0])), (on_bounds, np.int32([5])), (boxes(90, size=90), np.int32([50, 0, 40]))
    assert all(map(len, check(function, ([None, 4], [None]), *calls)))


@pytest.mark.parametrize("samples", [-1, 2])
@pytest.mark.parametrize("aligned", [False, True])
def test_roi_align(check, opset, samples, aligned):
    def function(x, rois, counts):
        return [ops.roi_align(x, rois, counts, (2, 3), 0.5, samples, aligned)]

    shapes = [None, 2, None, None], [None, 4], [None]
    rois = np.concatenate([boxes(39, size=30) - 3, np.float32([[9, 2, 1, 8]])])
    calls = (scores(1, 2, 4, 4), rois[:0], np.int32([0])), (scores(3, 2, 7, 9), rois, np.int32([15, 0, 25]))
    if aligned and opset < 16:
        with pytest.raises(NotImplementedError, match=r"roi_align \(needs opset 16\)"):
            check(function, shapes, *calls)
    else:
        assert check(function, shapes, *calls)[0].any()


@pytest.mark.parametrize("pool", [ops.roi_pool, ops.psroi_pool])
def test_pooling_of_boxes(check, opset, pool):
    shapes = [None, 12, None, None], [None, 4], [None]
    rois = boxes(40, size=30) - 3
    calls = (scores(1, 12, 4, 4), rois[:0], np.int32([0])), (scores(3, 12, 7, 9), rois, np.int32([15, 0, 25]))
    (pooled,) = check(lambda *x: [pool(*x, 2, 0.5)], shapes, *calls[opset < 14 :])
    assert pooled.any() and not pooled.all()


@pytest.mark.parametrize("padding", ["zeros", "border"])
def test_a_mask_pasted_into_a_box_without_area(check, padding):
    def function(mask, corners):
        low, high = corners.reshape([-1, 1, 1, 4]).split(2, -1)
        grid = (paddle.arange(24.0).reshape([3, 4, 2]) / 4 + 0.1 - low) / (high - low) * 2 - 1
        return [paddle.nn.functional.grid_sample(mask, grid, "bilinear", padding, align_corners=False)]

    corners = np.float32([[0, 0, 5, 5], [0, 2, 5, 2], [1, 1, 1, 1], [0, 0, 1e-12, 5]])
    (pasted,) = check(function, ([None, 1, 3, 3], [None, 4]), (scores(4, 1, 3, 3) + 1, corners))
    assert pasted[0].any() and pasted[1:].any() == (padding == "border")


def test_labels_grouped_and_repeated(check):
    def function(labels):
        found, first, inverse, counts = paddle.unique(labels, True, True, True)
        return found, first, inverse, counts, paddle.repeat_interleave(found, counts - 1)

    results = check(function, [[None]], [np.int64([4])], [np.int64([7, -2, 7, 3, 7, -2])])
    assert results[-1].tolist() == [-2, 7, 7]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_other_precisions_and_numbers_that_are_not_finite(check, dtype):
    def function(boxes, scores):
        greedy = _C_ops.multiclass_nms3(boxes, scores, None, 0.25, 30, 20, 0.4, False, 1.0, -1)
        return *greedy, *_C_ops.matrix_nms(boxes, scores, 0.25, 30, 20, 0.5, False, 2.0, -1, False)

    corners, chances = boxes(2, 40).astype(dtype), scores(2, 2, 40).astype(dtype)
    corners[0, ::7, 2], corners[1, ::9, 1], chances[:, :, 5] = np.inf, np.nan, np.nan
    assert all(map(len, check(function, BATCH, (corners, chances))))


@pytest.mark.parametrize("corners", [4, 8])
def test_suppression_of_polygons(check, corners):
    def function(polygons, scores):
        return _C_ops.multiclass_nms3(polygons, scores, None, 0.25, 100, -1, 0.2, True, 1.0, -1)

    def stars(*shape, spread):
        rng = np.random.default_rng(0)
        angles = np.sort(rng.random((*shape, corners))) * 2 * np.pi
        spokes = np.stack([np.cos(angles), np.sin(angles)], -1) * rng.uniform(2, 4, (*shape, corners, 1))
        spokes[:, ::9] = 0
        return np.float32(spokes + rng.random((*shape, 1, 2)) * spread).reshape(*shape, -1)

    calls = (stars(1, 1, spread=1), scores(1, 1, 1) + 1), (stars(2, 150, spread=12), scores(2, 2, 150))
    _, _, counts = check(function, ([None, None, 2 * corners], [None, None, None]), *calls)
    assert all(20 < count < 150 for count in counts)


def test_boxes_whose_width_is_unknown(check):
    def function(x, rois, counts):
        parts, *_ = ops.distribute_fpn_proposals(rois, 2, 3, 3, 4, False, counts)
        return *parts, ops.roi_align(x, rois, counts, 2, aligned=False), ops.nms(rois, 0.3)

    shapes = [None, 2, None, None], [None, None], [None]
    assert all(map(len, check(function, shapes, (scores(2, 2, 7, 9), boxes(20), np.int32([15, 5])))))


@pytest.mark.parametrize("opset", [18])
def test_a_size_may_come_from_a_repeated_computation(check):
    def counted(x):
        first, second = (paddle.nonzero(x).flatten() for _ in range(2))
        return [x.index_add(second // 2, 0, first.astype("float32"))]

    check(counted, [[None]], [np.array([0, 1, 0, 2, 3], "float32")])


def test_equal_all_compares_unknown_sizes(check):
    ones = np.ones((2, 3), "float32")
    calls = [(ones, other) for other in (ones, ones[:1], ones * 2)]
    check(lambda x, y: [paddle.equal_all(x, y)], [[None, 3]] * 2, *calls)
