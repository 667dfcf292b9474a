"""The table of Kullback-Leibler divergences. Each formula stands beside its distribution."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TypeVar

from paddle.distribution.distribution import Distribution
from paddle.distribution.exponential_family import ExponentialFamily
from paddlewheel.ir.dims import differ
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.tensor import Tensor

Formula = TypeVar("Formula", bound=Callable[..., Tensor])

_FORMULAS: dict[tuple[type, type], Callable[..., Tensor]] = {}


class NoFormula(Unimplemented, TypeError):
    """Paddle's function reports this as NotImplementedError, and its methods as TypeError."""

    category = "Unimplemented"

    def __init__(self, p: object, q: object) -> None:
        super().__init__(
            f"there is no formula for this {type(p).__name__} and {type(q).__name__}; see `register_kl`",
            "kl_divergence",
        )


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """KL(p || q) for each member of the batch, by the formula of the nearest base classes, `p`'s first."""
    for pair in itertools.product(type(p).__mro__, type(q).__mro__):
        if pair in _FORMULAS:
            return _FORMULAS[pair](p, q)
    raise NoFormula(p, q)


def register_kl(cls_p: type[Distribution], cls_q: type[Distribution]) -> Callable[[Formula], Formula]:
    """Decorate a function of `(p, q)` for `kl_divergence` to use on these classes and their subclasses."""
    for cls in (cls_p, cls_q):
        if not (isinstance(cls, type) and issubclass(cls, Distribution)):
            raise InvalidType(f"needs subclasses of Distribution, but got {cls!r}", "register_kl")

    def register(formula: Formula) -> Formula:
        _FORMULAS[cls_p, cls_q] = formula
        return formula

    return register


def require_same_events(p: Distribution, q: Distribution) -> None:
    if len(p.event_shape) != len(q.event_shape) or any(map(differ, p._event_shape, q._event_shape)):
        raise InvalidArgument(f"event shapes {p.event_shape} and {q.event_shape} differ", "kl_divergence")


@register_kl(ExponentialFamily, ExponentialFamily)
def _kl_expfamily_expfamily(p: ExponentialFamily, q: ExponentialFamily) -> Tensor:
    """The Bregman divergence of the log-normaliser."""
    if type(p) is not type(q):
        raise NoFormula(p, q)
    return q._log_normalizer(*q._natural_parameters) - p._tangent_at(q._natural_parameters)
