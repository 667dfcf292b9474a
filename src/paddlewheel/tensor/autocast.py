"""Mixed precision: a policy that decides, by an op's name, the dtype of its float operands.

The recorder applies it to the ops that a Program would hold. The casts are ops like any other, so they are
differentiated and fused, and those of unchanged parameters are hoisted. It is off inside those ops, and
wherever the engine calls ops of its own accord.
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar

from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, find, substitute
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.tensor import Tensor

if TYPE_CHECKING:
    from paddlewheel.ir.op import Op

P = ParamSpec("P")
R = TypeVar("R")


class Unlisted(enum.IntEnum):
    """What an op that is on no list computes in."""

    NARROW = enum.auto()
    WIDEST_OPERAND = enum.auto()
    WIDE = enum.auto()


class CastPolicy(NamedTuple):
    """Which ops compute in `dtype`, and which in float32. Operands of other dtypes are never cast."""

    dtype: DType
    """float16 or bfloat16."""
    narrow_ops: frozenset[str]
    wide_ops: frozenset[str]
    unlisted: Unlisted
    exempt_ops: frozenset[str]
    """Ops that are never cast, because they keep state or say themselves what dtype they give."""
    norm_ops: frozenset[str]
    """Ops whose first operand alone is cast: the others are statistics and weights that stay float32."""
    level: str = "O1"
    """The level of `auto_cast` that the lists started from. Stored pickles may lack it."""

    def looks_inside(self, op: Op[..., Any]) -> bool:
        """Whether it applies to the ops that `op` consists of, instead of to `op`."""
        is_listed = op.name in self.narrow_ops or op.name in self.wide_ops or op.name in self.exempt_ops
        return op.inline and not op.widens and not is_listed

    def apply(self, op: Op[..., Any], args: tuple[Any, ...]) -> tuple[Any, ...]:
        """The arguments, as `op` is to get them."""
        if op.aliases or op.name in self.exempt_ops or any(True for _ in find(Block, args)):
            return args
        count = 1 if op.name in self.norm_ops else len(args)
        source = {self.dtype: DType.FLOAT32, DType.FLOAT32: self.dtype}
        target = self.target(op.name, find(Tensor, args[:count]))
        if target is None:
            return args
        cast = substitute(
            Tensor, lambda x: core_ops.cast(x, target) if x.dtype is source[target] else x, args[:count]
        )
        return (*cast, *args[count:])

    def target(self, name: str, operands: list[Tensor]) -> DType | None:
        """The dtype that the op of this name computes in, or None if its operands stay as they are."""
        if name in self.narrow_ops:
            return None if name == "matmul" and _are_outer_products(*operands) else self.dtype
        if name in self.wide_ops or self.unlisted is Unlisted.WIDE:
            return DType.FLOAT32
        # As in promotion, 0-D operands do not count. So arithmetic on a loss never narrows it.
        if not any(x.ndim and x.dtype is DType.FLOAT32 for x in operands):
            return None
        return self.dtype if self.unlisted is Unlisted.NARROW else DType.FLOAT32


def _are_outer_products(x: Tensor, y: Tensor) -> bool:
    """A batch of them in float32, which is how language models multiply positions into rotary angles.

    A narrow float cannot hold such an angle, and there is no sum for it to speed up.
    """
    is_wide_batch = all(operand.ndim > 2 and operand.dtype is DType.FLOAT32 for operand in (x, y))
    return is_wide_batch and x.dims[-1] == 1 and y.dims[-2] == 1


def with_bias(product: Tensor, bias: Tensor | None) -> Tensor:
    """`product + bias`. Under autocast the bias is narrowed, or promotion would undo the narrow product."""
    if bias is None:
        return product
    if context.autocast is not None and (product.dtype, bias.dtype) == (
        context.autocast.dtype,
        DType.FLOAT32,
    ):
        bias = core_ops.cast(bias, product.dtype)
    with context.using(autocast=None):
        return product + bias


def without_autocast(function: Callable[P, R]) -> Callable[P, R]:
    """Decorator for code whose results must keep their dtypes, such as an in-place write."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        if context.autocast is None:
            return function(*args, **kwargs)
        with context.using(autocast=None):
            return function(*args, **kwargs)

    return call
