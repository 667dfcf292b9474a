"""Making and encoding boxes. A box is `(x1, y1, x2, y2)` on the last axis."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from paddlewheel.ir.dims import Extent, differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type, assign
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.math import arithmetic
from paddlewheel.ops.math.transcendental import exp, log
from paddlewheel.ops.rules import FLOAT, FLOAT_TRAITS, INTEGER, require_choice, require_kind, require_rank
from paddlewheel.ops.shape.concat_split import concat, split, stack
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
from paddlewheel.support.errors import Fault, InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor, from_array


def require_sizes(x: Tensor, name: str, *sizes: Extent | str) -> None:
    """Check the shape of `x`. A string among `sizes` names a size that may be anything."""
    if x.ndim != len(sizes) or any(
        not isinstance(size, str) and differ(given, size) for given, size in zip(x.dims, sizes)
    ):
        raise InvalidArgument(
            f"`{name}` has shape {list(x.dims)}, but must be [{', '.join(map(str, sizes))}]"
        )


def constant_tensor(values: Sequence[float], dtype: DType, *shape: int) -> Tensor:
    """A constant tensor of these values."""
    return from_array(np.array(values, dtype.numpy).reshape(shape))


def coordinate_pairs(boxes: Tensor) -> tuple[Tensor, ...]:
    """The first two numbers of each box and the last two: its corners, or its centre and its sides."""
    return split(boxes, (2, 2), -1)


@primitive(internal=True)
def box_owners(counts: Tensor, total: Extent) -> TensorType:
    """The image of each of `total` boxes, from the number of boxes in each image."""
    require_kind(counts, INTEGER, "boxes_num")
    require_rank(counts, 1, "boxes_num")
    return TensorType((total,), DType.INT64)


MISCOUNTED = Fault(
    InvalidArgument, "the numbers of boxes in the images must add up to {}, and none be negative"
)


def check_box_counts(counts: Array, total: int) -> None:
    """For kernels: refuse numbers of boxes that do not share out `total`."""
    if ((counts < 0) | (counts > total)).any() or counts.sum() != total:
        raise MISCOUNTED.error(total)


@box_owners.kernel
def _(counts: Array, total: int) -> Array:
    check_box_counts(counts, total)
    return np.repeat(np.arange(len(counts), dtype=np.int64), counts)


def _prior_sides(
    min_sizes: Sequence[float], max_sizes: Sequence[float], ratios: Sequence[float], flip: bool, caffe: bool
) -> list[float]:
    """The width and the height of each box of a cell, in turn."""
    if not min_sizes or min((*min_sizes, *ratios)) <= 0:
        raise InvalidArgument("needs at least one of `min_sizes`, and positive sizes and aspect ratios")
    if max_sizes and (len(max_sizes) != len(min_sizes) or any(a <= b for a, b in zip(max_sizes, min_sizes))):
        raise InvalidArgument(
            f"`max_sizes` {list(max_sizes)} must exceed `min_sizes` {list(min_sizes)} in pairs"
        )
    distinct = [1.0]
    for ratio in ratios:
        if all(math.fabs(ratio - known) >= 1e-6 for known in distinct):
            distinct += [ratio, 1 / ratio] if flip else [ratio]
    sides = []
    for index, size in enumerate(min_sizes):
        shapes = [(size * math.sqrt(ratio), size / math.sqrt(ratio)) for ratio in distinct]
        if max_sizes:
            mean = math.sqrt(size * max_sizes[index])
            shapes.insert(1 if caffe else len(shapes), (mean, mean))
        sides += [side for shape in shapes for side in shape]
    return sides


@composite(widens=True)
def prior_box(
    input: Tensor,
    image: Tensor,
    min_sizes: Sequence[float],
    max_sizes: Sequence[float] = (),
    aspect_ratios: Sequence[float] = (),
    variances: Sequence[float] = (),
    flip: bool = True,
    clip: bool = True,
    step_w: float = 0.0,
    step_h: float = 0.0,
    offset: float = 0.5,
    min_max_aspect_ratios_order: bool = False,
) -> tuple[Tensor, Tensor]:
    """SSD's boxes around each cell of `input`, as fractions of the image, and their variances."""
    require_kind(input, FLOAT, "input")
    require_rank(input, 4, "input")
    require_rank(image, 4, "image")
    if len(variances) != 4 or min(step_w, step_h) < 0:
        raise InvalidArgument(
            f"needs 4 variances and no negative step, but got {variances}, {step_w}, {step_h}"
        )
    sides = _prior_sides(min_sizes, max_sizes, aspect_ratios, flip, min_max_aspect_ratios_order)
    dtype, dims = input.dtype, (*input.dims[2:], len(sides) // 2)
    corners = []
    for sign in (-0.5, 0.5):
        for axis, step, lengths in ((1, step_w, sides[::2]), (0, step_h, sides[1::2])):
            size = full((), image.dims[2 + axis], dtype)
            centres = (as_type(positions(dims, axis), dtype) + offset) * (
                step if step_w and step_h else size / dims[axis]
            )
            corners.append(broadcast_to((centres + sign * constant_tensor(lengths, dtype, -1)) / size, dims))
    boxes = stack(corners, -1)
    box_variances = assign(broadcast_to(constant_tensor(variances, dtype, 4), boxes.dims))
    return arithmetic.clip(boxes, 0, 1) if clip else boxes, box_variances


@composite(widens=True)
def anchor_generator(
    input: Tensor,
    anchor_sizes: Sequence[float],
    aspect_ratios: Sequence[float],
    variances: Sequence[float],
    stride: Sequence[float] = (16.0, 16.0),
    offset: float = 0.5,
) -> tuple[Tensor, Tensor]:
    """Faster R-CNN's anchors around each cell of `input`, in pixels, and their variances.

    A ratio is a height over a width, and `stride` is the width and the height of a cell.
    """
    require_kind(input, FLOAT, "input")
    require_rank(input, 4, "input")
    if len(variances) != 4 or len(stride) != 2:
        raise InvalidArgument(f"needs 4 variances and 2 strides, but got {variances} and {stride}")
    if not anchor_sizes or not aspect_ratios or min((*anchor_sizes, *aspect_ratios, *stride)) <= 0:
        raise InvalidArgument("needs at least one size and aspect ratio; they and `stride` must be positive")
    sides = []
    for ratio in aspect_ratios:
        # A cell is reshaped to the ratio in whole pixels first, and scaled to each size then.
        width = math.floor(math.sqrt(stride[0] * stride[1] / ratio) + 0.5)
        height = math.floor(width * ratio + 0.5)
        sides += [(width * size / stride[0], height * size / stride[1]) for size in anchor_sizes]
    dtype, dims = input.dtype, (*input.dims[2:], len(sides))
    corners = []
    for sign in (-0.5, 0.5):
        for axis, step, lengths in zip((1, 0), stride, zip(*sides)):
            centres = as_type(positions(dims, axis), dtype) * step + offset * (step - 1)
            corners.append(broadcast_to(centres + sign * (constant_tensor(lengths, dtype, -1) - 1), dims))
    anchors = stack(corners, -1)
    return anchors, assign(broadcast_to(constant_tensor(variances, dtype, 4), anchors.dims))


@composite(**FLOAT_TRAITS)
def box_coder(
    prior_box: Tensor,
    prior_box_var: Tensor | None,
    target_box: Tensor,
    code_type: str = "encode_center_size",
    box_normalized: bool = True,
    axis: int = 0,
    variance: Sequence[float] = (),
) -> Tensor:
    """Boxes as shifts and log scales of prior boxes, or back. A box in pixels includes its last pixel."""
    require_choice(code_type, ("encode_center_size", "decode_center_size"), "code_type")
    require_choice(axis, (0, 1), "axis")
    require_sizes(prior_box, "prior_box", "M", 4)
    if len(variance) not in ((0, 4) if prior_box_var is None else (0,)):
        raise InvalidArgument("the variance must be one tensor, or 4 numbers")
    count, pixel, encodes = prior_box.dims[0], int(not box_normalized), code_type == "encode_center_size"
    dims = (count, 4) if encodes or axis == 0 else (count, 1, 4)
    if prior_box_var is None:
        box_variances = constant_tensor(variance or (1, 1, 1, 1), target_box.dtype, 4)
    else:
        require_sizes(prior_box_var, "prior_box_var", count, 4)
        box_variances = reshape_to(prior_box_var, dims)
    low, high = coordinate_pairs(reshape_to(prior_box, dims))
    sides = high - low + pixel
    centres = low + sides / 2
    if encodes:
        require_sizes(target_box, "target_box", "N", 4)
        low, high = coordinate_pairs(reshape_to(target_box, (target_box.dims[0], 1, 4)))
        shifts, scales = ((low + high) / 2 - centres) / sides, (high - low + pixel) / sides
        return concat([shifts, log(arithmetic.abs(scales))], -1) / box_variances
    require_sizes(target_box, "target_box", *(("N", count) if axis == 0 else (count, "M")), 4)
    shifts, scales = coordinate_pairs(target_box * box_variances)
    centres, reach = centres + shifts * sides, exp(scales) * sides / 2
    return concat([centres - reach, centres + reach - pixel], -1)
