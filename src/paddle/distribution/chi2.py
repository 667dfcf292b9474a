"""The chi-square distribution."""

from __future__ import annotations

from paddle.distribution._parameters import Values, as_floats, require_positive
from paddle.distribution.gamma import Gamma


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal draws."""

    def __init__(self, df: Values) -> None:
        (self.df,) = as_floats(df=df)
        require_positive(df=self.df)
        super().__init__(self.df / 2, 0.5)
