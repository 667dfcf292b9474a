"""The FlashAttention and sparse forms, against dense attention under the mask that each describes."""

import itertools

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle.nn.functional.flash_attention import flash_attention, flash_attn_unpadded

from engine.ops.sample import integers, noise
from modes import assert_gives, eagerly, gradient

Q, K, V = noise(2, 4, 4, 3), noise(2, 4, 2, 3, seed=1), noise(2, 4, 2, 3, seed=2)
ROW, COLUMN = np.ogrid[:4, :4]
BOUNDS_Q, BOUNDS_K = np.array([0, 1, 1, 4], "int32"), np.array([0, 3, 4, 8], "int32")
PACKED = Q[0], K.reshape(8, 2, 3), V.reshape(8, 2, 3)


def powers(q, k, visible, scale=3**-0.5):
    k = k.repeat(q.shape[-2] // k.shape[-2], -2)
    return np.exp(np.einsum("...qhd,...khd->...hqk", q, k) * scale) * visible


def attend(q, k, v, visible=True, scale=3**-0.5):
    weights = powers(q, k, visible, scale)
    weights = weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300)
    return np.einsum("...hqk,...khd->...qhd", weights, v.repeat(q.shape[-2] // v.shape[-2], -2))


def within_sequences(before=8, after=8):
    visible = np.zeros((4, 8), bool)
    for (q0, q1), (k0, k1) in zip(itertools.pairwise(BOUNDS_Q), itertools.pairwise(BOUNDS_K)):
        for i, j in itertools.product(range(q0, q1), range(k0, k1)):
            visible[i, j] = -before <= (j - k1) - (i - q1) <= after
    return visible


def test_flash_attention_and_its_packed_form():
    expected = attend(Q, K, V, COLUMN <= ROW)
    assert_gives(expected, lambda *x: flash_attention(*x, causal=True)[0], Q, K, V, unknown=(0, 1))
    qkv = np.concatenate([Q.reshape(2, 4, 2, 2, 3), K[:, :, None], V[:, :, None]], 2)
    assert_gives(expected, lambda x: F.flash_attn_qkvpacked(x, causal=True)[0], qkv)
    weights = eagerly(lambda x: F.flash_attn_qkvpacked(x, return_softmax=True)[1], qkv)
    np.testing.assert_allclose(weights.sum(-1), np.ones((2, 4, 4)))


@pytest.mark.parametrize("causal", [False, True])
def test_sequences_do_not_see_each_other(causal):
    expected = attend(*PACKED, within_sequences(after=0 if causal else 8), 0.4)
    function = lambda *x: flash_attn_unpadded(*x, 3, 4, 0.4, causal=causal)[0]  # noqa: E731
    assert_gives(expected, function, *PACKED, BOUNDS_Q, BOUNDS_K)


def test_a_sequence_longer_than_stated_is_refused():
    with pytest.raises(IndexError, match="out of range"):
        eagerly(lambda *x: flash_attn_unpadded(*x, 2, 4, 0.4)[0], *PACKED, BOUNDS_Q, BOUNDS_K)


def test_padding_between_sequences_is_ignored():
    qkv, bounds = noise(6, 3, 2, 3), np.array([0, 2, 5], "int32")
    qkv[2] = np.nan
    first, second = (attend(*part.swapaxes(0, 1), scale=0.4) for part in (qkv[:2], qkv[3:]))
    expected = np.concatenate([first, np.zeros((1, 2, 3)), second])

    def function(x):
        return F.flash_attn_varlen_qkvpacked(x, *[paddle.to_tensor(bounds)] * 2, 3, 3, 0.4)[0]

    assert_gives(expected, function, qkv)
    assert np.isfinite(gradient(function, qkv)).all()


def test_version_3_has_windows_used_lengths_and_a_second_query():
    visible, used, qv = within_sequences(1, 0), np.array([2, 1, 4], "int32"), noise(4, 4, 3, seed=3)
    visible[0] = [True, True, *[False] * 6]
    both = np.concatenate([PACKED[0], qv], -1), np.concatenate(PACKED[1:], -1)

    def function(q, k, v, bounds_q, bounds_k, used, qv):
        return F.flash_attention_v3_varlen(
            q, k, v, bounds_q, bounds_k, 3, 4, None, used, qv=qv, window_size=(1, 0)
        )

    arrays = *PACKED, BOUNDS_Q, BOUNDS_K, used, qv
    assert_gives(attend(*both, PACKED[2], visible, 6**-0.5), lambda *x: function(*x)[0], *arrays)
    assert_gives(np.log(powers(*both, visible, 6**-0.5).sum(-1)), lambda *x: function(*x)[1], *arrays)


@pytest.mark.parametrize(
    ("causal", "count", "hidden"),
    [
        (True, 1, lambda a: (a <= ROW) | (COLUMN > ROW)),
        (True, 2, lambda a, b: ((a <= ROW) & (b > ROW)) | (COLUMN > ROW)),
        (False, 2, lambda a, b: (a <= ROW) | (b > ROW)),
        (False, 4, lambda a, b, c, d: ((a <= ROW) & (b > ROW)) | ((c <= ROW) & (d > ROW))),
    ],
)
def test_flashmask_hides_runs_of_rows(causal, count, hidden):
    bounds = integers(0, 5, 2, 2, 4, count, dtype="int32")
    visible = ~hidden(*np.moveaxis(bounds, 3, 0)[..., None, :]).repeat(2, 1)
    assert_gives(
        attend(Q, K, V, visible), lambda *x: F.flashmask_attention(*x, causal=causal), Q, K, V, bounds
    )


def test_flashmask_windows_and_blocks():
    expected = attend(Q, K, V, (COLUMN >= ROW - 2) & (COLUMN <= ROW + 1))
    expected[1], blocks = 0, np.array([1, 0], "int32").reshape(2, 1, 1, 1)
    function = lambda q, k, v, kept: F.flashmask_attention(q, k, v, window_size=(2, 1), block_mask=kept)  # noqa: E731
    assert_gives(expected, function, Q, K, V, blocks)


def test_a_returned_seed_repeats_the_dropout():
    operands = [paddle.to_tensor(x) for x in (Q, K, V)]
    out, seed = F.flashmask_attention(*operands, dropout=0.5, return_seed_offset=True)
    assert paddle.equal_all(out, F.flashmask_attention(*operands, dropout=0.5, fixed_seed_offset=seed))
    assert not paddle.equal_all(out, F.flashmask_attention(*operands, dropout=0.5))


def test_sparse_attention_reads_compressed_rows():
    offsets = np.array([[[0, 2, 2, 3, 5], [0, 1, 2, 3, 4]]], "int32")
    columns = np.array([[[0, 3, 1, 2, 3], [0, 1, 2, 3, 99]]], "int32")
    visible = np.array([[[1, 0, 0, 1], [0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1]], np.eye(4)])
    padding, allowed = np.array([[1.0, 0, 1, 1]]), 1 - np.eye(4, k=3)
    operands = K[:1], K[1:], V[:1]
    expected = attend(*operands, visible * padding * allowed).swapaxes(1, 2)
    assert_gives(
        expected,
        F.sparse_attention,
        *(x.swapaxes(1, 2) for x in operands),
        offsets,
        columns,
        padding,
        allowed,
    )
