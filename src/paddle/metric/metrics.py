"""Measures that add up over many batches, on the host."""

from __future__ import annotations

import abc
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle._arguments import require_tensors
from paddle.tensor import argmax, topk
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, read


class Metric(abc.ABC):
    """For each batch, `Model` passes outputs and labels to `compute`, and its results to `update`."""

    def __init__(self) -> None:  # noqa: B027
        pass

    @abc.abstractmethod
    def reset(self) -> None:
        """Forget all batches."""

    @abc.abstractmethod
    def update(self, *args: Any) -> Any:
        """Add a batch, given as arrays."""

    @abc.abstractmethod
    def accumulate(self) -> Any:
        """The value over all batches since `reset`; a list if there are several names."""

    @abc.abstractmethod
    def name(self) -> Any:
        """The key in the logs, or a list of them."""

    def compute(self, *args: Any) -> Any:
        """The part of the work that is done on tensors. By default there is none."""
        return args


class Accuracy(Metric):
    """The share of samples whose label is among the k highest scores, for each k in `topk`."""

    total: list[Any]
    count: list[int]

    def __init__(
        self, topk: Sequence[int] = (1,), name: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        if np.ndim(topk) != 1 or min(topk, default=0) < 1:
            raise InvalidArgument(f"`topk` must be a list of positive integers, but got {topk!r}", "Accuracy")
        self.topk, self.maxk = topk, max(topk)
        name = name or "acc"
        self._name = [name] if self.maxk == 1 else [f"{name}_top{k}" for k in topk]
        self.reset()

    def compute(self, pred: Tensor, label: Tensor, *args: Any) -> Tensor:
        """For each of the `maxk` best classes, 1 if it is the label. Labels are indices or one-hot."""
        require_tensors("Accuracy", pred=pred, label=label)
        if label.ndim == pred.ndim - 1:
            label = label[..., None]
        elif label.ndim and label.shape[-1] != 1:
            label = argmax(label, -1, keepdim=True)
        if not pred.ndim or shapes_differ(label.dims[:-1], pred.dims[:-1]):
            raise InvalidArgument(
                f"needs a label for each row of scores, but got shapes {pred.shape} and {label.shape}",
                "Accuracy",
            )
        best = topk(pred.detach(), min(self.maxk, pred.shape[-1]))[1]
        return (best == label.astype(best.dtype)).astype("float32")

    def update(self, correct: Tensor | Array, *args: Any) -> Any:
        """Add what `compute` gave, and return the accuracy of that batch."""
        hits = _as_array(correct)
        count = int(np.prod(hits.shape[:-1]))
        totals = [hits[..., :k].sum(dtype=np.float64) for k in self.topk]
        self.total = [earlier + total for earlier, total in zip(self.total, totals)]
        self.count = [earlier + count for earlier in self.count]
        return _one_or_all([_ratio(total, count) for total in totals])

    def reset(self) -> None:
        self.total, self.count = [0.0] * len(self.topk), [0] * len(self.topk)

    def accumulate(self) -> Any:
        return _one_or_all(list(map(_ratio, self.total, self.count)))

    def name(self) -> list[str]:
        return self._name


class _Binary(Metric):
    """Counts true positives, false positives and false negatives.

    A prediction that rounds to 1 is positive.
    """

    def __init__(self, name: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._name = name
        self.reset()

    def update(self, preds: Tensor | Array, labels: Tensor | Array) -> None:
        """Add probabilities, and as many labels of 0 or 1."""
        scores, classes = _paired(_as_array(preds), labels, type(self).__name__)
        predicted, actual = self._rounded(scores) == 1, classes == 1
        self.tp += int(np.sum(predicted & actual))
        self.fp += int(np.sum(predicted & ~actual))
        self.fn += int(np.sum(~predicted & actual))

    def _rounded(self, scores: Array) -> Array:
        return np.rint(scores)

    def reset(self) -> None:
        self.tp = self.fp = self.fn = 0

    def name(self) -> str:
        return self._name


class Precision(_Binary):
    """The share of predicted positives that are positive."""

    def __init__(self, name: str = "precision", *args: Any, **kwargs: Any) -> None:
        super().__init__(name, *args, **kwargs)

    def _rounded(self, scores: Array) -> Array:
        return np.floor(scores + 0.5)  # as in Paddle, one half is positive here but not for Recall

    def accumulate(self) -> float:
        return _ratio(self.tp, self.tp + self.fp)


class Recall(_Binary):
    """The share of positives that are predicted to be."""

    def __init__(self, name: str = "recall", *args: Any, **kwargs: Any) -> None:
        super().__init__(name, *args, **kwargs)

    def accumulate(self) -> float:
        return _ratio(self.tp, self.tp + self.fn)


class Auc(Metric):
    """The area under the ROC curve at evenly spaced thresholds; as in Paddle, whatever `curve` says."""

    def __init__(
        self, curve: str = "ROC", num_thresholds: int = 4095, name: str = "auc", *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        if curve.upper() != "ROC":
            warnings.warn(f"`curve` is {curve!r}, but Auc always measures the ROC curve", stacklevel=2)
        if num_thresholds < 1:
            raise InvalidArgument(f"`num_thresholds` is {num_thresholds}, but must be positive", "Auc")
        self._curve, self._num_thresholds, self._name = curve, num_thresholds, name
        self.reset()

    def update(self, preds: Tensor | Array, labels: Tensor | Array) -> None:
        """Add rows whose second column is the probability of class 1, and a label of 0 or 1 for each."""
        rows = _as_array(preds)
        column = rows[..., min(1, rows.shape[-1] - 1)] if rows.ndim > 1 else rows
        scores, classes = _paired(column, labels, "Auc")
        scaled = scores.astype(np.result_type(scores, np.float32)) * self._num_thresholds
        if not np.all((scaled > -1) & (scaled < self._num_thresholds + 1)):
            raise InvalidArgument("`preds` must be probabilities, from 0 to 1", "Auc")
        bins, actual = scaled.astype(np.int64), classes != 0
        np.add.at(self._stat_pos, bins[actual], 1)
        np.add.at(self._stat_neg, bins[~actual], 1)

    @staticmethod
    def trapezoid_area(x1: Any, x2: Any, y1: Any, y2: Any) -> Any:
        """The area under the line from (x1, y1) to (x2, y2)."""
        return abs(x1 - x2) * (y1 + y2) / 2.0

    def accumulate(self) -> float:
        """0 while one of the classes has no sample."""
        seen = (self._stat_pos + self._stat_neg > 0)[::-1]
        hits, misses = (np.cumsum(counts[::-1][seen]) for counts in (self._stat_pos, self._stat_neg))
        x, y = np.append(0, misses), np.append(0, hits)
        return _ratio(self.trapezoid_area(x[:-1], x[1:], y[:-1], y[1:]).sum(), x[-1] * y[-1])

    def reset(self) -> None:
        self._stat_pos, self._stat_neg = np.zeros((2, self._num_thresholds + 1))

    def name(self) -> str:
        return self._name


def _as_array(value: object) -> Array:
    if not isinstance(value, Tensor | np.ndarray):
        raise InvalidArgument(f"needs an array or a Tensor, but got {type(value).__name__}", "Metric.update")
    return read(value) if isinstance(value, Tensor) else value


def _paired(scores: Array, labels: Tensor | Array, caller: str) -> tuple[Array, Array]:
    actual = _as_array(labels)
    if scores.size != actual.size:
        raise InvalidArgument(f"got {scores.size} predictions for {actual.size} labels", caller)
    return scores.ravel(), actual.ravel()


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _one_or_all(values: list[float]) -> Any:
    return values[0] if len(values) == 1 else values
