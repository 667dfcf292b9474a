"""Ops called as in Paddle 2: through `_legacy_C_ops` in eager mode, and a LayerHelper otherwise."""

import numpy as np
import pytest
from paddle.common_ops_import import LayerHelper

import paddle
from paddle import _legacy_C_ops
from paddle._compat.legacy_calls import SIGNATURES
from paddle.static import InputSpec
from paddle.vision import ops

BOXES = paddle.to_tensor([[[0.0, 0, 8, 8], [0, 0, 8, 7], [20, 20, 90, 90]]])
SCORES = paddle.to_tensor([[[0.9, 0.6, 0.7]]])
X = paddle.to_tensor(np.random.default_rng(0).normal(size=(1, 6, 4, 4)), "float32")
COUNT, SIZE = paddle.to_tensor([3], "int32"), paddle.to_tensor([[32, 32]], "int32")
ANCHORS, FILTER = BOXES[0, :1].expand([4, 4, 1, 4]), X[0].reshape([16, 6, 1, 1])
NMS = {"score_threshold": 0.1, "nms_top_k": 9, "keep_top_k": 9, "background_label": -1}
LEVELS = {"min_level": 2, "max_level": 3, "refer_level": 3, "refer_scale": 64, "pixel_offset": False}
PROPOSING = {"pre_nms_topN": 9, "post_nms_topN": 5, "nms_thresh": 0.5, "min_size": 0.1, "eta": 1.0}
PROPOSED = X[:, :1], X[:, 2:] / 9, SIZE.astype("float32"), ANCHORS, paddle.ones_like(ANCHORS)
WINDOW = {"strides": [1, 1], "paddings": [0, 0], "dilations": [1, 1], "groups": 1, "deformable_groups": 1}
CASES = {
    "anchor_generator": (
        [X],
        {"anchor_sizes": [8.0], "aspect_ratios": [1.0], "variances": [1.0] * 4, "stride": [4.0, 4.0]},
        lambda: paddle._C_ops.anchor_generator(X, [8.0], [1.0], [1.0] * 4, [4.0, 4.0], 0.5),
    ),
    "argsort": ([X], {"axis": 1, "descending": True}, lambda: (X.sort(1, True), X.argsort(1, True))),
    "box_coder": (
        [BOXES[0], None, BOXES[0]],
        {"code_type": "encode_center_size", "variance": [1.0, 1, 2, 2]},
        lambda: ops.box_coder(BOXES[0], [1.0, 1, 2, 2], BOXES[0]),
    ),
    "cast": ([X], {"in_dtype": X.dtype, "out_dtype": paddle.int32}, lambda: X.astype("int32")),
    "deformable_conv": (
        [X, X[:, :2], FILTER, X[:, :1]],
        WINDOW | {"im2col_step": 1},
        lambda: ops.deform_conv2d(X, X[:, :2], FILTER, mask=X[:, :1]),
    ),
    "distribute_fpn_proposals": (
        [BOXES[0], COUNT, 2, 2],
        LEVELS,
        lambda: ops.distribute_fpn_proposals(BOXES[0], **LEVELS, rois_num=COUNT),
    ),
    "elementwise_add": ([X, X[0, :, 0, 0]], {"axis": 1}, lambda: X + X[:, :, :1, :1]),
    "elementwise_div": ([X, X + 9], {}, lambda: X / (X + 9)),
    "elementwise_mul": ([X, X], {}, lambda: X * X),
    "elementwise_sub": ([X, X[0]], {}, lambda: X * 0),
    "fake_channel_wise_quantize_dequantize_abs_max": (
        [X, None, paddle.zeros([6])],
        {"bit_length": 4, "quant_axis": 1},
        lambda: paddle._C_ops.fake_channel_wise_quantize_dequantize_abs_max(X, 4, 1, 1),
    ),
    "generate_proposals_v2": (
        PROPOSED,
        PROPOSING | {"pixel_offset": False},
        lambda: ops.generate_proposals(*PROPOSED, 9, 5, return_rois_num=True),
    ),
    "matmul_v2": ([X, X], {"trans_y": True}, lambda: X @ X.mT),
    "matrix_nms": (
        [BOXES, SCORES],
        NMS | {"post_threshold": 0.2},
        lambda: paddle._C_ops.matrix_nms(BOXES, SCORES, 0.1, 9, 9, 0.2, False, 2.0, -1, True),
    ),
    "multiclass_nms3": (
        [BOXES, SCORES, None],
        NMS | {"nms_threshold": 0.5},
        lambda: paddle._C_ops.multiclass_nms3(BOXES, SCORES, None, 0.1, 9, 9, 0.5, True, 1.0, -1),
    ),
    "prior_box": (
        [X, X],
        {"min_sizes": [2.0], "aspect_ratios": [1.0], "variances": [0.1, 0.1, 0.2, 0.2], "clip": False},
        lambda: ops.prior_box(X, X, [2.0]),
    ),
    "reduce_mean": ([X], {"dim": [1], "keep_dim": True}, lambda: X.mean(1, True)),
    "reduce_sum": ([X], {"reduce_all": True}, X.sum),
    "roi_align": (
        [X, BOXES[0], COUNT],
        {"pooled_height": 2, "pooled_width": 2, "spatial_scale": 0.1, "aligned": True},
        lambda: ops.roi_align(X, BOXES[0], COUNT, 2, 0.1),
    ),
    "scale": ([X], {"scale": 2.0, "bias": 1.0}, lambda: X * 2 + 1),
    "softmax": ([X], {"axis": 1}, lambda: X.softmax(1)),
    "top_k_v2": ([X], {"k": 2, "axis": 1}, lambda: X.topk(2, 1)),
    "yolo_box": (
        [X, SIZE],
        {"anchors": [4, 4], "class_num": 1, "conf_thresh": 0.1, "downsample_ratio": 8},
        lambda: ops.yolo_box(X, SIZE, [4, 4], 1, 0.1, 8),
    ),
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_legacy_function_agrees_with_its_successor(name):
    operands, attributes, successor = CASES[name]
    found = getattr(_legacy_C_ops, name)(*operands, *(item for pair in attributes.items() for item in pair))
    for actual, expected in zip(*map(paddle.utils.flatten, (found, successor())), strict=True):
        np.testing.assert_allclose(actual.numpy(), expected.numpy(), 1e-6, strict=True)


def test_gradients_pass_through():
    x = paddle.to_tensor([1.0, 3, 2], stop_gradient=False)
    _legacy_C_ops.argsort(x, "descending", True)[0][0].backward()
    assert x.grad.tolist() == [0, 1, 0]


def test_an_attribute_without_its_value_is_refused():
    with pytest.raises(ValueError, match="the name and the value of each attribute"):
        _legacy_C_ops.argsort(X, "axis")


def suppress(boxes, scores):
    helper = LayerHelper("matrix_nms", **locals())
    rows, counts = map(helper.create_variable_for_type_inference, (helper.input_dtype("boxes"), "int32"))
    inputs, attributes = {"BBoxes": boxes, "Scores": scores}, CASES["matrix_nms"][1]
    helper.append_op("matrix_nms", inputs, {"Out": rows, "RoisNum": counts}, attributes)
    return rows * 1, counts


def test_a_helper_appends_its_op_to_an_export(tmp_path):
    paddle.jit.save(suppress, str(tmp_path / "m"), [InputSpec([None, None, 4]), InputSpec([None, 1, None])])
    rows, _, counts = CASES["matrix_nms"][2]()
    for function in (paddle.jit.load(str(tmp_path / "m")), suppress):
        assert [x.tolist() for x in function(BOXES, SCORES)] == [rows.tolist(), counts.tolist()]


def test_a_helper_refuses_an_unknown_op():
    with pytest.raises(NotImplementedError, match="no legacy op named 'rbox_iou'"):
        LayerHelper("iou").append_op("rbox_iou", {"X": X})
