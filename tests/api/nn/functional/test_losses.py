"""The losses that are not ops of their own, against their formulas, and the hard cases of those that are."""

import math

import numpy as np
import pytest
from scipy import special, stats

import paddle
import paddle.nn.functional as F
from paddle import nn

from engine.ops.sample import between, noise

X, Y, Z = (noise(3, 4, seed=seed) for seed in range(3))
SIGNS, CLASSES, WEIGHT = np.sign(Z), np.array([1, 0, 3]), np.array([0.5, 2, 3, 4])
COUNTS, HOT = np.arange(12.0).reshape(3, 4), np.eye(4)[CLASSES]
COSINES = (X * Y).sum(1) / np.linalg.norm(X, axis=1) / np.linalg.norm(Y, axis=1)


def hinge(x):
    return np.maximum(x, 0)


def triplet(p, epsilon):
    near, *far = (np.linalg.norm(a - b + epsilon, p, 1) for a, b in ((X, Y), (X, Z), (Y, Z)))
    return hinge(near - np.minimum(*far) + 2)


def listed_margins(rows):
    return [
        sum(hinge(1 - x[i] + x[j]) for i in row for j in {0, 1, 2, 3} - {*row}) / 4 for x, row in zip(X, rows)
    ]


def stirling(n):
    return n * math.log(n) - n + math.log(2 * math.pi * n) / 2 if n > 1 else 0


def tensors(*args):
    return [
        paddle.to_tensor(x, stop_gradient=x.dtype != float) if isinstance(x, np.ndarray) else x for x in args
    ]


@pytest.mark.parametrize(
    ("loss", "args", "expected"),
    [
        (
            F.cosine_embedding_loss,
            (X, Y, np.array([1, -1, -1]), -0.5),
            [1 - COSINES[0], *hinge(COSINES[1:] + 0.5)],
        ),
        (F.hinge_embedding_loss, (X, SIGNS, 0.5), np.where(SIGNS > 0, X, hinge(0.5 - X))),
        (F.margin_ranking_loss, (X, Y, SIGNS, 0.5), hinge(0.5 - SIGNS * (X - Y))),
        (F.soft_margin_loss, (X * 999, SIGNS.astype(int)), np.logaddexp(0, -999 * X * SIGNS)),
        (
            F.multi_margin_loss,
            (X, CLASSES, 2, 1.5, WEIGHT),
            (hinge(1.5 - X[HOT > 0][:, None] + X) ** 2 * (1 - HOT)).mean(1) * WEIGHT[CLASSES],
        ),
        (
            F.multi_label_margin_loss,
            (X, np.array([[1, 2, -1, 3], [-1, 0, 0, 0], [3, 0, 0, -1]])),
            listed_margins([[1, 2], [], [3, 0, 0]]),
        ),
        (F.multi_label_soft_margin_loss, (X, HOT, WEIGHT), ((np.logaddexp(0, X) - HOT * X) * WEIGHT).mean(1)),
        (F.triplet_margin_loss, (X, Y, Z, 2, 3, 0.1, True), triplet(3, 0.1)),
        (
            F.triplet_margin_with_distance_loss,
            (X, Y, Z, lambda a, b: (a - b).abs().sum(1), 2, True),
            triplet(1, 0),
        ),
        (
            F.gaussian_nll_loss,
            (X, Y, np.array([0, 1, 4.0]), True, 0.25),
            -stats.norm.logpdf(Y, X, [[0.5], [1], [2]]),
        ),
        (F.poisson_nll_loss, (X, COUNTS), np.exp(X) - COUNTS * X),
        (
            F.poisson_nll_loss,
            (abs(X), COUNTS, False, True, 0.5),
            abs(X) - COUNTS * np.log(abs(X) + 0.5) + np.vectorize(stirling, "d")(COUNTS),
        ),
    ],
)
def test_values(loss, args, expected):
    np.testing.assert_allclose(loss(*tensors(*args), reduction="none").numpy(), expected, atol=1e-12)
    assert loss(*tensors(*args)).item() == pytest.approx(np.mean(expected))


def test_dice():
    p = between(0, 1, 3, 4)
    expected = np.mean(1 - 2 * p[HOT > 0] / (p.sum(1) + 1.5))
    assert F.dice_loss(*tensors(p, CLASSES[:, None], 0.5)).item() == pytest.approx(expected)


def test_npair():
    target = np.array([[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]])
    expected = (-(target * special.log_softmax(X @ Y.T, 1)).sum() + 0.1 * (X**2 + Y**2).sum()) / 3
    assert F.npair_loss(*tensors(X, Y, np.array([7, 7, 2]), 0.4)).item() == pytest.approx(expected)


def ctc(logits, labels, durations, **options):
    """The loss and its gradient."""
    x, labels = paddle.to_tensor(logits, stop_gradient=False), paddle.to_tensor(labels, "int32")
    loss = F.ctc_loss(x, labels, paddle.to_tensor(durations), (labels != 0).sum(1), **options)
    return loss.numpy(), paddle.grad(loss.sum(), x)[0].numpy()


def test_ctc_is_accurate_on_a_long_input():
    loss, grad = ctc(np.zeros((1000, 1, 50), "float32"), [list(range(1, 41))], [1000], reduction="sum")
    assert loss == pytest.approx(1000 * math.log(50) - math.log(math.comb(1040, 80)), 1e-6)
    np.testing.assert_allclose(grad.sum(2), 0, atol=1e-6)


def test_ctc_ignores_padding_and_scales_as_asked():
    logits, case = noise(4, 2, 3), ([[1, 2], [0, 0]], [4, 2])
    losses, grad = ctc(logits, *case, reduction="none")
    logits[2:, 1] = np.nan
    assert ctc(logits, *case)[0] == pytest.approx(np.mean(losses / [2, 1]))
    total, scaled = ctc(logits, *case, reduction="sum", norm_by_times=True)
    assert total == pytest.approx(losses.sum())
    np.testing.assert_allclose(scaled, grad / [[4], [2]])


@pytest.mark.parametrize(("zero_infinity", "expected"), [(False, np.inf), (True, 0)])
def test_ctc_of_an_impossible_label_has_no_gradient(zero_infinity, expected):
    loss, grad = ctc(np.tile([0, -np.inf], (3, 1, 1)), [[1]], [3], zero_infinity=zero_infinity)
    assert loss == expected and not grad.any()


def test_fastemit_raises_only_the_gradient_of_labels():
    def outcome(strength):
        x, *rest = tensors(noise(1, 3, 2, 2), np.array([[1]]), np.array([3]), np.array([1]))
        loss = F.rnnt_loss(x, *rest, fastemit_lambda=strength)
        return loss.item(), paddle.grad(loss, x)[0].numpy()

    (plain, grad), (loss, raised) = outcome(0), outcome(0.5)
    assert loss == plain
    np.testing.assert_allclose(raised, grad * [1, 1.5])


def test_arcface_at_and_past_a_cosine_of_one():
    cosines, label = tensors(np.array([[1, 0.5], [1 + 1e-9, 0.5]]), np.array([0, 0]))
    loss = F.margin_cross_entropy(cosines, label, scale=1)
    assert loss.item() == pytest.approx(np.logaddexp(0, 0.5 - np.cos(0.5)))
    assert paddle.grad(loss, cosines)[0].isfinite().all()


@pytest.mark.parametrize(("samples", "count"), [(2, 3), (6, 6)])
def test_class_center_sample(samples, count):
    places, sample = F.class_center_sample(paddle.to_tensor([11, 5, 1, 5]), 20, samples)
    assert places.tolist() == [2, 1, 0, 1] and sample.tolist()[:3] == [1, 5, 11]
    assert len(sample) == len(set(sample.tolist())) == count


def test_adaptive_softmax():
    layer = nn.AdaptiveLogSoftmaxWithLoss(4, 7, [2, 4], div_value=1.5, head_bias=True)
    x, label = paddle.to_tensor(X, "float32"), np.array([6, 0, 5])
    head = special.softmax(X @ layer.head_weight.numpy(), 1)
    tails = [special.softmax(X @ a.numpy() @ b.numpy(), 1) for a, b in layer.tail_weights]
    expected = np.log(np.hstack([head[:, :2], head[:, 2:3] * tails[0], head[:, 3:] * tails[1]]))
    output, loss = layer(x, paddle.to_tensor(label))
    np.testing.assert_allclose(layer.log_prob(x).numpy(), expected, 1e-5)
    np.testing.assert_allclose(output.numpy(), expected[range(3), label], 1e-5)
    assert loss.item() == -output.mean().item() and layer.predict(x).tolist() == list(expected.argmax(1))
    assert len(layer.parameters()) == 6


ONE, LOGITS = np.array([1]), noise(2, 1, 3)


@pytest.mark.parametrize(
    ("loss", "args", "message"),
    [
        (F.ctc_loss, (LOGITS, ONE[None], 3 * ONE, ONE), "input_lengths"),
        (F.ctc_loss, (LOGITS, ONE[None], ONE, 2 * ONE), "label_lengths"),
        (F.ctc_loss, (LOGITS, 3 * ONE[None], ONE, ONE), "index 3"),
        (F.ctc_loss, (LOGITS, ONE[None], ONE, ONE, 3), "blank"),
        (F.rnnt_loss, (LOGITS[None], ONE[None], ONE, ONE), "longer than every label"),
        (F.gaussian_nll_loss, (X, Y, Z), "must not be negative"),
        (F.multi_margin_loss, (X, CLASSES + 1), "index 4"),
        (F.triplet_margin_loss, (X, Y[:2], Z), "`positive` has shape"),
        (F.hsigmoid_loss, (X, CLASSES, 3, Y), "index 3"),
        (F.gather_tree, (np.ones((2, 1, 1), int),) * 2, "index 1"),
    ],
)
def test_bad_input(loss, args, message):
    with pytest.raises((ValueError, IndexError), match=message):
        loss(*tensors(*args))
