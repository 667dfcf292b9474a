from dataclasses import replace

import pytest

import paddle  # noqa: F401  (fills the op table)
from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, TensorType, Value, extract, freeze
from paddlewheel.ir.op import OPS
from paddlewheel.ir.printer import format_block
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.verifier import verify
from paddlewheel.support.errors import PreconditionNotMet


def recorded(function, *shapes):
    recorder = Recorder()
    with recorder.active():
        inputs = [recorder.argument(TensorType(shape, DType.FLOAT32)) for shape in shapes]
        return recorder.block(inputs, [function(*inputs)])


@pytest.fixture
def block():
    return recorded(lambda x, w: -(x @ w), (UNKNOWN, 3), (3, 2))


def test_printer_shows_types_attributes_and_notes(block):
    notes = {block.arguments[0]: "x", block.operations[1]: "last"}
    assert format_block(block, notes).splitlines() == [
        "(%0 'x': float32[-1, 3], %1: float32[3, 2]) {",
        "  %2: float32[-1, 2] = matmul(%0, %1, False, False)",
        "  %3: float32[-1, 2] = negative(%2)  # last",
        "  yield %3",
        "}",
    ]


def test_printer_spells_out_unknown_sizes():
    block = recorded(lambda x: OPS["full"]((x.dims[0] + 1,), 0, DType.INT32), (UNKNOWN,))
    assert "full([(size(%0, 0) + 1)], 0, int32, None)" in format_block(block)


def test_printer_indents_regions(block):
    outer = replace(block.operations[1], args=(block.arguments[0], recorded(lambda x: -x, (2,))))
    lines = format_block(replace(block, operations=(outer,), results=outer.results)).splitlines()
    assert [line[:6] for line in lines[2:6]] == ["    (%", "      ", "      ", "    }"]


def retyped(block, type):
    result = Value(type)
    return Block(block.arguments, (replace(block.operations[0], results=(result,)),), (result,))


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda b: replace(b, operations=b.operations[::-1]), "used before it is defined"),
        (lambda b: replace(b, operations=b.operations + b.operations[1:]), "defined twice"),
        (lambda b: replace(b, operations=b.operations[:1]), "result is not defined"),
        (lambda b: retyped(b, TensorType((5, 7), DType.FLOAT32)), "results should be"),
        (lambda b: retyped(b, TensorType((5, 2), DType.INT64)), "results should be"),
        (
            lambda b: replace(b, operations=(b.operations[0].reading({b.arguments[0]: b.arguments[1]}),)),
            "matmul:",
        ),
    ],
)
def test_verifier_names_the_fault(block, damage, fault):
    verify(block)
    with pytest.raises(PreconditionNotMet, match=fault):
        verify(damage(block))


def test_extract_keeps_effects_and_drops_dead_code():
    def function(x):
        x @ x
        OPS["random_key"]()
        return -x

    block = recorded(function, (2,))
    assert [operation.op.name for operation in block.operations] == ["random_key", "negative"]
    assert len(extract(block.operations, block.arguments, block.results, effects=False).operations) == 1


def test_freeze_tells_equal_numbers_apart():
    assert len({freeze(x) for x in (1, 1.0, True, 0.0, -0.0, (1,), (1.0,))}) == 7
