"""The operations of object detectors."""

from paddle.vision.ops.anchors import box_coder, prior_box, yolo_box, yolo_loss
from paddle.vision.ops.convolution import ConvNormActivation, DeformConv2D, deform_conv2d
from paddle.vision.ops.files import decode_jpeg, read_file
from paddle.vision.ops.pooling import PSRoIPool, RoIAlign, RoIPool, psroi_pool, roi_align, roi_pool
from paddle.vision.ops.selection import distribute_fpn_proposals, generate_proposals, matrix_nms, nms

__all__ = [
    "ConvNormActivation",
    "DeformConv2D",
    "PSRoIPool",
    "RoIAlign",
    "RoIPool",
    "box_coder",
    "decode_jpeg",
    "deform_conv2d",
    "distribute_fpn_proposals",
    "generate_proposals",
    "matrix_nms",
    "nms",
    "prior_box",
    "psroi_pool",
    "read_file",
    "roi_align",
    "roi_pool",
    "yolo_box",
    "yolo_loss",
]
