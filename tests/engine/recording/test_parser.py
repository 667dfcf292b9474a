"""The IR as text, both ways."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.graph import TensorType
from paddlewheel.ir.printer import format_block
from paddlewheel.recording.interpreter import Interpreter
from paddlewheel.recording.parser import parse_block
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import rebuild
from paddlewheel.recording.verifier import verify
from paddlewheel.tensor.generator import Generator, default_generator
from paddlewheel.tensor.tape import snapshot

from engine.ops.test_table import CASES, OPS, call_of

WITH_PYTHON_OBJECTS = {"debug_callback", "file_bytes", "py_func"}
"""Their attributes are functions or paths, which text cannot hold."""


def recorded(function, types):
    recorder = Recorder()
    with recorder.active():
        inputs = [recorder.argument(type) for type in types]
        results = function(*map(snapshot, inputs))  # it may write to them
        return recorder.block(inputs, results)


def run(block, arrays):
    with default_generator.drawing_from(Generator().manual_seed(1)):
        return Interpreter(block)([array.copy() for array in arrays])


def assert_round_trips(block, arrays):
    text = format_block(block, full_constants=True)
    parsed = parse_block(text, OPS)
    verify(parsed)
    assert format_block(parsed, full_constants=True) == text
    assert parsed.effects == block.effects
    for actual, expected in zip(run(parsed, arrays), run(block, arrays), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(("op", "case"), [x for x in CASES if x.values[0] not in WITH_PYTHON_OBJECTS])
def test_every_op_round_trips_whole_and_lowered(op, case):
    block = recorded(call_of(op, case), map(TensorType.of, case.arrays))
    assert_round_trips(block, case.arrays)
    assert_round_trips(rebuild(block), case.arrays)


def test_unknown_sizes_of_a_deep_network_round_trip():
    def network(x):
        for _ in range(12):
            x = F.max_pool2d(x, 3, 2, 1)
        return [x.reshape([x.dims[2] * x.dims[3]]), paddle.nonzero(x > 0)]

    block = recorded(network, [TensorType((1, 1, UNKNOWN, UNKNOWN), paddle.float64)])
    assert_round_trips(block, [np.ones((1, 1, 9, 5))])


def test_names_types_and_comments_are_free():
    block = parse_block(
        """
        # a comment
        (%x 'a, %name: \\'': float32[-1, 2]) {
          %padded = pad(%x, [0, 0, 1, 0], -inf)  # another
          %unused: float32[-1, 3] = exp(%padded)
          yield %padded
        }""",
        OPS,
    )
    assert [operation.op.name for operation in block.operations] == ["pad", "exp"]
    assert run(block, [np.ones((1, 2), "float32")])[0].tolist() == [[-np.inf, 1, 1]]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("%1 = exp(%7)", "%7 is not defined"),
        ("%0 = exp(%0)", "%0 is defined twice"),
        ("%1 = frobnicate(%0)", "op named frobnicate"),
        ("%1: int64[2] = exp(%0)", r"%1 is float32\[2\]"),
        ("%1: real[2] = exp(%0)", "`real` is no dtype"),
        ("%1, %2 = exp(%0)", "has 1 results"),
        ("%1 = transpose(%0, [1, 0])", "transpose: `perm`"),
        ("%1 = constant([1.0])", "a constant reads as"),
        ("%1: float32[9] = constant([...])", "no argument that text can hold"),
        ("%1 = exp(__import__('os'))", "is no size"),
        ("%1 = exp(%0", "never closed"),
        ("exp %0", "an operation reads as"),
    ],
)
def test_a_fault_is_named_with_its_line(line, fault):
    with pytest.raises(ValueError, match=f"line 2, .*{fault}"):
        parse_block(f"(%0: float32[2]) {{\n  {line}\n  yield %0\n}}", OPS)


@pytest.mark.parametrize("text", ["", "() {", "() {\nyield", "() {\nyield 1\n}", "() {\nyield\n}\n}"])
def test_a_block_must_be_whole(text):
    with pytest.raises(ValueError, match="parse_block"):
        parse_block(text, OPS)
