"""Translations of the legacy detection ops.

Paddle 2 passes the number of boxes in each image in a slot such as `RoisNum`. Paddle 1 passes the same
numbers as the sequence lengths of the boxes.
"""

from __future__ import annotations

from functools import partial

from paddlewheel.formats.legacy.call import LegacyCall, Outputs, RewriteTable, renamed, with_lengths
from paddlewheel.formats.legacy.sequences import or_minus_one, repeated
from paddlewheel.ir.dims import larger, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.shape.views import narrow
from paddlewheel.ops.vision.proposals import scaled_proposals
from paddlewheel.tensor.tensor import Tensor

DETECTION_OPS = RewriteTable(
    anchor_generator=renamed("anchor_generator", "Input", "Anchors Variances"),
    box_coder=renamed("box_coder", "PriorBox PriorBoxVar TargetBox", "OutputBox"),
    deformable_conv=renamed("deformable_conv", "Input Offset Filter Mask", "Output"),
    deformable_conv_v1=renamed("deformable_conv", "Input Offset Filter Mask", "Output"),
    nms=renamed("nms", "Boxes", "KeepBoxesIdxs", threshold="iou_threshold"),
    prior_box=renamed("prior_box", "Input Image", "Boxes Variances"),
    yolo_box=renamed("yolo_box", "X ImgSize", "Boxes Scores"),
)


def _counts(call: LegacyCall, boxes: str) -> Tensor | None:
    """How many of the boxes in that slot each image has, or None for a single image."""
    return call.get("RoisNum", call.lengths(boxes))


def _counted(call: LegacyCall, slot: str, counts: Tensor, **outputs: Tensor) -> Outputs:
    """`outputs`, with `counts` in `slot` if the file has that slot, and otherwise as their lengths."""
    return {**outputs, slot: counts} if slot in call.op.outputs else with_lengths(counts, **outputs)


def _pooled(name: str, call: LegacyCall) -> Outputs:
    out, *_ = call.record(name, call["X"], call["ROIs"], _counts(call, "ROIs"))
    return with_lengths(None, Out=out)


for _name in "roi_align", "roi_pool", "psroi_pool":
    DETECTION_OPS.register(_name)(partial(_pooled, _name))


@DETECTION_OPS.register("generate_proposals")
def _(call: LegacyCall) -> Outputs:
    scores, deltas, info = call["Scores"], call["BboxDeltas"], call["ImInfo"]
    anchors = call["Anchors"], call["Variances"]
    limits = call["pre_nms_topN"], call["post_nms_topN"], call["nms_thresh"], call["min_size"], call["eta"]
    if call["min_size"] > 1:
        rois, probabilities, counts = scaled_proposals(scores, deltas, info, *anchors, *limits)
    else:  # every box is large enough at any scale, so the pd_op will do, and the program can be saved again
        operands = scores, deltas, info[:, :2], *anchors, *limits
        rois, probabilities, counts = call.builder.record("generate_proposals", operands, {})
    offsets = call.emit("cast", call.emit("cumsum", counts, 0), DType.INT64)
    outputs = with_lengths(counts, RpnRois=rois, RpnRoiProbs=probabilities)
    return {**outputs, "RpnRoisNum": counts, "RpnRoisLod": offsets}


@DETECTION_OPS.register("generate_proposals_v2")
def _(call: LegacyCall) -> Outputs:
    slots = "Scores BboxDeltas ImShape Anchors Variances pre_nms_topN post_nms_topN"
    rois, probabilities, counts = call.record("generate_proposals", *(call[slot] for slot in slots.split()))
    return _counted(call, "RpnRoisNum", counts, RpnRois=rois, RpnRoiProbs=probabilities)


@DETECTION_OPS.register("collect_fpn_proposals")
def _(call: LegacyCall) -> Outputs:
    levels = call["MultiLevelRois*"]
    counts = call.get("MultiLevelRoIsNum*") or [
        call.sequences("MultiLevelRois", n) for n in range(len(levels))
    ]
    operands = levels, call["MultiLevelScores*"], counts, call["post_nms_topN"]
    rois, kept = call.record("collect_fpn_proposals", *operands)
    return {**with_lengths(kept, FpnRois=rois), "RoisNum": kept}


@DETECTION_OPS.register("distribute_fpn_proposals")
def _(call: LegacyCall) -> Outputs:
    operands = call["FpnRois"], _counts(call, "FpnRois")
    levels, counts, places = call.record("distribute_fpn_proposals", *operands, pixel_offset=True)
    outputs = {"MultiFpnRois": levels, "MultiLevelRoIsNum": counts, "RestoreIndex": places}
    if call.lengths("FpnRois") is None:
        return outputs
    return {**outputs, **with_lengths(counts, MultiFpnRois=levels), **with_lengths(None, RestoreIndex=places)}


@DETECTION_OPS.register("box_clip")
def _(call: LegacyCall) -> Outputs:
    """Boxes, moved into their images as those were before resizing. `ImInfo` has heights, widths, factors."""
    boxes, info = call["Input"], call["ImInfo"]
    last = call.emit("floor", call.emit("flip", info[:, :2], 1) / info[:, 2:] + 0.5) - 1
    limits = repeated(call.emit("concat", [last, last], 1), call.sequences("Input"))
    limits = call.emit("unsqueeze", limits, tuple(range(1, boxes.ndim - 1)))
    return {"Output": call.emit("clip", call.emit("minimum", boxes, limits), 0, float("inf"))}


@DETECTION_OPS.register("matrix_nms")
def _(call: LegacyCall) -> Outputs:
    rows, places, counts = call.record("matrix_nms", call["BBoxes"], call["Scores"])
    return _counted(call, "RoisNum", counts, Out=rows, Index=places)


def _suppressed(call: LegacyCall) -> tuple[Tensor, ...]:
    boxes, scores = call["BBoxes"], call["Scores"]
    counts = call.get("RoisNum", call.sequences("BBoxes")) if scores.ndim == 2 else None
    return call.record("multiclass_nms3", boxes, scores, counts)


@DETECTION_OPS.register("multiclass_nms2", "multiclass_nms3")
def _(call: LegacyCall) -> Outputs:
    rows, places, counts = _suppressed(call)
    return _counted(call, "NmsRoisNum", counts, Out=rows, Index=places)


@DETECTION_OPS.register("multiclass_nms")
def _(call: LegacyCall) -> Outputs:
    rows, _, counts = _suppressed(call)
    found = smaller(rows.dims[0], 1)  # if it is 0, the row that stands for nothing is the only sequence
    lengths = counts + call.emit("full", (), 1 - found, counts.dtype)
    return with_lengths(narrow(lengths, 0, 0, larger(counts.dims[0] * found, 1)), Out=or_minus_one(rows))
