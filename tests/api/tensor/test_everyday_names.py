"""Norms, grids, shifts, accuracy, and PyTorch's spellings of keywords."""

import numpy as np
import pytest

import paddle

from modes import in_both_modes, ramp1, same


@in_both_modes
@pytest.mark.parametrize(("p", "axis"), [(None, None), (3, 1), (2, (0, 1)), ("fro", (0, 2)), (1, (2, 1))])
def test_norm(run, p, axis):
    found = run(lambda x: paddle.norm(x, ord=p, dim=axis), ramp1(2, 3, 2))
    np.testing.assert_allclose(found, np.linalg.norm(ramp1(2, 3, 2), p, axis))


def test_the_norm_of_zeros_has_a_gradient():
    x = paddle.zeros([2], requires_grad=True)
    x.norm().backward()
    assert x.grad.tolist() == [0, 0]


@in_both_modes
@pytest.mark.parametrize("indexing", ["ij", "xy"])
def test_meshgrid(run, indexing):
    vectors = ramp1(2), ramp1(3), ramp1(4)
    found = run(lambda *vectors: paddle.meshgrid(vectors, indexing=indexing), *vectors)
    same(found, np.meshgrid(*vectors, indexing=indexing))


@in_both_modes
def test_shift_operators(run):
    x = np.array([1, 5], np.int32)
    same(run(lambda x: [x << 2, -x >> 1, 1 << x], x), [x << 2, -x >> 1, 1 << x])


@in_both_modes
def test_accuracy(run):
    scores, labels = np.array([[3.0, 2, 1], [1, 2, 3]]), np.array([[1], [0]])
    same(run(lambda *batch: paddle.metric.accuracy(*batch, k=2), scores, labels), np.float32(0.5))


def test_keywords_of_pytorch():
    x = paddle.to_tensor(ramp1(2, 3))
    joined = paddle.cat(tensors=x.chunk(3, dim=1), dim=0)
    same(joined.unsqueeze(dim=0).flatten(start_dim=1), ramp1(2, 3).T.reshape(1, 6))
    same(x.transpose(dim0=0, dim1=1).permute(1, 0).argmax(dim=1), [2, 2])
