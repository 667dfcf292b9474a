"""Gradient clipping, which an optimizer applies before weight decay when given it as `grad_clip`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from paddle.base.mode import is_building_program
from paddlewheel.ops.casting import assign
from paddlewheel.ops.math.arithmetic import clip, scale
from paddlewheel.ops.optim.clipping import clip_by_norm, norm_limiter, scale_in_place
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.row_sparse import (
    RowSparse,
    as_dense,
    as_sparse_as_known,
    merge_duplicates,
    with_rows_of,
)
from paddlewheel.tensor.tensor import Tensor

__all__ = ["ClipGradByGlobalNorm", "ClipGradByNorm", "ClipGradByValue"]

Pairs: TypeAlias = list[tuple[Tensor, Tensor]]
Given: TypeAlias = Iterable[tuple[Tensor, Any]]


class ClipGradBase:
    """Maps (parameter, gradient) pairs to clipped ones. Parameters without `need_clip` are passed over.

    A subclass defines `_dygraph_clip`, and `_pir_clip` for a Program.
    """

    def __call__(self, params_grads: Given) -> Pairs:
        with context.using(grad_enabled=False, autocast=None):
            return (self._pir_clip if is_building_program() else self._dygraph_clip)(params_grads)

    def _dygraph_clip(self, params_grads: Given) -> Pairs:
        return _clipped(params_grads, self._clip_gradients)

    def _pir_clip(self, params_grads: Given) -> Pairs:
        return _clipped(params_grads, self._clip_gradients)

    def _clip_gradients(self, grads: list[Tensor]) -> list[Tensor]:
        raise NotImplementedError(f"{type(self).__name__} must define `_dygraph_clip` or `_pir_clip`")


def _clipped(params_grads: Given, clip_all: Callable[[list[Tensor]], list[Tensor]]) -> Pairs:
    pairs = [(parameter, grad) for parameter, grad in params_grads if grad is not None]
    if chosen := [index for index, pair in enumerate(pairs) if getattr(pair[0], "need_clip", True)]:
        grads = [merge_duplicates(as_sparse_as_known(pairs[index][1])) for index in chosen]
        for index, grad, clipped in zip(chosen, grads, clip_all(grads)):
            parameter, given = pairs[index]
            clipped = with_rows_of(grad, clipped)
            pairs[index] = parameter, clipped if grad is given else as_dense(clipped)
    return pairs


def clip_keeping_rows(clip_pairs: Callable[[Pairs], Pairs], pairs: Pairs) -> Pairs:
    """Call an optimizer's `grad_clip`. A user's own sees the totals of rows, and need not know which rows."""
    sparse = {id(x): grad for x, grad in pairs if type(grad) is RowSparse}
    if not sparse or type(clip_pairs) in (ClipGradByGlobalNorm, ClipGradByNorm, ClipGradByValue):
        return clip_pairs(pairs)
    for grad in sparse.values():
        merge_duplicates(grad)
    return [
        (x, with_rows_of(sparse.get(id(x), grad), grad)) for x, grad in clip_pairs(pairs) if grad is not None
    ]


class ClipGradByValue(ClipGradBase):
    """Keeps each element within `[min, max]`, by default `[-max, max]`."""

    def __init__(self, max: float, min: float | None = None) -> None:
        self.max, self.min = float(max), float(-max if min is None else min)
        if self.min > self.max:
            raise InvalidArgument(f"the range [{self.min}, {self.max}] is empty", "ClipGradByValue")

    def __str__(self) -> str:
        return f"Clip Gradient By Value, min = {self.min:f}, max={self.max:f}"

    def _clip_gradients(self, grads: list[Tensor]) -> list[Tensor]:
        return [clip(grad, self.min, self.max) for grad in grads]

    def __call__(self, params_grads: Given) -> Pairs:
        if not self.min <= 0 <= self.max:  # all rows get a gradient, so it is a new and dense one
            params_grads = [(x, grad if grad is None else assign(as_dense(grad))) for x, grad in params_grads]
        return super().__call__(params_grads)


class ClipGradByNorm(ClipGradBase):
    """Scales each gradient down to an L2 norm of at most `clip_norm`."""

    def __init__(self, clip_norm: float) -> None:
        self.clip_norm = _as_limit(clip_norm, "ClipGradByNorm")

    def __str__(self) -> str:
        return f"Gradient Clip By Norm, clip_norm={self.clip_norm:f}"

    def _clip_gradients(self, grads: list[Tensor]) -> list[Tensor]:
        return [clip_by_norm(grad, self.clip_norm) for grad in grads]


class ClipGradByGlobalNorm(ClipGradBase):
    """Scales all gradients by one factor, down to a joint L2 norm of at most `clip_norm`.

    Outside a Program it does so in place, as Paddle does.
    """

    def __init__(
        self, clip_norm: float, group_name: str = "default_group", auto_skip_clip: bool = False
    ) -> None:
        self.clip_norm = _as_limit(clip_norm, "ClipGradByGlobalNorm")
        self.group_name, self.auto_skip_clip = group_name, auto_skip_clip

    def __str__(self) -> str:
        return f"Gradient Clip By GlobalNorm, global_norm={self.clip_norm:f}"

    def _clip_gradients(self, grads: list[Tensor]) -> list[Tensor]:
        factor = norm_limiter(grads, self.clip_norm)
        return [scale(grad, factor) for grad in grads]

    def _dygraph_clip(self, params_grads: Given) -> Pairs:
        with context.using(grad_enabled=False):
            return _clipped(params_grads, self._clip_in_place)

    def _clip_in_place(self, grads: list[Tensor]) -> list[Tensor]:
        factor = norm_limiter(grads, self.clip_norm)
        for grad in grads:
            scale_in_place(grad, factor)
        return grads


def _as_limit(clip_norm: float, caller: str) -> float:
    if not float(clip_norm) >= 0:
        raise InvalidArgument(f"`clip_norm` is {clip_norm}, but must not be negative", caller)
    return float(clip_norm)
