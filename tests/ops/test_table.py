"""Every op against its oracle, in every execution and float type, and its derivatives against differences."""

import ml_dtypes
import numpy as np
import pytest

import paddle  # noqa: F401  (connects dispatch to the compiler)
from paddlewheel.core.autodiff import backpropagate
from paddlewheel.core.generator import default_generator
from paddlewheel.core.ir import find, substitute
from paddlewheel.core.tensor import Tensor, from_array
from paddlewheel.ops import table
from paddlewheel.ops.creation import zeros_like

from ops import sample as samples
from ops.executions import EXECUTIONS, eager, strided

OPS, TABLE = table(), samples.load()
CASES = [
    pytest.param(op, case, id=f"{op}-{n}") for op, cases in TABLE.items() for n, case in enumerate(cases)
]
TOLERANCE = {"float64": 1e-10, "float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}
COMPLEX = {"float64": "complex128", "float32": "complex64"}
STEP = 1e-6
SEED = 7


def filled(case, tensors):
    remaining = iter(tensors)
    return substitute(np.ndarray, lambda _: next(remaining), case.args)


def call_of(op, case):
    return lambda *tensors: list(find(Tensor, [OPS[op](*filled(case, tensors))]))


def run(execution, function, arrays, unknown_dims=False):
    default_generator.state = SEED, 0
    return execution(function, arrays, unknown_dims)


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
    assert sorted(set(OPS) - set(TABLE)) == []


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
            results = run(execution, call_of(op, case), arrays, case.unknown_dims and precision == "float64")
            dtypes.add(tuple(result.dtype for result in results))
            for actual, wanted in zip(results, expected, strict=True):
                if wanted is not None:
                    assert_close(
                        actual, np.asarray(wanted), TOLERANCE[precision], f"{execution.__name__}, {precision}"
                    )
        assert len(dtypes) == 1


def weights(results):
    """A fixed cotangent for each result."""
    make = {"c": samples.complex_noise, "f": samples.noise}
    return [
        make[r.dtype.kind](*r.shape, seed=n).astype(r.dtype) if r.dtype.kind in make else None
        for n, r in enumerate(results)
    ]


def pullback(function, cotangents):
    """The gradients of `Re <cotangents, function(...)>`, for the float and complex inputs."""

    def gradients(*tensors):
        sources = [x for x in tensors if x.dtype.is_inexact]
        for source in sources:
            source.stop_gradient = False
        pairs = [(y, from_array(v)) for y, v in zip(function(*tensors), cotangents) if v is not None]
        found = backpropagate(*zip(*pairs), sources, create_graph=getattr(gradients, "is_inner", False))
        return [zeros_like(x) if g is None else g for g, x in zip(found, sources)]

    function.is_inner = True
    return gradients


def differentiable_results(function, arrays):
    """Cotangents for the results that carry a gradient."""
    tracked = []

    def probe(*tensors):
        for x in tensors:
            x.stop_gradient = not x.dtype.is_inexact
        results = function(*tensors)
        tracked.extend(not y.stop_gradient for y in results)
        return results

    return [v if is_tracked else None for v, is_tracked in zip(weights(run(eager, probe, arrays)), tracked)]


@pytest.mark.parametrize(("op", "case"), [case for case in CASES if case.values[1].order])
def test_derivatives(op, case):
    arrays, function = case.arrays, call_of(op, case)
    inexact = [n for n, array in enumerate(arrays) if array.dtype.kind in "fc"]
    for order in range(case.order):
        function.is_inner = True
        cotangents = differentiable_results(function, arrays)
        if all(v is None for v in cotangents):
            results = run(eager, function, arrays)
            assert order or not inexact or not any(r.dtype.kind in "fc" for r in results), (
                "no gradient: give order=0"
            )
            return

        def loss(moved, function=function, cotangents=cotangents):
            return sum(
                np.vdot(v, y).real for v, y in zip(cotangents, run(eager, function, moved)) if v is not None
            )

        function = pullback(function, cotangents)
        found = {execution: run(execution, function, arrays, case.unknown_dims) for execution in EXECUTIONS}
        for place, index in enumerate(inexact):
            (direction,) = weights([arrays[index]])
            ahead, behind = (
                [*arrays[:index], np.asarray(arrays[index] + s * direction), *arrays[index + 1 :]]
                for s in (STEP, -STEP)
            )
            slope = (loss(ahead) - loss(behind)) / (2 * STEP)
            reference = found[eager][place]
            assert np.vdot(reference, direction).real == pytest.approx(slope, rel=1e-5, abs=1e-6), (
                f"order {order + 1}"
            )
            for execution, gradients in found.items():
                assert gradients[place].dtype == arrays[index].dtype
                np.testing.assert_allclose(
                    gradients[place], reference, 1e-8, 1e-9, err_msg=execution.__name__
                )
