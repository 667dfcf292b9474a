"""Measures of one batch, as tensors."""

from __future__ import annotations

from paddle._arguments import require_tensors
from paddle.tensor import any, mean, numel, reshape, sum, topk
from paddle.tensor.inplace import into
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["accuracy"]


def accuracy(
    input: Tensor,
    label: Tensor,
    k: int = 1,
    correct: Tensor | None = None,
    total: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The share of rows whose label is among the `k` highest scores. `correct` and `total` get the counts."""
    require_tensors("accuracy", input=input, label=label)
    if input.ndim != 2 or all(shapes_differ(label.dims, (input.dims[0], *rest)) for rest in ((), (1,))):
        raise InvalidArgument(
            f"needs a label for each row of scores, but got shapes {list(input.dims)} and {list(label.dims)}",
            "accuracy",
        )
    hits = any(topk(input, k)[1] == reshape(label, [-1, 1]), 1)
    if correct is not None:
        into(correct, sum(hits).astype("int32"))
    if total is not None:
        into(total, numel(hits).astype("int32"))
    return mean(hits, dtype="float32")
