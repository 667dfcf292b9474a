import numpy as np
import pytest
from sklearn import metrics as oracle

import paddle
from paddle.metric import Accuracy, Auc, Precision, Recall

rng = np.random.default_rng(0)
SCORES, CLASSES = rng.random((60, 5), np.float32), rng.integers(5, size=60)
CHANCES = (rng.integers(16, size=200) + 0.5) / 16
TRUTH = (rng.random(200) < CHANCES).astype("int64")


@pytest.mark.parametrize("labels", [CLASSES, CLASSES[:, None].astype("int32"), np.eye(5)[CLASSES]])
def test_accuracy_adds_up_unequal_batches_for_each_form_of_label(labels):
    metric = Accuracy(topk=(1, 3), name="hit")
    for rows in (slice(7), slice(7, None)):
        metric.update(metric.compute(paddle.to_tensor(SCORES[rows]), paddle.to_tensor(labels[rows])))
    assert metric.name() == ["hit_top1", "hit_top3"]
    assert metric.accumulate() == pytest.approx(
        [oracle.top_k_accuracy_score(CLASSES, SCORES, k=k) for k in (1, 3)]
    )
    metric.reset()
    assert metric.accumulate() == [0, 0]


def test_accuracy_of_sequences():
    metric = Accuracy()
    hits = metric.compute(
        paddle.to_tensor(SCORES.reshape(6, 10, 5)), paddle.to_tensor(CLASSES.reshape(6, 10))
    )
    assert metric.update(hits) == pytest.approx(np.mean(SCORES.argmax(1) == CLASSES))
    with pytest.raises(ValueError, match="a label for each row"):
        metric.compute(paddle.to_tensor(SCORES), paddle.to_tensor(CLASSES[:1]))


@pytest.mark.parametrize(
    ("kind", "score"), [(Precision, oracle.precision_score), (Recall, oracle.recall_score)]
)
def test_binary_metrics(kind, score):
    metric = kind()
    metric.update(CHANCES[:50, None], TRUTH[:50])
    metric.update(paddle.to_tensor(CHANCES[50:]), paddle.to_tensor(TRUTH[50:, None]))
    assert metric.accumulate() == pytest.approx(score(TRUTH, CHANCES > 0.5))


def test_areas_under_curves():
    with pytest.warns(UserWarning, match="always measures the ROC"):
        roc, pr = Auc(), Auc("PR")
    assert roc.accumulate() == pr.accumulate() == 0
    for metric in (roc, pr):
        metric.update(np.stack([1 - CHANCES, CHANCES], 1), TRUTH[:, None])
    assert roc.accumulate() == pytest.approx(oracle.roc_auc_score(TRUTH, CHANCES))
    assert pr.accumulate() == roc.accumulate()
    with pytest.raises(ValueError, match="probabilities"):
        roc.update(np.array([[3.0, -2.0]]), np.array([1]))


def test_only_class_1_is_positive():
    precision, recall, auc = Precision(), Recall(), Auc()
    for metric in (precision, recall):
        metric.update(np.array([0.5, 1, 2, 1, 1]), np.array([1, 1, 1, 2, 0]))
    assert (precision.accumulate(), recall.accumulate()) == (2 / 4, 1 / 3)
    auc.update(
        np.array([[0.1, 0.1, 0.8], [0.2, 0.7, 0.1], [0.5, 0.4, 0.1], [0, 0.5, 0.5]]), np.array([0, 2, 1, 0])
    )
    assert auc.accumulate() == 0.75
