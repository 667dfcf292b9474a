"""Every op's samples on the GPU, against the CPU's interpreter. The quick ones are the primitives' first."""

import re
from pathlib import Path

import pytest

from paddlewheel.backend.cuda.libraries import has_kernel
from paddlewheel.backend.cuda.lowering import LOWERINGS
from paddlewheel.testing.arrays import is_inexact
from paddlewheel.testing.derivatives import pullback, random_cotangents
from paddlewheel.testing.executions import compiled_on_gpu, eager_on_gpu, interpreted

from engine.ops.test_table import OPS, TABLE, TOLERANCE, assert_close, call_of, converted

CASES = [
    pytest.param(op, case, id=f"{op}-{n}", marks=() if OPS[op].array_kernel and not n else pytest.mark.slow)
    for op, cases in TABLE.items()
    for n, case in enumerate(cases)
]
# Their vectors are defined up to a factor of size 1, which cuSOLVER need not choose as LAPACK does.
SIGNED = {"eigh", "eigvalsh", "qr", "svd"}


def compare(op, actual, expected, tolerance, note):
    for found, wanted in zip(actual, expected, strict=True):
        assert found.dtype == wanted.dtype, note
        found, wanted = (abs(found), abs(wanted)) if op in SIGNED else (found, wanted)
        assert_close(found, wanted, tolerance, note)


def check_values(op, case, precision, execution):
    function, arrays = call_of(op, case), [converted(array, precision) for array in case.arrays]
    actual = execution(function, arrays, case.unknown_dims and precision == "float64")
    compare(
        op, actual, interpreted(function, arrays), TOLERANCE[precision], f"{execution.__name__}, {precision}"
    )


@pytest.mark.parametrize(("op", "case"), CASES)
def test_values(op, case):
    check_values(op, case, "float64", eager_on_gpu)


@pytest.mark.slow
@pytest.mark.parametrize(("op", "case"), CASES)
def test_compiled_values_in_every_precision(op, case):
    for precision in case.precisions:
        check_values(op, case, precision, compiled_on_gpu)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "case"), [c for c in CASES if c.values[1].order and c.values[0] not in SIGNED]
)
def test_gradients(op, case):
    function, arrays = call_of(op, case), case.arrays
    positions = [number for number, array in enumerate(arrays) if is_inexact(array)]
    gradients = pullback(function, random_cotangents(function, arrays), positions)
    compare(op, eager_on_gpu(gradients, arrays), interpreted(gradients, arrays), 1e-8, "gradients")


def test_the_manual_lists_the_primitives_that_run_on_the_cpu():
    planned = {"concat", "constant", "iota", "insert_slice", "propagate", "scan", "size_as_tensor"}
    on_cpu = {
        name
        for name, op in OPS.items()
        if op.array_kernel and not (has_kernel(op) or op in LOWERINGS or op.restride or op.reduces_with)
    }
    manual = (Path(__file__).parents[4] / "docs/gpu.md").read_text("utf-8")
    rows = re.findall(r"^\|.*\|(.*)\|$", manual.partition("## Ops that run on the CPU")[2], re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", "".join(rows))) == on_cpu - planned
