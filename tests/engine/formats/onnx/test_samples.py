"""Every sample of the op table, exported and run by ONNX Runtime, against eager mode."""

import numpy as np
import pytest

from paddlewheel.formats.model import SavedModel
from paddlewheel.formats.onnx import to_onnx
from paddlewheel.support.errors import Unimplemented
from paddlewheel.testing.executions import eager, record

from engine.formats.onnx.runtime import run
from engine.ops.test_table import CASES, assert_close, call_of, converted

CORE = [
    "adaptive_average",
    "adaptive_maximum",
    "argsort",
    "batch_norm",
    "bicubic_interp",
    "bilinear_interp",
    "extract_slice",
    "conv",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "cumsum",
    "deformable_conv",
    "distribute_fpn_proposals",
    "embedding",
    "gather",
    "gather_nd",
    "gelu",
    "generate_proposals",
    "grid_sample",
    "if",
    "layer_norm",
    "masked_select",
    "matmul",
    "matrix_nms",
    "max_pool2d_with_index",
    "multiclass_nms3",
    "nearest_interp",
    "nms",
    "pad",
    "pad3d",
    "pool2d",
    "put",
    "insert_slice",
    "rnn",
    "roi_align",
    "roi_pool",
    "scan",
    "softmax",
    "strided_slice",
    "take",
    "topk",
    "where",
    "while",
    "yolo_box",
]
"""These must export. Any other op may refuse, but what it does export must be right."""
UNDEFINED_AT_NAN = {"reduce_max", "reduce_min", "argmax", "argmin"}


def run_exported(block, arrays, opset):
    names = [f"x{index}" for index in range(len(arrays))]
    outputs = tuple(f"y{index}" for index in range(len(block.results)))
    return run(to_onnx(SavedModel(block, tuple(names), outputs, {}), opset).SerializeToString(), *arrays)


def is_comparable(op, arrays, expected):
    """Whether the case is within what docs/tools.md promises of an exported model."""
    if op in UNDEFINED_AT_NAN and any(np.isnan(x).any() for x in arrays):
        return False
    if op.endswith("norm") and arrays[0].size == 0:
        return False
    if op == "elementwise_pow" and expected[0].dtype.kind == "i" and expected[0].max() > 2**53:
        return False
    return expected and all(x.dtype.kind != "c" for x in arrays)


@pytest.mark.parametrize(("op", "case"), CASES)
def test_sample(op, case):
    precision = "float32" if "float32" in case.precisions else "float64"
    function, arrays = call_of(op, case), [converted(array, precision) for array in case.arrays]
    expected = eager(function, arrays)
    if not is_comparable(op, arrays, expected):
        pytest.skip("ONNX does not define the result")
    oldest = 14 if any(x.size == 0 for x in (*arrays, *expected)) else 11
    for opset, unknown_dims in ((21, False), (oldest, case.unknown_dims)):
        block = record(function, arrays, unknown_dims)
        try:
            results = run_exported(block, arrays, opset)
        except Unimplemented as error:
            if "needs opset" in str(error) and opset < 18:
                continue
            if op not in CORE or 0 in expected[0].shape:
                pytest.skip(str(error))
            raise
        for actual, wanted in zip(results, expected, strict=True):
            assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
            if not block.effects:
                assert_close(actual, wanted, 2e-5, f"opset {opset}")
