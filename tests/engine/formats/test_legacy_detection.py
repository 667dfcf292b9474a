"""The detection ops of Paddle 1, which tell the boxes of a batch's images apart by sequence offsets."""

import numpy as np
import pytest

from engine.formats.legacy_programs import BlockEncoder, run_with_offsets

SUPPRESSION = {"score_threshold": 0.5, "nms_top_k": -1, "keep_top_k": 9, "background_label": -1}


def outputs(b, *slots):
    return {slot: b.declare(f"{slot}_{len(b.fields)}", (-1, -1)) for slot in slots}


def proposals(b, scores, info, size, min_size=0.0):
    """One square anchor of that size on each cell of 8 pixels, proposed as it is."""
    anchors, found = outputs(b, "Anchors", "Variances"), outputs(b, "RpnRois", "RpnRoiProbs")
    shapes = {"anchor_sizes": [size], "aspect_ratios": [1.0], "variances": [1.0] * 4, "stride": [8.0, 8.0]}
    b("anchor_generator", anchors, Input=scores, **shapes)
    deltas = b("fill_zeros_like", X=b("concat", X=[scores] * 4, axis=1))
    limits = {"pre_nms_topN": 9, "post_nms_topN": 9, "nms_thresh": 0.7, "min_size": min_size, "eta": 1.0}
    b("generate_proposals", found, Scores=scores, BboxDeltas=deltas, ImInfo=info, **anchors, **limits)
    return found.values()


def two_stages():
    """A detector whose score for a region is the level of the image under it."""
    b = BlockEncoder()
    image, scores, info = (b.feed(*x) for x in (("x", [-1, 1, 8, 16]), ("s", [-1, 1, 1, 2]), ("i", [-1, 3])))
    levels = zip(proposals(b, scores, info, 8.0), proposals(b, b("scale", X=scores, scale=0.5), info, 4.0))
    given = dict(zip(("MultiLevelRois", "MultiLevelScores"), map(list, levels)))
    rois = b("collect_fpn_proposals", "FpnRois", **given, post_nms_topN=3)
    parts, places = [b.declare(name, (-1, 4)) for name in ("small", "large")], b.declare("places", (-1, 1))
    pyramid = {"min_level": 2, "max_level": 3, "refer_level": 3, "refer_scale": 8}
    b("distribute_fpn_proposals", {"MultiFpnRois": parts, "RestoreIndex": places}, FpnRois=rois, **pyramid)
    pooled = b("concat", X=[b("roi_align", X=image, ROIs=part) for part in parts])
    levels = b("flatten2", X=b("lod_reset", X=b("gather", X=pooled, Index=places), Y=rois))
    factors = b("sequence_expand", X=b("slice", Input=info, axes=[1], starts=[2], ends=[3]), Y=rois)
    boxes = b("reshape2", X=b("elementwise_div", X=rois, Y=factors), shape=[-1, 1, 4])
    boxes = b("box_clip", "Output", Input=boxes, ImInfo=info)
    return b.fetch(
        b("multiclass_nms", BBoxes=boxes, Scores=levels, normalized=False, **SUPPRESSION)
    ).predictor()


def detect(predictor, *levels):
    images = np.float32(levels).reshape(2, 1, 1, 1) * np.ones((8, 16), "float32")
    scores, info = np.float32([[[[0.9, 0.1]]], [[[0.3, 0.8]]]]), np.float32([[8, 16, 1], [8, 16, 2]])
    ((rows, offsets),) = run_with_offsets(predictor, (images, []), (scores, []), (info, []))
    return rows.round(4).tolist(), offsets


def test_two_stages_keep_the_images_apart():
    predictor = two_stages()
    first, second = [[0, 1, 0, 0, 7, 7], [0, 1, 2, 2, 5, 5]], [[0, 2, 4, 0, 7, 3]]
    assert detect(predictor, 1, 2) == (first + second, [[0, 2, 3]])
    assert detect(predictor, 0, 2) == (second, [[0, 0, 1]])
    assert detect(predictor, 0, 0) == ([[-1]], [[0, 1]])


def test_the_least_size_of_a_proposal_is_measured_before_resizing():
    b = BlockEncoder()
    rois, _ = proposals(b, b.feed("s", [-1, 1, 1, 1]), b.feed("i", [-1, 3]), 8.0, min_size=6.0)
    scores, info = np.ones((2, 1, 1, 1), "float32"), np.float32([[8, 8, 1], [8, 8, 2]])
    ((rows, offsets),) = run_with_offsets(b.fetch(rois).predictor(), (scores, []), (info, []))
    assert (rows.tolist(), offsets) == ([[0, 0, 7, 7], [0, 0, 0, 0]], [[0, 1, 2]])


@pytest.mark.parametrize(("op", "slot"), [("multiclass_nms3", "NmsRoisNum"), ("matrix_nms", "RoisNum")])
def test_counts_become_offsets_only_if_they_have_no_slot(op, slot):
    boxes, scores = np.float32([[[0, 0, 1, 1]]] * 2), np.float32([[[0]], [[1]]])
    for slots, expected in ((["Out"], [[0, 0, 1]]), (["Out", slot], [])):
        b = BlockEncoder()
        out = b(
            op, outputs(b, *slots), BBoxes=b.feed("b", [-1, 1, 4]), Scores=b.weight(scores), **SUPPRESSION
        )
        ((rows, offsets),) = run_with_offsets(b.fetch(out).predictor(), (boxes, []))
        assert (rows.tolist(), offsets) == ([[0, 1, 0, 0, 1, 1]], expected)
