"""A test case for one call of an op, written as Paddle's op tests are."""

from __future__ import annotations

import inspect
import unittest
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

import paddle
from paddle.device import Place, PlaceLike, as_place
from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ir.graph import Array
from paddlewheel.testing.arrays import from_paddle, in_double, is_inexact, noise_like
from paddlewheel.testing.binding import NamedArray, bind, named_arrays
from paddlewheel.testing.derivatives import STEP, Cotangents, numeric_gradient, pullback
from paddlewheel.testing.executions import Execution, Function, compiled, eager, static

_OUTPUT_TOLERANCE = {DType.FLOAT64: 1e-9, DType.FLOAT32: 1e-5, DType.FLOAT16: 1e-3, DType.BFLOAT16: 1e-2}
_GRADIENT_TOLERANCE = {DType.FLOAT64: 1e-6, DType.FLOAT32: 1e-3, DType.FLOAT16: 5e-3, DType.BFLOAT16: 3e-2}
_NEGLIGIBLE_GRADIENT = 1e-2
"""Errors are relative to a gradient's largest element, or to this floor if that element is smaller."""
_COARSE_STEP = 5e-3
"""The finite-difference step for a function that rounds its results to less than double precision."""

_PADDLES_SWITCHES = frozenset(
    {"check_cinn", "check_pir", "check_pir_onednn", "check_prim", "check_prim_pir", "check_symbol_infer"}
)
"""Options that add executions in Paddle. They are accepted and ignored, since all executions run anyway."""


def get_places() -> list[Place]:
    """The devices to test on."""
    return [paddle.CPUPlace()]


class OpTest(unittest.TestCase):
    """Checks a call eagerly, as a Program and as native code. `setUp` describes it in these attributes."""

    op_type: str
    """The op's name in `paddle._C_ops`, which is called if there is no `python_api`."""
    python_api: Callable[..., Any]
    inputs: Mapping[str, Any] = {}
    """By slot: an array, a list of `(name, array)` or None. uint16 stands for bfloat16."""
    attrs: Mapping[str, Any] = {}
    """The other arguments. Like `inputs`, they are passed by name where that matches, or else in order."""
    outputs: Mapping[str, Any]
    """The expected results, in order and in the form of `inputs`."""

    def check_output(
        self,
        atol: float | None = None,
        rtol: float | None = None,
        no_check_set: Collection[str] | None = None,
        equal_nan: bool = False,
        check_dygraph: bool = True,
        **switches: bool,
    ) -> None:
        """Assert that each output has the expected shape, dtype and values. Tolerances follow the dtype."""
        function, arrays = self._function(), self._arrays()
        expected = [
            pair for pair in enumerate(named_arrays(self.outputs)) if not pair[1].is_among(no_check_set or ())
        ]
        self.assertTrue(expected, "there is no output to check")
        for run in _executions(check_dygraph, switches):
            results = run(function, arrays)
            for index, output in expected:
                note = f"output {output.name}, {run.__name__}"
                self.assertLess(index, len(results), f"{note}: there are too few results")
                actual, wanted = results[index], output.array
                self.assertEqual(actual.shape, wanted.shape, f"{note}: wrong shape")
                # An oracle may work in doubles, provided that the op keeps the dtype of an input.
                if not (
                    in_double(actual).dtype == wanted.dtype and any(x.dtype == actual.dtype for x in arrays)
                ):
                    self.assertEqual(actual.dtype, wanted.dtype, f"{note}: wrong dtype")
                if is_inexact(actual):
                    relative, absolute = (
                        _tolerance(given, _OUTPUT_TOLERANCE, actual) for given in (rtol, atol)
                    )
                    np.testing.assert_allclose(
                        in_double(actual), in_double(wanted), relative, absolute, equal_nan, note
                    )
                else:
                    np.testing.assert_array_equal(actual, wanted, note)

    def check_grad(
        self,
        inputs_to_check: str | Sequence[str],
        output_names: str | Sequence[str],
        no_grad_set: Collection[str] | None = None,
        numeric_grad_delta: float | None = None,
        in_place: bool = False,
        max_relative_error: float | None = None,
        user_defined_grads: Sequence[Array] | None = None,
        user_defined_grad_outputs: Array | Sequence[Array] | None = None,
        check_dygraph: bool = True,
        **switches: bool,
    ) -> None:
        """Assert that the gradients agree with finite differences, or with `user_defined_grads`.

        The outputs are weighted by `user_defined_grad_outputs`, or else at random; for `user_defined_grads`
        they are averaged instead. Inputs in `no_grad_set` stop gradients. `in_place` is a hint: each run
        gets its own copy of the inputs.
        """
        function, arrays, inputs = self._function(), self._arrays(), list(named_arrays(self.inputs))
        checked = _indices_of(inputs, inputs_to_check, "inputs")
        tracked = [
            n for n, x in enumerate(inputs) if is_inexact(x.array) and not x.is_among(no_grad_set or ())
        ]
        if refused := [inputs[index].name for index in checked if index not in tracked]:
            raise ValueError(f"{refused} can have no gradient: they are not floats, or are in `no_grad_set`")
        cotangents = self._cotangents(output_names, user_defined_grad_outputs, user_defined_grads is not None)
        if user_defined_grads is None:
            step = numeric_grad_delta or _step_for(function, arrays, cotangents)
            user_defined_grads = [numeric_gradient(function, arrays, cotangents, n, step) for n in checked]
        for run in _executions(check_dygraph, switches):
            found = dict(zip(tracked, run(pullback(function, cotangents, tracked), arrays)))
            for index, expected in zip(checked, user_defined_grads, strict=True):
                actual, note = found[index], f"gradient of {inputs[index].name}, {run.__name__}"
                self.assertEqual(
                    (actual.shape, actual.dtype), (arrays[index].shape, arrays[index].dtype), note
                )
                wanted = in_double(from_paddle(expected)).reshape(actual.shape)
                weight = max(np.abs(in_double(v)).max(initial=0) for v in cotangents if v is not None)
                size = np.abs(wanted[np.isfinite(wanted)]).max(initial=_NEGLIGIBLE_GRADIENT * weight)
                error = size * _tolerance(max_relative_error, _GRADIENT_TOLERANCE, actual)
                np.testing.assert_allclose(in_double(actual), wanted, 0, error, False, note)

    def check_output_with_place(self, place: PlaceLike, *args: Any, **kwargs: Any) -> None:
        """`check_output` on one device."""
        as_place(place)
        self.check_output(*args, **kwargs)

    def check_grad_with_place(self, place: PlaceLike, *args: Any, **kwargs: Any) -> None:
        """`check_grad` on one device."""
        as_place(place)
        self.check_grad(*args, **kwargs)

    def _function(self) -> Function:
        # Read without binding, so that a function in the class body does not become a method.
        api = inspect.getattr_static(self, "python_api", None) or getattr(paddle._C_ops, self.op_type)
        return bind(api, self.inputs, self.attrs)

    def _arrays(self) -> list[Array]:
        return [entry.array for entry in named_arrays(self.inputs)]

    def _cotangents(self, names: str | Sequence[str], given: Any, averages: bool) -> Cotangents:
        results = eager(self._function(), self._arrays())
        indices = _indices_of(list(named_arrays(self.outputs)), names, "outputs")
        self.assertLess(max(indices), len(results), "there are too few results")
        if given is not None:
            weights = list(map(from_paddle, given if isinstance(given, list | tuple) else [given]))
        elif averages:
            weights = [np.ones(results[n].shape) / max(results[n].size * len(indices), 1) for n in indices]
        else:
            weights = [noise_like(results[n], n) for n in indices]
        by_index = {n: v.reshape(results[n].shape) for n, v in zip(indices, weights, strict=True)}
        return [by_index.get(index) for index in range(len(results))]


def _executions(check_dygraph: bool, switches: Mapping[str, bool]) -> list[Execution]:
    if unknown := switches.keys() - _PADDLES_SWITCHES:
        raise TypeError(f"there is no option {min(unknown)!r}")
    return [eager, static, compiled] if check_dygraph else [static, compiled]


def _indices_of(among: list[NamedArray], names: str | Sequence[str], kind: str) -> list[int]:
    """The positions of the entries with these names, or in these slots."""
    names = [names] if isinstance(names, str) else names
    groups = [[index for index, entry in enumerate(among) if entry.is_among([name])] for name in names]
    if not (groups and all(groups)):
        raise ValueError(f"needs names of {kind}, which are {[x.name for x in among]}, but got {list(names)}")
    return [index for group in groups for index in group]


def _step_for(function: Function, arrays: list[Array], cotangents: Cotangents) -> float:
    results = eager(function, [in_double(array) for array in arrays])
    is_precise = all(y.dtype == in_double(y).dtype for y, v in zip(results, cotangents) if v is not None)
    return STEP if is_precise else _COARSE_STEP


def _tolerance(given: float | None, defaults: Mapping[DType, float], array: Array) -> float:
    return defaults[from_numpy(array.dtype).real] if given is None else given
