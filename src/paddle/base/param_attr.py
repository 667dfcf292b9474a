"""How a parameter is to be made and trained."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from paddle.regularizer import WeightDecayRegularizer
from paddlewheel.support.errors import InvalidType

if TYPE_CHECKING:
    from paddle.nn.initializer import Initializer

__all__ = ["ParamAttr"]

ParamAttrLike: TypeAlias = "ParamAttr | Initializer | WeightDecayRegularizer | str | bool | None"


@dataclass(eq=False)
class ParamAttr:
    """The name and first value of a parameter, and how optimizers treat it.

    `learning_rate` multiplies the optimizer's, and `regularizer` replaces its weight decay.
    """

    name: str | None = None
    initializer: Initializer | None = None
    learning_rate: float = 1.0
    regularizer: WeightDecayRegularizer | None = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True

    def __post_init__(self) -> None:
        for name, is_valid, needed in (
            ("name", isinstance(self.name, str | None) and self.name != "", "a string that is not empty"),
            ("initializer", self.initializer is None or callable(self.initializer), "an Initializer"),
            ("learning_rate", isinstance(self.learning_rate, int | float), "a number"),
            ("regularizer", isinstance(self.regularizer, WeightDecayRegularizer | None), "a weight decay"),
        ):
            if not is_valid:
                raise InvalidType(f"`{name}` must be {needed}, but got {getattr(self, name)!r}", "ParamAttr")

    @staticmethod
    def _to_attr(arg: ParamAttrLike) -> ParamAttr | bool:
        """What layers accept in place of a ParamAttr, as one. False, for no parameter, stays False."""
        if isinstance(arg, ParamAttr) or arg is False:
            return arg
        if arg is None or arg is True:
            return ParamAttr()
        if isinstance(arg, str):
            return ParamAttr(name=arg)
        if isinstance(arg, WeightDecayRegularizer):
            return ParamAttr(regularizer=arg)
        if callable(arg):
            return ParamAttr(initializer=arg)
        raise InvalidType(
            f"needs a ParamAttr, a name, an Initializer or a bool, but got {arg!r}", "ParamAttr"
        )
