"""The gamma function and its relatives, Bessel functions, and the inverse of the error function."""

from __future__ import annotations

from functools import partial

from paddle._arguments import as_axis, require_tensor
from paddle._keywords import also_named
from paddle.tensor._elementwise import binary, unary, without_gradient
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.ops.elementwise import as_tensors, where
from paddlewheel.ops.math import special
from paddlewheel.tensor.tensor import Operand, Tensor

__all__ = [
    "digamma",
    "digamma_",
    "erfinv",
    "erfinv_",
    "gammainc",
    "gammainc_",
    "gammaincc",
    "gammaincc_",
    "gammaln",
    "gammaln_",
    "i0",
    "i0_",
    "i0e",
    "i1",
    "i1e",
    "lgamma",
    "lgamma_",
    "multigammaln",
    "multigammaln_",
    "polygamma",
    "polygamma_",
]

_unary = partial(unary, module=__name__)

digamma = _unary(special.digamma, "The derivative of `lgamma`.")
gammaln = _unary(special.gammaln, "The same as `lgamma`.")
i0 = _unary(special.i0, "The modified Bessel function of the first kind, of order 0.")
i0e = _unary(special.i0e, "`exp(-abs(x)) * i0(x)`, without overflow.")
i1 = _unary(special.i1, "The modified Bessel function of the first kind, of order 1.")
i1e = _unary(special.i1e, "`exp(-abs(x)) * i1(x)`, without overflow.")
lgamma = _unary(special.lgamma, "The logarithm of the gamma function's absolute value.")


@also_named(input="x")
def erfinv(x: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inverse of the error function. It is infinite from ±1 outward."""
    require_tensor("erfinv", x)
    return into(out, special.saturated_erfinv(x))


def _shape_and_bound(x: Tensor, y: Operand) -> tuple[Tensor, Operand]:
    """As in Paddle, the shape takes no gradient, and nothing lies below a bound if it is 0."""
    shape, bound = as_tensors(without_gradient(x), y)
    return where(shape == 0, 1, shape), where((shape == 0) & (bound > 0), 0, bound)


_binary = partial(binary, module=__name__, prepare=_shape_and_bound)
gammainc = _binary(special.gammainc, "The regularised lower incomplete gamma function of shape `x`, at `y`.")
gammaincc = _binary(special.gammaincc, "`1 - gammainc(x, y)`, accurate where that is small.")


def polygamma(x: Tensor, n: int, name: str | None = None) -> Tensor:
    """The `n`-th derivative of `digamma`."""
    return special.polygamma(x, as_axis(n))


def multigammaln(x: Tensor, p: int, name: str | None = None) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""
    return special.multigammaln(x, as_axis(p))


digamma_ = in_place_form(digamma)
erfinv_ = in_place_form(erfinv)
gammainc_ = in_place_form(gammainc)
gammaincc_ = in_place_form(gammaincc)
gammaln_ = in_place_form(gammaln)
i0_ = in_place_form(i0)
lgamma_ = in_place_form(lgamma)
multigammaln_ = in_place_form(multigammaln)
polygamma_ = in_place_form(polygamma)
