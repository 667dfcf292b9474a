"""Shapes and element counts as users see them."""

from __future__ import annotations

import math
from typing import Any

from paddlewheel.ir.dims import Extent
from paddlewheel.ir.symbolic import SymInt
from paddlewheel.tensor.context import context


def user_size(extent: Extent) -> Any:
    """A size as users see it. An unknown one is -1 in a Program, and a recorded number under `to_static`."""
    if isinstance(extent, int):
        return extent
    if context.rewriter is None:
        return -1
    from paddlewheel.capture.numbers import from_extent  # `import paddle` does not load `to_static`

    return from_extent(extent)


class Size(list[Any]):
    """A shape: a list of sizes, which also equals the tuple of them."""

    __slots__ = ()

    def numel(self) -> int:
        """The product of the sizes."""
        return math.prod(self)

    def __repr__(self) -> str:
        return f"paddle.Size({list(self)})"

    def __eq__(self, other: object) -> bool:
        return list.__eq__(self, list(other) if isinstance(other, tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __getitem__(self, index: Any) -> Any:
        item = list.__getitem__(self, index)
        return Size(item) if type(index) is slice else item

    def __add__(self, other: Any) -> Size:
        return Size([*self, *other]) if isinstance(other, list | tuple) else NotImplemented

    def __radd__(self, other: Any) -> Size:
        return Size([*other, *self]) if isinstance(other, list | tuple) else NotImplemented

    def __mul__(self, count: Any) -> Size:
        return Size(list(self) * count)

    __rmul__ = __mul__


class ElementCount(int):
    """`x.size` is a number in Paddle, and a method in PyTorch. As in Paddle, it can be used as either."""

    shape: Size

    def __call__(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (int(self),)


class _SymbolicElementCount(SymInt):
    __class__ = property(lambda _: ElementCount)
    __call__ = ElementCount.__call__


def element_count(count: int, shape: Size) -> Any:
    """`x.size`, given its value."""
    size: Any = _SymbolicElementCount(count.expression) if isinstance(count, SymInt) else ElementCount(count)
    size.shape = shape
    return size
