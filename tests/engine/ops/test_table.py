"""Every op against its oracle, in every execution and float type, and its derivatives against differences."""

import ast
import inspect
import sys
from functools import partial

import ml_dtypes
import numpy as np
import pytest

from paddle.amp import auto_cast
from paddlewheel.compiler.settings import settings
from paddlewheel.ir.graph import find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.table import table
from paddlewheel.tensor.tensor import Tensor
from paddlewheel.testing import check_derivatives
from paddlewheel.testing.arrays import in_double, is_inexact, strided
from paddlewheel.testing.derivatives import pullback, random_cotangents
from paddlewheel.testing.executions import EXECUTIONS, compiled, eager

from engine.ops import sample as samples

OPS, TABLE = table(), samples.load()
CASES = [
    pytest.param(op, case, id=f"{op}-{n}") for op, cases in TABLE.items() for n, case in enumerate(cases)
]
DIFFERENTIABLE = [case for case in CASES if case.values[1].order]
NEED_OTHER_RANKS = {"barrier", "receive", "send"}
"""They have no samples, and are tested in tests/api/distributed."""
TOLERANCE = {"float64": 1e-10, "float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}
COMPLEX = {"float64": "complex128", "float32": "complex64"}


def filled(case, tensors):
    remaining = iter(tensors)
    return substitute(np.ndarray, lambda _: next(remaining), case.args)


def call_of(op, case):
    return lambda *tensors: list(find(Tensor, [OPS[op](*filled(case, tensors))]))


def converted(array, precision):
    if array.dtype == np.complex128:
        return array.astype(COMPLEX[precision])
    if array.dtype == np.float64:
        return array.astype(ml_dtypes.bfloat16 if precision == "bfloat16" else precision)
    return array


def assert_close(actual, expected, tolerance, note):
    assert actual.shape == expected.shape, note
    if expected.dtype.kind in "biu":
        assert actual.dtype == expected.dtype, note
        np.testing.assert_array_equal(actual, expected, err_msg=note)
    else:
        assert (actual.dtype.kind == "c") == (expected.dtype.kind == "c"), note
        tolerance = max(tolerance, TOLERANCE[actual.real.dtype.name], TOLERANCE[expected.real.dtype.name])
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        with np.errstate(invalid="ignore"):
            np.testing.assert_allclose(
                actual.astype(expected.dtype), expected, tolerance, tolerance * float(scale), err_msg=note
            )


def test_every_op_has_samples():
    assert sorted(set(OPS) - set(TABLE) - NEED_OTHER_RANKS) == []


def ops_defined_in(module):
    """By its namespace, since the `definition` of an op from a factory is in the factory's module."""
    statements = ast.parse(inspect.getsource(module)).body
    imported = {x.asname or x.name for s in statements if isinstance(s, ast.ImportFrom) for x in s.names}
    return [op.name for name, op in vars(module).items() if isinstance(op, Op) and name not in imported]


def test_the_samples_mirror_the_source():
    wanted = {"deferred_gradient": "engine.ops.samples.gradients"}  # the recorder's own op
    for name, module in list(sys.modules.items()):
        if name.startswith("paddlewheel.ops.") and hasattr(module, "__file__"):  # not an alias
            mirror = name.replace("paddlewheel.ops", "engine.ops.samples")
            wanted |= dict.fromkeys(ops_defined_in(module), mirror)
    found = {op: {case.module for case in cases} for op, cases in TABLE.items()}
    assert found == {op: {module} for op, module in wanted.items() if op not in NEED_OTHER_RANKS}


@pytest.mark.parametrize(("op", "case"), CASES)
def test_values(op, case):
    for precision in case.precisions:
        arrays = [converted(array, precision) for array in case.arrays]
        with np.errstate(all="ignore"):
            exact = [array.astype(given.dtype) for array, given in zip(arrays, case.arrays)]
            expected = case.oracle(*filled(case, exact))
        expected = list(expected) if isinstance(expected, list | tuple) else [expected]
        if precision == "float32":
            arrays = [strided(array) for array in arrays]
        dtypes = set()
        for execution in EXECUTIONS:
            results = execution(call_of(op, case), arrays, case.unknown_dims and precision == "float64")
            dtypes.add(tuple(result.dtype for result in results))
            for actual, wanted in zip(results, expected, strict=True):
                if wanted is not None:
                    assert_close(
                        actual, np.asarray(wanted), TOLERANCE[precision], f"{execution.__name__}, {precision}"
                    )
        assert len(dtypes) == 1


@pytest.mark.parametrize(("op", "case"), CASES)
def test_symbolic_sizes_change_no_bit(op, case):
    function, arrays = call_of(op, case), case.arrays
    runs = [partial(eager, function), partial(compiled, function)]
    if case.order and (places := [place for place, array in enumerate(arrays) if is_inexact(array)]):
        runs.append(partial(eager, pullback(function, random_cotangents(function, arrays), places)))
    for run in runs:
        expected = run(arrays)
        with settings.using(all_sizes_vary=True, verify=True):
            for actual, wanted in zip(run(arrays), expected, strict=True):
                assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype)
                assert actual.tobytes() == wanted.tobytes()


@pytest.mark.parametrize(("op", "case"), DIFFERENTIABLE)
def test_derivatives(op, case):
    check_derivatives(call_of(op, case), case.arrays, case.order, case.unknown_dims)


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
@pytest.mark.parametrize(("op", "case"), [c for c in DIFFERENTIABLE if "float16" in c.values[1].precisions])
def test_narrow_gradients(op, case, precision):
    function, arrays = call_of(op, case), [converted(array, precision) for array in case.arrays]
    places = [place for place, array in enumerate(arrays) if is_inexact(array)]
    gradients = pullback(function, random_cotangents(function, arrays), places)
    exact = eager(gradients, [in_double(array) for array in arrays])
    for place, actual, expected in zip(places, eager(gradients, arrays), exact, strict=True):
        assert actual.dtype == arrays[place].dtype
        assert_close(actual, expected, TOLERANCE[precision], f"input {place}")


@pytest.mark.parametrize(("op", "case"), [case for case in CASES if "float32" in case.values[1].precisions])
def test_every_op_runs_under_mixed_precision(op, case):
    """The level that narrows the most. The inputs are exact in bfloat16, whose range is that of float32."""
    rounded = (converted(x, "bfloat16").astype(x.dtype) if x.dtype == np.float64 else x for x in case.arrays)
    function, arrays = call_of(op, case), [converted(array, "float32") for array in rounded]
    mixed = auto_cast(level="O2", dtype="bfloat16", use_promote=False)(function)
    for actual, expected in zip(eager(mixed, arrays), eager(function, arrays), strict=True):
        assert_close(actual, expected, TOLERANCE["bfloat16"], "O2")
