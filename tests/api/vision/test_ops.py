"""The API over the detection ops. Their arithmetic is checked in the op table."""

import numpy as np
import pytest
from PIL import Image

import paddle
from paddle.static import InputSpec
from paddle.vision import ops

from modes import assert_gives, assert_refuses, gradient, ramp

T = paddle.to_tensor
BOXES = np.array([[0.0, 0, 10, 10], [1, 1, 11, 11], [20, 20, 30, 30], [0, 0, 10, 9]])
SCORES = np.array([0.2, 0.9, 0.5, 0.5])


def crowd(count, seed=0):
    random = np.random.default_rng(seed)
    low = random.uniform(0, 30, (count, 2))
    return np.hstack([low, low + random.uniform(5, 20, (count, 2))]), random.random((3, count))


def overlap(a, b):
    common = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
    return common / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - common)


def greedy(boxes, scores, threshold, eta=1):
    kept = []
    for index in np.argsort(-scores):
        if all(overlap(boxes[index], boxes[other]) <= threshold for other in kept):
            kept.append(index)
            threshold *= eta if threshold > 0.5 else 1
    return kept


def test_nms_orders_by_score_and_keeps_categories_apart():
    assert_gives([0, 2], ops.nms, BOXES)
    assert_gives([1], lambda b, s: ops.nms(b, 0.3, s, top_k=1), BOXES, SCORES)
    labels = np.array([7, 10**12, 3, 7])
    assert_gives([1, 3], lambda b, s, c: ops.nms(b, 0.3, s, c, [7, 10**12]), BOXES, SCORES, labels)
    assert_gives(np.zeros(0), lambda b, s, c: ops.nms(b, 0.3, s, c, [7]), BOXES[:0], SCORES[:0], labels[:0])


@pytest.mark.parametrize(("most", "threshold", "eta"), [(-1, 0.3, 1), (30, 0.05, 1), (40, 0.7, 0.9)])
def test_many_boxes_give_what_the_plain_algorithm_does(most, threshold, eta):
    boxes, scores = crowd(300)
    kept = [(row[box], box) for row in scores for box in greedy(boxes, row, threshold, eta)]
    expected = sorted(kept, reverse=True)[: most if most > 0 else None]
    batch = T(boxes[None]), T(scores[None]), None
    rows, index, _ = paddle._C_ops.multiclass_nms3(*batch, 0.0, -1, most, threshold, True, eta, -1)
    assert sorted(zip(rows[:, 1].tolist(), index[:, 0].tolist()), reverse=True) == expected


def test_matrix_nms_over_many_boxes():
    boxes, scores = crowd(140)
    scores = np.sort(scores[0])[::-1].copy()
    overlaps = np.tril([[overlap(a, b) for b in boxes] for a in boxes], -1)
    decayed = np.sort(scores * ((1 - overlaps) / (1 - overlaps.max(1))).min(1))[::-1]
    for most in (140, 20):
        rows, counts, index = ops.matrix_nms(
            T(boxes[None]), T(scores[None, None]), 0, 0, -1, most, background_label=-1
        )
        np.testing.assert_allclose(rows[:, 1].numpy(), decayed[:most])
        assert (counts.tolist(), index) == ([most], None)


def test_two_stages_under_to_static_with_unknown_sizes():
    def stages(features, deltas, anchors):
        scores, size = paddle.nn.functional.sigmoid(features[:, :1]), T([[50.0, 50.0]], "float64")
        rois, _, counts = ops.generate_proposals(
            scores, deltas, size, anchors, paddle.ones_like(anchors), return_rois_num=True
        )
        levels, restore, per_level = ops.distribute_fpn_proposals(rois, 0, 3, 1, 12, rois_num=counts)
        pooled = [ops.roi_align(features, each, count, 2, 0.1) for each, count in zip(levels, per_level)]
        return paddle.gather(paddle.concat(pooled), restore.flatten()), ops.roi_align(
            features, rois, counts, 2, 0.1
        )

    shapes = [1, 3, -1, -1], [1, 4, -1, -1], [-1, 4]
    traced = paddle.jit.to_static(stages, [InputSpec(shape, "float64") for shape in shapes], full_graph=True)
    for side in (4, 5):
        features = T(np.sin(ramp(1, 3, side, side)), stop_gradient=False)
        arguments = features, T(np.cos(ramp(1, 4, side, side)) / 4), T(crowd(side * side)[0])
        by_level, (_, direct) = traced(*arguments)[0], stages(*arguments)
        np.testing.assert_allclose(by_level.numpy(), direct.numpy())
        np.testing.assert_allclose(
            *(paddle.grad(out.sum(), features)[0].numpy() for out in (by_level, direct))
        )


@pytest.mark.parametrize(("layer", "channels"), [(ops.RoIAlign, 4), (ops.RoIPool, 4), (ops.PSRoIPool, 1)])
def test_pooling_layers(layer, channels):
    x, none = np.ones((1, 4, 12, 12)), np.array([0], "int32")
    assert_gives(np.ones((2, channels, 2, 2)), layer(2), x, BOXES[:2], none + 2)
    assert_gives(np.ones((0, channels, 2, 2)), layer(2), x, BOXES[:0], none)
    assert_refuses(ValueError, "add up to 4", layer(2), x, BOXES, none + 5)
    assert_refuses(ValueError, "finite", layer(2), x, np.full((1, 4), np.nan), none + 1)


def test_a_box_far_larger_than_the_map_costs_no_more_than_the_map():
    huge = T([[-1e9, -1e9, 1e9, 1e9]], "float64")
    out = ops.roi_align(T(np.ones((1, 1, 3, 3))), huge, T([1], "int32"), 1, aligned=False)
    np.testing.assert_allclose(out.item(), (4 / 2e9) ** 2)


def test_boxes_stay_float32_under_mixed_precision():
    with paddle.amp.auto_cast(level="O2", dtype="bfloat16", use_promote=False):
        boxes, _ = ops.yolo_box(
            paddle.zeros([1, 6, 1, 1], "bfloat16"), T([[1001, 1001]]), [32, 32], 1, 0.1, 32, False
        )
    assert boxes.tolist() == [[[0, 0, 1001, 1001]]]


def test_yolo_loss_adds_the_gradients_of_boxes_in_one_cell():
    truth, labels = (
        T([[[0.3, 0.7, 0.5, 0.4], [0.2, 0.6, 0.6, 0.45], [0, 0, 0, 0]]], "float64"),
        T([[1, 0, 0]]),
    )

    def loss(x):
        return ops.yolo_loss(x, truth, labels, [2, 3, 9, 6], [1], 2, 0.7, 8)

    x = np.sin(ramp(1, 7, 2, 2))
    slopes = [
        (loss(T(x + step)) - loss(T(x - step))).item() / 2e-6
        for step in np.eye(28).reshape(28, *x.shape) * 1e-6
    ]
    np.testing.assert_allclose(gradient(loss, x).ravel(), slopes, atol=1e-6)


def test_a_deformable_convolution_without_offsets_is_a_convolution():
    layer, x = ops.DeformConv2D(4, 6, 3, stride=2, padding=1, groups=2), paddle.randn([2, 4, 5, 5])
    layer.bias.set_value(paddle.randn([6]))
    expected = paddle.nn.functional.conv2d(x, layer.weight, layer.bias, 2, 1, groups=2)
    np.testing.assert_allclose(layer(x, paddle.zeros([2, 18, 3, 3])).numpy(), expected.numpy(), atol=1e-5)
    with pytest.raises(ValueError, match=r"`offset` has shape \[2, 18, 5, 5\], but must be \[2, 18, 3, 3\]"):
        layer(x, paddle.zeros([2, 18, 5, 5]))


def test_anchor_functions_take_single_numbers_and_lists():
    priors, _ = ops.prior_box(paddle.zeros([1, 1, 1, 1]), paddle.zeros([1, 3, 8, 8]), 4)
    assert priors.tolist() == [[[[0.25, 0.25, 0.75, 0.75]]]]
    spread = [0.1, 0.1, 0.2, 0.2]
    codes = ops.box_coder(T(BOXES), spread, T(BOXES[:1]))
    decoded = ops.box_coder(T(BOXES), spread, codes, "decode_center_size")
    np.testing.assert_allclose(decoded.numpy()[0], BOXES[[0] * 4], atol=1e-9)


def test_conv_norm_activation():
    block = ops.ConvNormActivation(3, 4, (3, 5), dilation=2)
    assert (block(paddle.ones([1, 3, 9, 9])).shape, len(block), block[0].bias) == ([1, 4, 9, 9], 3, None)
    assert ops.ConvNormActivation(3, 4, norm_layer=None, activation_layer=None)[0].bias.shape == [4]


def test_a_program_reads_its_file_at_each_run(tmp_path):
    path = tmp_path / "图.jpg"
    load = paddle.jit.to_static(lambda: ops.decode_jpeg(ops.read_file(str(path))), full_graph=True)
    for mode, size, shape in [("RGB", (5, 3), [3, 3, 5]), ("L", (2, 4), [1, 4, 2])]:
        Image.new(mode, size).save(path)
        assert load().shape == shape
    with pytest.raises(ValueError, match="whole JPEG"):
        ops.decode_jpeg(ops.read_file(path)[:100])
    with pytest.raises(FileNotFoundError):
        ops.read_file(tmp_path / "missing.jpg")
