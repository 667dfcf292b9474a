"""Output layers for very many classes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from paddle.base.param_attr import ParamAttrLike
from paddle.nn import functional as F
from paddle.nn.functional.many_classes import head_log_probs, tail_log_probs
from paddle.nn.layer.layers import Layer
from paddle.tensor.search import argmax
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import narrow
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["AdaptiveLogSoftmaxWithLoss", "HSigmoidLoss"]


class HSigmoidLoss(Layer):
    """Applies `functional.hsigmoid_loss`. With `is_custom`, `num_classes` counts the tree's inner nodes."""

    def __init__(
        self,
        feature_size: int,
        num_classes: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        is_custom: bool = False,
        is_sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        nodes = num_classes if is_custom else num_classes - 1
        if nodes < 1:
            raise InvalidArgument(f"{num_classes} classes are too few for a tree", "HSigmoidLoss")
        self._num_classes, self._is_sparse = num_classes, is_sparse
        self.weight = self.create_parameter([nodes, feature_size], weight_attr)
        self.bias = self.create_parameter([nodes, 1], bias_attr, is_bias=True)

    def forward(
        self, input: Tensor, label: Tensor, path_table: Tensor | None = None, path_code: Tensor | None = None
    ) -> Tensor:
        return F.hsigmoid_loss(
            input, label, self._num_classes, self.weight, self.bias, path_table, path_code, self._is_sparse
        )


class AdaptiveLogSoftmaxWithLoss(Layer):
    """Applies `functional.adaptive_log_softmax_with_loss`.

    The classes, most frequent first, are split at `cutoffs`. Each cluster has `div_value` times fewer
    features than the one before it.
    """

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        div_value: float = 4.0,
        head_bias: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=default_float().label)
        bounds = [0, *cutoffs, n_classes]
        if len(bounds) < 3 or any(start >= end or end != int(end) for start, end in pairwise(bounds)):
            raise InvalidArgument(
                f"`cutoffs` is {list(cutoffs)}, but must be increasing integers from 1 to {n_classes - 1}",
                "AdaptiveLogSoftmaxWithLoss",
            )
        self.in_features, self.n_classes, self.div_value = in_features, n_classes, div_value
        self.cutoffs, self.is_head_bias = [int(bound) for bound in bounds[1:]], head_bias
        self.shortlist_size, self.n_clusters = self.cutoffs[0], len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head_weight = self.create_parameter([in_features, self.head_size], weight_attr)
        self.head_bias = self.create_parameter([self.head_size], head_bias and bias_attr, is_bias=True)
        for number, (start, end) in enumerate(pairwise(self.cutoffs)):
            features = int(in_features // div_value ** (number + 1))
            for part, shape in enumerate(([in_features, features], [features, end - start])):
                self.add_parameter(f"tail_weight_{number}_{part}", self.create_parameter(shape, weight_attr))

    @property
    def tail_weights(self) -> list[list[Tensor]]:
        """For each cluster, the projection to its features and that to its classes."""
        return [
            [getattr(self, f"tail_weight_{number}_{part}") for part in range(2)]
            for number in range(self.n_clusters)
        ]

    def forward(self, input: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        return F.adaptive_log_softmax_with_loss(
            input, label, self.head_weight, self.tail_weights, self.cutoffs, self.head_bias
        )

    def log_prob(self, input: Tensor) -> Tensor:
        """The log-probabilities of all classes."""
        head, axis = head_log_probs(input, self.head_weight, self.head_bias), input.ndim - 1
        tails = (
            narrow(head, axis, index, 1) + tail_log_probs(input, weights)
            for index, weights in enumerate(self.tail_weights, self.shortlist_size)
        )
        return concat([narrow(head, axis, 0, self.shortlist_size), *tails], axis)

    def predict(self, input: Tensor) -> Tensor:
        """The most probable class."""
        return argmax(self.log_prob(input), -1)
