"""Measures of how good a model's predictions are."""

from paddle.metric.functional import accuracy
from paddle.metric.metrics import Accuracy, Auc, Metric, Precision, Recall

__all__ = ["Accuracy", "Auc", "Metric", "Precision", "Recall", "accuracy"]
