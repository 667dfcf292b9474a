"""Clipping gradients in place, between `backward` and an optimizer's `step`."""

from __future__ import annotations

from collections.abc import Iterable

from paddle.base.mode import is_building_program
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ops.casting import as_precise
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.linalg.vector_norms import vector_norm
from paddlewheel.ops.math.arithmetic import clip
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.optim.clipping import scale_in_place
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.row_sparse import merge_duplicates
from paddlewheel.tensor.tape import gradient_of
from paddlewheel.tensor.tensor import Tensor, storage_of

__all__ = ["clip_grad_norm_", "clip_grad_value_"]


def _gradients(parameters: Tensor | Iterable[Tensor], limit: float, caller: str) -> list[Tensor]:
    if is_building_program():
        raise PreconditionNotMet("in static mode, give the optimizer a `grad_clip` instead", caller)
    if not limit >= 0:
        raise InvalidArgument(f"the limit is {limit}, but must not be negative", caller)
    distinct = dict.fromkeys([parameters] if isinstance(parameters, Tensor) else parameters)
    return [merge_duplicates(grad) for parameter in distinct if (grad := gradient_of(parameter)) is not None]


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor:
    """Scale all gradients by one factor, down to a joint norm of at most `max_norm`. Returns that norm."""
    grads, p = _gradients(parameters, max_norm, "clip_grad_norm_"), float(norm_type)
    if not grads:
        return full((), 0, default_float())
    with context.using(grad_enabled=False, autocast=None):
        norms = stack([vector_norm(as_precise(grad), p, (), False) for grad in grads])
        total = vector_norm(norms, p or 1, (), False)  # the 0-norm counts, and counts add up
        if error_if_nonfinite and not isfinite(total):
            raise PreconditionNotMet(f"the norm of the gradients is {total.item()}", "clip_grad_norm_")
        factor = clip(max_norm / (total + 1e-6), None, 1)
        for grad in grads:
            scale_in_place(grad, factor)
            storage_of(grad).mark_written()  # an op's own updates are not counted as in-place ops
        return total


def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float) -> None:
    """Keep each element of the gradients within `[-clip_value, clip_value]`."""
    with context.using(grad_enabled=False, autocast=None):
        for grad in _gradients(parameters, clip_value, "clip_grad_value_"):
            write(grad, clip(grad, -float(clip_value), float(clip_value)))
