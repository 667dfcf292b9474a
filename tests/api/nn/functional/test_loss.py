import numpy as np
import pytest
from numpy import inf
from scipy import special

import paddle
import paddle.nn.functional as F
from paddle import nn

from modes import assert_gives, assert_refuses, gradient

LOGITS = np.array([[1.0, 2, 3], [1, 0, -1], [0, 0, 2]])
SURPRISE = -special.log_softmax(LOGITS, 1)
CORNERS = SURPRISE[0, 0] + SURPRISE[2, 2]


@pytest.mark.parametrize(("ignored", "divisor"), [(255, 2), (1, 2), (-100, 3)])
def test_mean_counts_ignored_samples_only_for_a_negative_index(ignored, divisor):
    labels = np.array([0, ignored, 2])
    assert_gives(CORNERS / divisor, nn.CrossEntropyLoss(ignore_index=ignored), LOGITS, labels)
    assert_gives(CORNERS / 2, nn.NLLLoss(ignore_index=ignored), -SURPRISE, labels)


def test_all_samples_ignored():
    assert_gives(0, nn.CrossEntropyLoss(ignore_index=1), LOGITS, np.ones(3, "int64"))


@pytest.mark.parametrize("shape", [(3,), (3, 1)])
def test_unreduced_loss_has_the_shape_of_the_labels(shape):
    labels = np.arange(3, dtype="int32").reshape(shape)
    assert_gives(SURPRISE.diagonal().reshape(shape), nn.CrossEntropyLoss(reduction="none"), LOGITS, labels)
    assert_gives(SURPRISE.diagonal()[:, None], F.softmax_with_cross_entropy, LOGITS, labels)


def test_classes_on_another_axis():
    layer = nn.CrossEntropyLoss(reduction="sum", axis=1)
    assert_gives(SURPRISE.trace(), layer, LOGITS.T[None], np.arange(3)[None], unknown=(0, 1, 2))


@pytest.mark.parametrize("labels", [np.arange(3), np.arange(3)[:, None], np.eye(3)])
def test_smoothing_takes_any_form_of_label(labels):
    expected = 0.7 * SURPRISE.diagonal().mean() + 0.3 * SURPRISE.mean()
    assert_gives(expected, nn.CrossEntropyLoss(label_smoothing=0.3), LOGITS, labels)


@pytest.mark.parametrize(
    ("x", "label", "settings", "slopes"),
    [
        ([0, 0, -inf], [0], {}, [-0.5, 0.5, 0]),
        ([0, 0, -inf], [1.0, 0, 0], {"soft_label": True}, [-0.5, 0.5, 0]),
        ([0.5, 0.5, 0], [0], {"use_softmax": False}, [-2, 0, 0]),
        ([0.5, 0.5, 0], [1.0, 0, 0], {"use_softmax": False, "soft_label": True}, [-2, 0, 0]),
    ],
)
def test_an_impossible_class_that_is_not_the_label_does_no_harm(x, label, settings, slopes):
    def loss(x):
        return F.cross_entropy(x, paddle.to_tensor([label]), **settings)

    assert_gives(np.log(2), loss, np.array([x]))
    np.testing.assert_allclose(gradient(loss, np.array([x])), [slopes])


def test_binary_cross_entropy_of_certain_predictions():
    truth = np.array([1.0, 0, 0, 1])
    assert_gives([100, 100, 0, 0], nn.BCELoss(reduction="none"), np.array([0.0, 1, 0, 1]), truth)
    assert_gives(
        [1e9, inf, 0, 0], nn.BCEWithLogitsLoss(reduction="none"), np.array([-1e9, inf, -inf, inf]), truth
    )


def test_binary_weights():
    def loss(x, label, weight):
        return nn.BCEWithLogitsLoss(weight, "none", weight)(x, label)

    assert_gives(np.log(2) * np.array([9, 3]), loss, np.zeros(2), np.array([1.0, 0]), np.full(2, 3.0))


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (nn.MSELoss(), 5),
        (nn.L1Loss("sum"), 4),
        (F.square_error_cost, [1, 9]),
        (nn.SmoothL1Loss("none", 2.0), [0.5, 4]),
        (nn.SmoothL1Loss("none", 2.0, is_huber=False), [0.25, 2]),
        (nn.KLDivLoss("batchmean"), 1),
    ],
)
def test_losses_of_a_pair(loss, expected):
    assert_gives(expected, loss, np.array([-1.0, -2]), np.array([0.0, 1]))


@pytest.mark.parametrize(
    ("error", "reason", "function", "label"),
    [
        (IndexError, "index 3 is out of range", F.cross_entropy, [0, 3, 1]),
        (IndexError, "index -1 is out of range", F.nll_loss, [0, -1, 1]),
        (ValueError, "`label` has shape", F.cross_entropy, [0, 1]),
        (ValueError, "`label` has shape", F.cross_entropy, LOGITS),
        (ValueError, "`label` has shape", F.smooth_l1_loss, LOGITS[0]),
        (ValueError, "`weight` has shape", lambda x, y: F.cross_entropy(x, y, paddle.ones([2])), [0, 1, 2]),
        (ValueError, "`label_smoothing`", nn.CrossEntropyLoss(label_smoothing=2), [0, 1, 2]),
        (ValueError, "`reduction` is 'max'", lambda x, y: F.mse_loss(x, y, "max"), LOGITS),
        (ValueError, "holds 2.0", F.binary_cross_entropy, LOGITS),
    ],
)
def test_bad_input(error, reason, function, label):
    assert_refuses(error, reason, function, LOGITS, np.array(label))


@pytest.mark.parametrize(
    ("loss", "expected"),
    [(F.mse_loss, 1e10), (F.l1_loss, 1e5), (F.smooth_l1_loss, 1e5 - 0.5), (F.kl_div, 1e5 * np.log(1e5))],
)
def test_a_loss_is_as_wide_as_its_widest_operand(loss, expected):
    out = loss(paddle.zeros([1], "float16"), paddle.full([1], 1e5))
    assert out.dtype == paddle.float32 and out.item() == pytest.approx(expected)


@pytest.mark.parametrize(
    "loss",
    [
        F.kl_div,
        F.log_loss,
        F.binary_cross_entropy,
        F.binary_cross_entropy_with_logits,
        lambda x, y: F.cross_entropy(x, y, soft_label=True),
        lambda x, y: F.gaussian_nll_loss(x, paddle.zeros_like(x), y),
    ],
)
def test_the_second_operand_is_a_constant(loss):
    x, y = (paddle.to_tensor([row], stop_gradient=False) for row in ([0.5, 0.5], [0.2, 0.8]))
    loss(x, y).sum().backward()
    assert x.grad.numpy().all() and y.grad is None


def test_soft_labels_are_taken_to_sum_to_one_in_the_gradient():
    label = paddle.to_tensor([[1.0, 1, 0]], "float64")
    slope = gradient(lambda x: F.cross_entropy(x, label, soft_label=True), LOGITS[:1])
    np.testing.assert_allclose(slope, special.softmax(LOGITS[:1]) - [1, 1, 0])


@pytest.mark.parametrize(("ignored", "kept", "divisor"), [(1, 3, 9), (255, 2, 6), (-100, 2, 3)])
def test_label_smoothing_ignores_only_what_is_no_class(ignored, kept, divisor):
    def loss(x, y):
        return F.cross_entropy(x, y, ignore_index=ignored, label_smoothing=0.3)

    target = 0.7 * np.eye(3)[[0, 2, 1]] + 0.1
    assert_gives((target * SURPRISE)[:kept].sum() / divisor, loss, LOGITS, np.array([0, 2, ignored]))
