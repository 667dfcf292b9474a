"""Averaging gradients by hand."""

from __future__ import annotations

from collections.abc import Iterable

from paddle.distributed.communication.tasks import communicator_of
from paddlewheel.ranks.gradients import GradientAverager
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor

_BUCKET_BYTES = 2**25


def fused_allreduce_gradients(parameter_list: Iterable[Tensor], hcg: None) -> None:
    """Average the gradients over all ranks, as after backward passes under `no_sync`."""
    if hcg is not None:
        raise Unimplemented("there are no hybrid groups, so `hcg` must be None", "fused_allreduce_gradients")
    parameters = [p for p in parameter_list if p.dtype.is_inexact]
    averager = GradientAverager(parameters, communicator_of(None), _BUCKET_BYTES, _BUCKET_BYTES)
    averager.begin()
    averager.finish()
