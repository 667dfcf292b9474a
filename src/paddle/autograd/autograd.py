"""Jacobian and Hessian matrices, whose rows are computed when they are first read."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle._arguments import require_tensors
from paddle.autograd.backward_mode import grad
from paddle.tensor import concat, stack, zeros
from paddlewheel.ir.dims import differ, product
from paddlewheel.ops.creation.constants import or_zeros
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument, OutOfRange
from paddlewheel.tensor.context import context
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Hessian", "Jacobian", "hessian", "jacobian"]


def gradients(
    ys: Sequence[Tensor], xs: Sequence[Tensor], seeds: Sequence[Tensor | None] | None = None
) -> list[Tensor]:
    """As `paddle.grad`, differentiable again, and with zeros for an input that `ys` do not depend on."""
    found = grad(ys, xs, seeds, create_graph=True, allow_unused=True)
    return list(map(or_zeros, found, xs))


def joined(tensors: Sequence[Tensor], is_batched: bool) -> Tensor:
    """All the elements in one vector, or in one for each entry of the batch."""
    kept = int(is_batched)
    return concat([reshape_to(x, (*x.dims[:kept], product(x.dims[kept:]))) for x in tensors], -1)


class LazyMatrix:
    """The derivatives of the elements of `ys` by those of `xs`, one backward pass to a row.

    Index it as a tensor; any other use computes all of it. The entries of a batch must be independent.
    """

    def __init__(self, ys: Sequence[Tensor], xs: Sequence[Tensor], is_batched: bool) -> None:
        if is_batched and any(not x.ndim or differ(x.dims[0], xs[0].dims[0]) for x in (*xs, *ys)):
            shapes = [list(x.dims) for x in (*xs, *ys)]
            raise InvalidArgument(f"needs one batch size in front, but got shapes {shapes}", "Jacobian")
        with context.using(grad_enabled=True):
            self._y = joined(ys, is_batched)
        self._xs, self._is_batched, self._rows = xs, is_batched, dict[int, Tensor]()
        self._width = sum(product(x.dims[int(is_batched) :]) for x in xs)
        self.shape: Any = (*self._y.shape, self._width if isinstance(self._width, int) else -1)

    def _row(self, position: int) -> Tensor:
        if position not in self._rows:
            with context.using(grad_enabled=True):
                self._rows[position] = joined(gradients([self._y[..., position]], self._xs), self._is_batched)
        return self._rows[position]

    @on_operands_device
    def _select(self, index: Any) -> Tensor:
        """Index the whole matrix, with as few of its rows as that needs."""
        axis, count = int(self._is_batched), operator.index(self._y.dims[-1])
        parts = list(index) if isinstance(index, tuple) else [index]
        chosen = range(count)
        if len(parts) > axis and all(isinstance(part, slice) or _is_integer(part) for part in parts):
            part = parts[axis]
            if _is_integer(part) and not -count <= part < count:
                raise OutOfRange(f"there is no row {part} among {count}", "Jacobian")
            chosen = chosen[part] if isinstance(part, slice) else range(part % count, part % count + 1)
            parts[axis] = slice(None) if isinstance(part, slice) else 0
        if not chosen:
            return zeros([*self._y.dims[:-1], 0, self._width], self._xs[0].dtype)[tuple(parts)]
        return stack(list(map(self._row, chosen)), axis)[tuple(parts)]

    def __getitem__(self, index: Any) -> Tensor:
        return self._select(index)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self[...], name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self[...], dtype)


def _is_integer(part: object) -> bool:
    return isinstance(part, int | np.integer) and not isinstance(part, bool)


def _on_full_matrix(name: str) -> Callable[..., Any]:
    """The tensor's operator `name` as one of LazyMatrix, which computes all rows first."""

    def call(*operands: Any) -> Any:
        first, *others = (x[...] if isinstance(x, LazyMatrix) else x for x in operands)
        return getattr(first, name)(*others)

    return call


for _stem in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"):
    for _name in (f"__{_stem}__", f"__r{_stem}__"):
        setattr(LazyMatrix, _name, _on_full_matrix(_name))
for _name in ("__neg__", "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
    setattr(LazyMatrix, _name, _on_full_matrix(_name))


class Jacobian(LazyMatrix):
    """The derivatives of a vector by a vector, or of a batch of them. A scalar on either side has no axis."""

    def __init__(self, ys: Tensor, xs: Tensor, is_batched: bool = False) -> None:
        require_tensors("jacobian", ys=ys, xs=xs)
        kept = int(is_batched)
        for name, x in (("xs", xs), ("ys", ys)):
            if x.ndim - kept not in (0, 1):
                raise InvalidArgument(
                    f"`{name}` must have {kept} or {kept + 1} axes, but has shape {list(x.dims)}", "jacobian"
                )
        super().__init__([ys], [xs], is_batched)
        self.shape = [*ys.shape, *xs.shape[kept:]]
        # As in Paddle, a batch of scalars by a batch of vectors is indexed as [batch, 1, size].
        has_rows, has_columns = ys.ndim > kept or (is_batched and xs.ndim > kept), xs.ndim > kept
        self._kept = (..., *(slice(None) if has_axis else 0 for has_axis in (has_rows, has_columns)))
        self._is_matrix = has_rows and has_columns

    def __getitem__(self, index: Any) -> Tensor:
        return self._select(index) if self._is_matrix else self._select(self._kept)[index]


class Hessian(Jacobian):
    """The Jacobian of a gradient."""


def jacobian(
    ys: Tensor | Sequence[Tensor], xs: Tensor | Sequence[Tensor], batch_axis: int | None = None
) -> Any:
    """The Jacobian of `ys` by `xs`. Sequences give tuples, with those over `ys` outermost."""
    return _matrices(Jacobian, ys, xs, _is_batched(batch_axis, "jacobian"))


def hessian(ys: Tensor, xs: Tensor | Sequence[Tensor], batch_axis: int | None = None) -> Any:
    """The second derivatives of a scalar, or of a batch of them. Several `xs` give tuples of tuples."""
    is_batched = _is_batched(batch_axis, "hessian")
    if not isinstance(ys, Tensor) or differ(product(ys.dims[int(is_batched) :]), 1):
        found = f"shape {list(ys.dims)}" if isinstance(ys, Tensor) else type(ys).__name__
        raise InvalidArgument(
            f"`ys` must be one scalar, or one for each of a batch, but got {found}", "hessian"
        )
    first_derivatives = gradients([ys], [xs] if isinstance(xs, Tensor) else xs)
    return _matrices(
        Hessian, first_derivatives[0] if isinstance(xs, Tensor) else first_derivatives, xs, is_batched
    )


def _matrices(kind: type[Jacobian], ys: Any, xs: Any, is_batched: bool) -> Any:
    if isinstance(ys, list | tuple):
        return tuple(_matrices(kind, y, xs, is_batched) for y in ys)
    return (
        tuple(kind(ys, x, is_batched) for x in xs)
        if isinstance(xs, list | tuple)
        else kind(ys, xs, is_batched)
    )


def _is_batched(batch_axis: int | None, caller: str) -> bool:
    if batch_axis not in (None, 0):
        raise InvalidArgument(f"`batch_axis` is {batch_axis}, but must be None or 0", caller)
    return batch_axis is not None
