"""The gamma function and its relatives, Bessel functions, and the inverse of the error function."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from paddlewheel.ir.dims import broadcast
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_inexact, as_type, integers_as_float32
from paddlewheel.ops.costs import per_element
from paddlewheel.ops.creation.constants import iota
from paddlewheel.ops.elementwise import Elementwise, elementwise, where
from paddlewheel.ops.math import special_forms
from paddlewheel.ops.math.arithmetic import clip, sign
from paddlewheel.ops.math.reduction import reduce_over, reduce_sum
from paddlewheel.ops.math.special_forms import bessel
from paddlewheel.ops.math.transcendental import exp, from_scipy, log
from paddlewheel.ops.rules import FLOAT, require_kind
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.support.errors import FailedAssertion, InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor

_LARGEST_FACTORIAL = 170  # 171! overflows float64


def _scipy_function(
    name: str, form: special_forms.Form, derivative: Callable[[Tensor, Tensor], Tensor]
) -> Elementwise:
    """A function of one float that SciPy has under the same name."""
    op = elementwise(
        name, 1, from_scipy(name), form, input_kinds=FLOAT, promotes_to_float=True, derivatives=derivative
    )
    op.cost = per_element(32)
    return op


def _first_order_ratio(bessel: Tensor, x: Tensor) -> Tensor:
    """`i1(x) / x` or `i1e(x) / x`, with the limit at 0."""
    return where(x == 0, 0.5, bessel / where(x == 0, 1, x))


erfinv = _scipy_function(
    "erfinv", special_forms.erfinv, lambda out, x: math.sqrt(math.pi) / 2 * exp(out * out)
)
i0 = _scipy_function("i0", bessel(0, False), lambda out, x: i1(x))
i0e = _scipy_function("i0e", bessel(0, True), lambda out, x: i1e(x) - where(x < 0, -out, out))
i1 = _scipy_function("i1", bessel(1, False), lambda out, x: i0(x) - _first_order_ratio(out, x))
i1e = _scipy_function(
    "i1e", bessel(1, True), lambda out, x: i0e(x) - _first_order_ratio(out, x) - sign(x) * out
)
gammaln = _scipy_function("gammaln", special_forms.gammaln, lambda out, x: digamma(x))
digamma = _scipy_function("digamma", special_forms.digamma, lambda out, x: polygamma(x, 1))
hurwitz_zeta = elementwise(
    "hurwitz_zeta",
    2,
    from_scipy("zeta"),
    None,
    internal=True,
    input_kinds=FLOAT,
    gradient=lambda g, out, order, x: (None, -g * order * hurwitz_zeta(order + 1, x)),
)


@composite()
def lgamma(x: Tensor) -> Tensor:
    return gammaln(x)


@composite()
def polygamma(x: Tensor, n: int) -> Tensor:
    """The `n`-th derivative of `digamma`: `(-1)**(n + 1) * n! * zeta(n + 1, x)`."""
    if not 0 <= n <= _LARGEST_FACTORIAL:
        raise InvalidArgument(f"`n` is {n}, but must be from 0 to {_LARGEST_FACTORIAL}")
    if not n:
        return digamma(x)
    x = as_inexact(x)
    require_kind(x, FLOAT)
    # The two factors leave the range of float32 long before their product does.
    series = hurwitz_zeta(n + 1, as_type(x, DType.FLOAT64))
    return as_type(series * float((-1) ** (n + 1) * math.factorial(n)), x.dtype)


@composite(internal=True, inline=True, widens=True)
def multigammaln(x: Tensor, p: int) -> Tensor:
    """`sum(gammaln(x - j / 2) for j in range(p)) + p * (p - 1) / 4 * log(pi)`."""
    if p < 1:
        raise FailedAssertion(f"`p` is {p}, but must be at least 1")
    x = as_inexact(x)
    terms = gammaln(unsqueeze(x, (-1,)) - as_type(iota(p), x.dtype) / 2)
    return reduce_over(reduce_sum, terms, (-1,), keepdim=False) + p * (p - 1) / 4 * math.log(math.pi)


def _incomplete_gamma(name: str, direction: int, internal: bool = False) -> Elementwise:
    """A regularised incomplete gamma function.

    It is the mass of a gamma distribution above a bound if `direction` is 1, and below it if that is -1.
    """

    def kernel(shape: Array, bound: Array) -> Array:
        if (shape < 0).any() or (bound < 0).any():
            raise InvalidArgument("`x` and `y` must be greater than or equal to 0")
        return from_scipy(name)(shape, bound)

    def derivatives(out: Tensor, shape: Tensor, bound: Tensor) -> tuple[Tensor, Tensor]:
        by_shape = gamma_tail_moment(shape, bound, 1) - digamma(shape) * gammaincc(shape, bound)
        return direction * where(bound == 0, 0, by_shape), -direction * gamma_density(shape, bound)

    return elementwise(
        name,
        2,
        kernel,
        None,
        internal=internal,
        input_kinds=FLOAT,
        promotes_to_float=True,
        derivatives=derivatives,
    )


gammainc = _incomplete_gamma("gammainc", -1, internal=True)
gammaincc = _incomplete_gamma("gammaincc", 1)


def gamma_density(shape: Tensor, at: Tensor) -> Tensor:
    """`at**(shape - 1) * exp(-at) / gamma(shape)`."""
    power = (shape - 1) * log(where((at == 0) & (shape == 1), 1, at))
    return exp(power - at - gammaln(shape))


@primitive(internal=True, widens=True)
def gamma_tail_moment(shape: Tensor, bound: Tensor, power: int) -> TensorType:
    """The integral of `log(t) ** power` under a gamma density, from `bound` on.

    The incomplete gamma functions' derivatives by the shape have no closed form, but consist of these.
    """
    return TensorType(broadcast(shape.dims, bound.dims), shape.dtype)


@gamma_tail_moment.kernel
def _(shape: Array, bound: Array, power: int) -> Array:
    """The tanh-sinh rule, over the probability rather than over `t`, so that it cannot miss a narrow peak."""
    wide, step = shape.astype(np.float64), 1 / 8
    tail = from_scipy("gammaincc")(wide, bound)
    lowest = np.maximum(bound, np.finfo(bound.dtype).tiny)
    total = np.zeros_like(tail)
    for node in np.arange(-3, 3 + step, step):
        share = 1 / (1 + math.exp(-math.pi * math.sinh(node)))
        t = np.clip(from_scipy("gammainccinv")(wide, tail * share), lowest, np.finfo(np.float64).max)
        total += np.log(t) ** power * (step * math.pi * math.cosh(node) * share * (1 - share))
    return (total * tail).astype(shape.dtype)


@gamma_tail_moment.gradient
def _(g: Tensor, out: Tensor, shape: Tensor, bound: Tensor, power: int) -> tuple[Tensor, Tensor]:
    by_shape = gamma_tail_moment(shape, bound, power + 1) - digamma(shape) * out
    return g * by_shape, -g * log(bound) ** power * gamma_density(shape, bound)


@composite(internal=True, inline=True)
def saturated_erfinv(x: Tensor) -> Tensor:
    """`erfinv` as Paddle's function has it: infinite from ±1 outward."""
    return erfinv(clip(integers_as_float32(x), -1, 1))
