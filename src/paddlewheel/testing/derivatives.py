"""Gradients, and the finite differences that they must agree with.

Both differentiate the real number `Re <cotangents, function(*inputs)>`. A cotangent of None leaves its result
out.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.ops.creation.constants import or_zeros
from paddlewheel.tensor.backward import backpropagate
from paddlewheel.tensor.row_sparse import as_dense
from paddlewheel.tensor.tensor import Tensor, from_array
from paddlewheel.testing.arrays import in_double, is_inexact, noise_like
from paddlewheel.testing.executions import EXECUTIONS, Function, eager

Cotangents: TypeAlias = Sequence[Array | None]

STEP = 1e-6


def pullback(
    function: Function, cotangents: Cotangents, argnums: Sequence[int], create_graph: bool = False
) -> Function:
    """The function that gives the gradients for the inputs whose indices are `argnums`."""

    def gradients(*inputs: Tensor) -> list[Tensor]:
        sources = [inputs[argnum] for argnum in argnums]
        for source in sources:
            source.stop_gradient = False
        seeded = [(y, v) for y, v in zip(function(*inputs), cotangents) if v is not None]
        roots, seeds = [y for y, _ in seeded], [from_array(v.astype(y.dtype.numpy)) for y, v in seeded]
        found = backpropagate(roots, seeds, sources, create_graph=create_graph)
        found = [None if gradient is None else as_dense(gradient) for gradient in found]
        return list(map(or_zeros, found, sources))

    return gradients


def random_cotangents(function: Function, arrays: Sequence[Array]) -> Cotangents:
    """A random cotangent for each result that carries a gradient, and None for the others."""
    tracked: list[bool] = []

    def probe(*inputs: Tensor) -> Sequence[Tensor]:
        for x in inputs:
            x.stop_gradient = not x.dtype.is_inexact
        results = function(*inputs)
        tracked.extend(y.dtype.is_inexact and not y.stop_gradient for y in results)
        return results

    return [noise_like(y, seed) if tracked[seed] else None for seed, y in enumerate(eager(probe, arrays))]


def slope(
    function: Function, arrays: Sequence[Array], cotangents: Cotangents, argnum: int, shift: Array
) -> float:
    """Half the change from `arrays[argnum] - shift` to `arrays[argnum] + shift`: a central difference."""
    ahead, behind = (
        eager(function, [*arrays[:argnum], np.asarray(arrays[argnum] + signed), *arrays[argnum + 1 :]])
        for signed in (shift, -shift)
    )
    changes = ((v, a, b) for v, a, b in zip(cotangents, ahead, behind) if v is not None)
    return sum(np.vdot(in_double(v), in_double(a) - in_double(b)).real for v, a, b in changes) / 2


def numeric_gradient(
    function: Function, arrays: Sequence[Array], cotangents: Cotangents, argnum: int, step: float
) -> Array:
    """The gradient for input `argnum`, by a central difference for each element, in double precision."""
    arrays = [in_double(array) for array in arrays]
    gradient = np.zeros_like(arrays[argnum])
    for position in np.ndindex(gradient.shape):
        for unit in (1, 1j) if np.iscomplexobj(gradient) else (1,):
            shift = np.zeros_like(gradient)
            shift[position] = unit * step
            gradient[position] += unit * slope(function, arrays, cotangents, argnum, shift) / step
    return gradient


def check_derivatives(
    function: Function, arrays: Sequence[Array], order: int = 2, unknown_dims: bool = False
) -> None:
    """Assert that the derivatives up to `order` are right, and the same in every execution.

    `function` takes a tensor for each array and returns a list of tensors; floats are taken as doubles.
    Each gradient is compared with a finite difference along one random direction, so inputs may be large.
    """
    arrays = [in_double(array) for array in arrays]
    argnums = [argnum for argnum, array in enumerate(arrays) if is_inexact(array)]
    for degree in range(1, order + 1):
        cotangents = random_cotangents(function, arrays)
        if all(v is None for v in cotangents):
            if degree == 1 and argnums and any(map(is_inexact, eager(function, arrays))):
                raise AssertionError("no result carries a gradient")
            return
        gradients = pullback(function, cotangents, argnums)
        found = {run: run(gradients, arrays, unknown_dims) for run in EXECUTIONS}
        for index, argnum in enumerate(argnums):
            subject = f"derivative {degree} by input {argnum}"
            gradient, direction = found[eager][index], noise_like(arrays[argnum], len(cotangents))
            expected = slope(function, arrays, cotangents, argnum, STEP * direction) / STEP
            np.testing.assert_allclose(
                np.vdot(gradient, direction).real, expected, 1e-5, 1e-6, False, subject
            )
            for run, results in found.items():
                note, wanted = f"{subject}, {run.__name__}", gradient.astype(arrays[argnum].dtype)
                np.testing.assert_allclose(results[index], wanted, 1e-8, 1e-9, err_msg=note, strict=True)
        function = pullback(function, cotangents, argnums, create_graph=True)
