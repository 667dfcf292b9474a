"""Polynomials that stand in for smooth functions in scalar forms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from paddlewheel.ir.graph import Array


@cache
def interpolant(function: Callable[[Array], Array], low: float, high: float, degree: int) -> list[float]:
    """The coefficients, from the lowest power, that match `function` at an interval's Chebyshev points."""
    from numpy.polynomial import Chebyshev, Polynomial

    series = Chebyshev.interpolate(function, degree, (low, high))
    return list(map(float, series.convert(kind=Polynomial).coef))


def estrin(x: Any, coefficients: Sequence[float], multiply_add: Callable[..., Any]) -> Any:
    """A polynomial by Estrin's scheme, whose chain of dependent steps is shorter than Horner's."""
    terms = [x.builder.constant(coefficient, x.dtype, x.lanes) for coefficient in coefficients]
    while len(terms) > 1:
        paired = [multiply_add(high, x, low) for low, high in zip(terms[::2], terms[1::2])]
        terms, x = paired + terms[2 * len(paired) :], x * x
    return terms[0]
