"""Kullback-Leibler divergences. Each formula stands beside its distribution."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from paddle.distribution._kl_registry import FORMULAS, NoFormula, formula_for
from paddle.distribution.distribution import Distribution
from paddle.distribution.exponential_family import ExponentialFamily
from paddlewheel.ir.dims import differ
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

Formula = TypeVar("Formula", bound=Callable[..., Tensor])


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """KL(p || q) for each member of the batch, by the formula of the nearest base classes, `p`'s first."""
    return formula_for(p, q)(p, q)


def register_kl(cls_p: type[Distribution], cls_q: type[Distribution]) -> Callable[[Formula], Formula]:
    """Decorate a function of `(p, q)` for `kl_divergence` to use on these classes and their subclasses."""
    for cls in (cls_p, cls_q):
        if not (isinstance(cls, type) and issubclass(cls, Distribution)):
            raise InvalidType(f"needs subclasses of Distribution, but got {cls!r}", "register_kl")

    def register(formula: Formula) -> Formula:
        FORMULAS[cls_p, cls_q] = formula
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
