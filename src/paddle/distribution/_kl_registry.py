"""The Kullback-Leibler formulas that `register_kl` has collected, by pair of classes."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor

FORMULAS: dict[tuple[type, type], Callable[..., Tensor]] = {}


class NoFormula(Unimplemented, TypeError):
    """Paddle's function reports this as NotImplementedError, and its methods as TypeError."""

    category = "Unimplemented"

    def __init__(self, p: object, q: object) -> None:
        super().__init__(
            f"there is no formula for this {type(p).__name__} and {type(q).__name__}; see `register_kl`",
            "kl_divergence",
        )


def formula_for(p: object, q: object) -> Callable[..., Tensor]:
    """The formula of the nearest base classes of `p` and `q`. Those of `p` count first."""
    for pair in itertools.product(type(p).__mro__, type(q).__mro__):
        if pair in FORMULAS:
            return FORMULAS[pair]
    raise NoFormula(p, q)
