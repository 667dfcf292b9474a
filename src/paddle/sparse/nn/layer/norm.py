"""Batch normalisation of the entries of sparse tensors. Other elements neither count nor change."""

from __future__ import annotations

from collections.abc import Callable

from paddle.base.param_attr import ParamAttrLike
from paddle.nn.layer import norm as dense
from paddle.tensor.sparse_methods import as_sparse
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.sparse import SparseTensor, with_values
from paddlewheel.tensor.tensor import Tensor

__all__ = ["BatchNorm", "SyncBatchNorm"]


def _normalised(x: Tensor, normalise: Callable[[Tensor], Tensor], layer: str) -> Tensor:
    x = as_sparse(layer, x, "input", "COO")
    if x._values.ndim != 2:
        raise InvalidArgument(
            f"the input has {x._values.ndim - 1} dense axes, but must have one, the channels", layer
        )
    return with_values(x, normalise(x._values))


class BatchNorm(dense.BatchNorm1D):
    """Normalises each channel of a COO tensor whose last axis is dense."""

    _formats = ("NDHWC", "NHWC")  # type: ignore[assignment]

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        data_format: str = "NDHWC",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            num_features, momentum, epsilon, weight_attr, bias_attr, data_format, use_global_stats, name
        )

    def forward(self, input: Tensor) -> Tensor:
        return _normalised(input, super().forward, "BatchNorm")


class SyncBatchNorm(dense.SyncBatchNorm):
    """`BatchNorm` over the entries of all ranks. It takes dense tensors too, so a whole model can convert."""

    def forward(self, x: Tensor) -> Tensor:
        if not isinstance(x, SparseTensor):
            return super().forward(x)
        return _normalised(x, super().forward, "SyncBatchNorm")
