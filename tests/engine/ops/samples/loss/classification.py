import numpy as np
from scipy import special

from engine.ops.sample import between, noise, sample

LOGITS, WEIGHT = noise(4, 3), np.array([0.5, 1.0, 2.0])
SOFT = special.softmax(noise(4, 3, seed=1), 1)
LABELS = np.array([2, 7, 0, 2])
ONE_HOT = np.equal.outer(LABELS, range(3)) * 1.0  # label 7 is the ignored one
HITS = ONE_HOT.astype("int64")  # labels get no gradient, and finite differences leave integers alone


def entropies(logits, target, axis=1):
    return -(target * special.log_softmax(logits, axis)).sum(axis, keepdims=True)


def with_softmax(logits, target, axis=1):
    return special.softmax(logits, axis), entropies(logits, target, axis)


op = "cross_entropy_with_softmax"
sample(op, lambda x, *_: with_softmax(x, ONE_HOT), LOGITS, LABELS[:, None], False, True, True, 7)
sample(op, lambda x, y, *_: with_softmax(x, y, 0), LOGITS, SOFT, True, True, True, -100, 0, order=0)
sample("soft_cross_entropy", entropies, LOGITS, HITS[[0, 2, 3, 2]], 1)
sample(
    op,
    lambda p, *_: (p, -(ONE_HOT * np.log(p)).sum(1, keepdims=True)),
    SOFT,
    LABELS[:, None],
    False,
    False,
    True,
    7,
)


def weighted_mean(logits, target, weight):
    return np.average(entropies(logits, target)[:, 0], weights=target @ weight)


SMOOTHED = 0.7 * ONE_HOT + 0.1 * ONE_HOT.sum(1, keepdims=True)
for oracle, *arguments in [
    (lambda x, *_: entropies(x, ONE_HOT)[:, 0], LABELS, None, 7, "none", False, -1, True, 0.0),
    (lambda x, *_: entropies(x, ONE_HOT).sum() / 3, LABELS, None, 7, "mean", False, 1, True, 0.0),
    (
        lambda x, y, w, *_: weighted_mean(x, ONE_HOT, w),
        LABELS[:, None],
        WEIGHT,
        7,
        "mean",
        False,
        1,
        True,
        0.0,
    ),
    (
        lambda x, y, w, *_: weighted_mean(x, y, w),
        HITS[[0, 2, 3, 2]],
        WEIGHT,
        -100,
        "mean",
        True,
        1,
        True,
        0.0,
    ),
    (lambda x, *_: entropies(x, SMOOTHED).sum() / 9, LABELS, None, 7, "mean", False, 1, True, 0.3),
]:
    sample("cross_entropy", oracle, LOGITS, *arguments)
sample("cross_entropy", lambda *_: 0.0, noise(0, 3), LABELS[:0], None, -100, "sum", False, 1, True, 0.0)


def nll_loss(x, label, weight, *_):
    weights = ONE_HOT @ weight
    return np.average(-(x * ONE_HOT).sum(1), weights=weights), weights.sum()


sample("nll_loss", nll_loss, LOGITS, LABELS, WEIGHT, 7, "mean")
sample(
    "nll_loss",
    lambda x, label, *_: (-np.take_along_axis(x, label[:, None], 1)[:, 0], 4.0),
    *(noise(2, 3, 2), np.array([[0, 2], [1, 1]], "int32"), None, -100, "none"),
)


def binary(p, y, positive=1):
    return -positive * y * np.log(p) - (1 - y) * np.log1p(-p)


sample("checked_probability", lambda x: x, SOFT)
sample("bce_loss", binary, between(0.1, 0.9, 4, 3), SOFT, order=0)
sample("bce_loss", binary, between(0.1, 0.9, 4, 3), HITS)
op = "sigmoid_cross_entropy_with_logits"
sample(op, lambda x, y, positive: binary(special.expit(x), y, positive), LOGITS, HITS, WEIGHT)
sample(
    op,
    lambda x, y, *_: binary(special.expit(x), y) * (y != 7) / 3,
    noise(4),
    np.array([1, 7, 0, 1]),
    None,
    True,
    7,
)

sample("kldiv_loss", lambda x, y, _: special.rel_entr(y, np.exp(x)).sum() / 4, LOGITS, 2 * HITS, "batchmean")
sample("kldiv_loss", lambda x, y, *_: special.rel_entr(np.exp(y), np.exp(x)), LOGITS, HITS - 2, "none", True)
sample("kldiv_loss", lambda x, y, _: special.rel_entr(y, np.exp(x)).mean(), LOGITS, ONE_HOT, "mean", order=0)

sample("log_loss", lambda p, y, e: -y * np.log(p + e) - (1 - y) * np.log(1 - p + e), SOFT, HITS, 0.25)


def focal(x, y, normalizer, alpha, gamma, _):
    p = special.expit(x)
    return (-y * alpha * (1 - p) ** gamma * np.log(p) - (1 - y) * (1 - alpha) * p**gamma * np.log1p(-p)) / 2


sample("sigmoid_focal_loss", focal, LOGITS, HITS, np.array([2]), 0.25, 1.5, "none")


X = noise(2, 4)
sample("label_smooth", lambda x, *_: 0.75 * x + 0.25 / 4, X, None, 0.25)
sample("label_smooth", lambda x, prior, _: 0.75 * x + 0.25 * prior, X, between(0, 1, 1, 4), 0.25)
