"""Distances, as layers."""

from __future__ import annotations

from paddle._keywords import also_named
from paddle.nn import functional as F
from paddle.nn.layer._settings import alias, describe
from paddle.nn.layer.layers import Layer
from paddlewheel.tensor.tensor import Tensor

__all__ = ["CosineSimilarity", "PairwiseDistance"]


class CosineSimilarity(Layer):
    """Applies `functional.cosine_similarity`."""

    dim = alias("_axis")

    @also_named(dim="axis")
    def __init__(self, axis: int = 1, eps: float = 1e-8) -> None:
        super().__init__()
        self._axis, self._eps = axis, eps

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return F.cosine_similarity(x1, x2, self._axis, self._eps)

    def extra_repr(self) -> str:
        return describe(axis=self._axis, eps=self._eps)


class PairwiseDistance(Layer):
    """Applies `functional.pairwise_distance`."""

    norm, eps = alias("p"), alias("epsilon")

    @also_named(eps="epsilon")
    def __init__(
        self, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False, name: str | None = None
    ) -> None:
        super().__init__()
        self.p, self.epsilon, self.keepdim, self.name = p, epsilon, keepdim, name

    @also_named(x1="x", x2="y")
    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return F.pairwise_distance(x, y, self.p, self.epsilon, self.keepdim)

    def extra_repr(self) -> str:
        unusual = {"epsilon": self.epsilon} if self.epsilon != 1e-6 else {}
        return describe(self.name, p=self.p, **unusual, **({"keepdim": True} if self.keepdim else {}))
