"""Routing with a capacity, against loops over tokens."""

import numpy as np
import pytest

import paddle
from paddle.incubate.nn.functional import experts as F
from paddle.incubate.offloading import async_offload, create_async_load

RNG = np.random.default_rng(0)
X, SCORES = RNG.normal(size=(7, 3)), RNG.uniform(size=(7, 4))
CHOICES = np.argsort(-SCORES)[:, :2]
WEIGHTS = np.take_along_axis(SCORES, CHOICES, 1)


def tensors(*arrays):
    return [paddle.to_tensor(x, stop_gradient=np.asarray(x).dtype != float) for x in arrays]


@pytest.mark.parametrize("use_pad", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(("capacity", "first", "last"), [(9, 0, 4), (2, 0, 4), (3, 1, 3)])
def test_each_expert_takes_its_first_comers(use_pad, reverse, capacity, first, last):
    order = [(token, choice) for choice in (0, 1) for token in range(7)[:: -1 if reverse else 1]]
    owners, rows, weights, taken = [], np.zeros((2, 7), int), np.zeros((7, 2)), [0] * 4
    for expert in range(first, last):
        comers = [place for place in order if CHOICES[place] == expert][:capacity]
        for token, choice in comers:
            rows[choice, token], weights[token, choice] = len(owners), WEIGHTS[token, choice]
            owners.append(token)
        taken[expert] = len(comers)
        owners += [-1] * (capacity - len(comers)) * use_pad
    grouped = np.vstack([X, np.zeros(3)])[owners]
    found = F.moe_gate_dispatch_partial_nosoftmaxtopk(
        *tensors(X, WEIGHTS, CHOICES), 2, capacity, 4, use_pad, first, last, reverse
    )
    expected = grouped, weights, rows, owners, np.bincount(CHOICES.ravel()), taken
    for tensor, array in zip(found, expected, strict=True):
        np.testing.assert_array_equal(tensor.numpy(), array)


def test_experts_without_tokens_get_one_row_of_zeros():
    found = F.moe_gate_dispatch_partial_nosoftmaxtopk(
        *tensors(X, WEIGHTS, CHOICES), 2, 5, 6, False, 4, 6, False
    )
    assert found[0].tolist() == [[0, 0, 0]] and found[3].shape == [0] and not found[1].any()


def test_dispatching_and_combining_weights_each_token():
    x, scores = tensors(X, SCORES)
    grouped, weights, rows, totals, choices = F.moe_gate_dispatch(x, scores, None, 2, 7, True)
    assert choices.tolist() == CHOICES.tolist() and totals[-1] == 14
    combined = F.moe_combine(grouped, weights, rows.T)
    np.testing.assert_allclose(combined.numpy(), X * WEIGHTS.sum(1, keepdims=True))
    expected = paddle.grad(
        combined, [grouped, weights], out_grad := paddle.to_tensor(X[::-1]), retain_graph=True
    )
    with paddle.no_grad():
        rows_grad, terms = paddle._C_ops.moe_combine_grad(grouped, weights, rows.T, out_grad)
    assert rows_grad.allclose(expected[0]) and terms.sum(-1).allclose(expected[1])
    combined.sum().backward()
    np.testing.assert_allclose(x.grad.numpy(), WEIGHTS.sum(1, keepdims=True).repeat(3, 1))
    np.testing.assert_allclose(scores.grad.numpy().sum(1), 2 * X.sum(1))


def test_a_bias_changes_the_choice_but_not_the_weight():
    _, weights, *_, choices = F.moe_gate_dispatch(*tensors(X, SCORES, [0, 0, 0, 9.0]), 1, 7, True)
    assert choices.flatten().tolist() == [3] * 7 and weights.flatten().tolist() == SCORES[:, 3].tolist()


def test_the_balancing_loss():
    counts = np.bincount(CHOICES.ravel())
    expected = 4 * SCORES.mean(0) @ (counts / 7)
    assert F.cal_aux_loss(*tensors(SCORES, counts), None, None, 4, True, 2, 1e-6)[0].item() == pytest.approx(
        expected / 2
    )
    scores, *rest = tensors(SCORES, counts, np.ones(7, bool), np.ones(14, bool))
    loss, tokens, _ = F.cal_aux_loss(scores, *rest, 4, False, 2, 1e-6)
    assert (loss.item(), tokens.item()) == (pytest.approx(expected / 2), 14)
    np.testing.assert_allclose(paddle.grad(loss, scores)[0][0].numpy(), 4 * counts / 14**2)


def test_numbering_and_counting():
    ids, counts = tensors([[0, 1], [3, 2]], [2, 0, 1, 1])
    assert F.expand_modality_expert_id(ids, 2, 0, 1, False).tolist() == [[2, 3], [7, 6]]
    assert F.expand_modality_expert_id(ids, 0, 4, 0, True).tolist() == [[0, 5], [3, 6]]
    ranks, local = F.build_src_rank_and_local_expert_id(counts, counts.tolist(), 2)
    assert (ranks.tolist(), local.tolist()) == ([0, 0, 1, 1], [0, 0, 0, 1])
    assert F.int_bincount(paddle.to_tensor([-5, 1, 1, 3, 4, 9]), 1, 4).tolist() == [2, 0, 1]


def test_the_gradient_of_a_product():
    x, y, out_grad = tensors(X, SCORES, np.ones((3, 4)))
    x_grad, y_grad = paddle._C_ops.matmul_grad(x, y, out_grad, True, False)
    assert x_grad.allclose(y @ out_grad.T) and y_grad.allclose(x @ out_grad) and x.grad is None


def test_offloading_copies():
    copy, task = async_offload(source := paddle.ones([2]), create_async_load())
    source.zero_()
    task.cpu_wait()
    assert copy.tolist() == [1, 1] and copy.place.is_cpu_place()
