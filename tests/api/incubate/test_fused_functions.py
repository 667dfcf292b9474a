"""The fused functions, against the plain ones that they stand for."""

import numpy as np
import pytest
from scipy.special import softmax

import paddle
from paddle import incubate
from paddle.incubate.nn import attn_bias
from paddle.incubate.nn import functional as F
from paddle.incubate.nn.memory_efficient_attention import memory_efficient_attention
from paddle.nn import functional as plain

from modes import assert_refuses, converted, eagerly, in_both_modes, statically


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-9)


def attention(q, k, v, bias=0):
    """Of `[..., time, features]`."""
    return softmax(q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1]) + bias, -1) @ v


@in_both_modes
def test_norms_give_their_sum_and_statistics(run):
    x, residual, scale = noise(2, 3, 4), noise(2, 3, 4, seed=1), noise(4)
    total = x + scale + 2 * residual
    out, summed, mean, factor = run(
        lambda x, r, s: F.fused_layer_norm(x, s, None, 1e-5, 2, -1, s, r), x, residual, scale
    )
    close(summed, total), close(mean, total.mean(-1).ravel())
    close(out, (total - mean.reshape(2, 3, 1)) * factor.reshape(2, 3, 1) * scale)
    close(
        run(lambda x, r, s: F.fused_layer_norm(x, None, None, 1e-5, 2, 2, s, r)[0], x, residual, scale), total
    )
    for norm in (lambda x, s: F.fused_rms_norm(x, s, None, 1e-5, 2), F.fused_rms_norm_ext):
        close(run(norm, x, scale)[0], x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * scale)
    close(run(F.fast_ln, x, scale, scale)[2], (x.var(-1) + 1e-5) ** -0.5)


def test_layer_norm_has_the_gradients_of_its_parts():
    x, residual = (paddle.to_tensor(noise(2, 4, seed=n), stop_gradient=False) for n in (0, 1))
    scale = paddle.to_tensor(noise(4))
    fused = F.fused_layer_norm(x, scale, None, 1e-5, 3, residual=residual)[0]
    expected = plain.layer_norm(x + 3 * residual, 4, scale)
    close(paddle.grad(fused.sum(), [x, residual]), paddle.grad(expected.sum(), [x, residual]))


def test_dropout_add_drops_only_its_first_operand():
    x = paddle.ones([400]).requires_grad_()
    out = F.fused_dropout_add(x, x.detach() * 10, 0.5)
    out.sum().backward()
    assert set(out.tolist()) == {10, 12}
    close(x.grad, out.detach() - 10)
    assert set(incubate.nn.FusedDropoutAdd(0.25, "downscale_in_infer").eval()(x, x).tolist()) == {1.75}
    assert len(set(incubate.nn.FusedDropout(0.5, axis=1)(paddle.ones([50, 1])).flatten().tolist())) == 1


def test_products_narrow_under_autocast():
    x = paddle.ones([2, 2])
    with paddle.amp.auto_cast(dtype="bfloat16"):
        out = F.fused_linear_activation(x, -x, paddle.to_tensor([1.0, 3]), activation="relu")
    assert (out.dtype, out.tolist()) == (paddle.bfloat16, [[0, 1], [0, 1]])


@in_both_modes
@pytest.mark.parametrize("neighbours", [False, True])
def test_rotary_scores_depend_on_the_distance_alone(run, neighbours):
    def scores(q, k, positions):
        q, k, v = F.fused_rotary_position_embedding(
            q.reshape([1, -1, 1, 4]),
            k.reshape([1, -1, 1, 4]),
            position_ids=positions,
            use_neox_rotary_style=neighbours,
        )
        assert v is None
        return q[0, :, 0] @ k[0, :, 0].t()

    q, k, positions = noise(3, 4), noise(3, 4, seed=1), np.array([[0, 1, 5]])
    close(run(scores, q, k, positions), run(scores, q, k, positions + 1000))
    assert not np.allclose(run(scores, q, k, positions), q @ k.T)


def test_rotary_embedding_refuses_bad_operands():
    rotate, x, table = F.fused_rotary_position_embedding, noise(1, 2, 1, 4), noise(3, 4)
    assert_refuses(ValueError, "even number", rotate, x[..., :3])
    assert_refuses(ValueError, "or neither", lambda x, sin: rotate(x, sin=sin), x, table)
    assert_refuses(ValueError, "`sin` has shape", lambda x, t: rotate(x, sin=t, cos=t), x, table[:, :2])
    with pytest.raises(ValueError, match="1 positions"):
        eagerly(lambda x, t: rotate(x, sin=t, cos=t), x, table[:1])
    with pytest.raises(IndexError):
        eagerly(lambda x, t, at: rotate(x, sin=t, cos=t, position_ids=at), x, table, np.array([[0, 3]]))


@pytest.mark.parametrize("run", [eagerly, statically])
def test_variable_length_attention_ignores_the_padding(run):
    q, k, mask = noise(2, 2, 3, 4), noise(2, 1, 4, 4, seed=1), noise(2, 1, 5, 5)
    q[0, :, 2:] = k[0, :, 3:] = np.nan
    lengths = np.array([[2], [3]], "int32")

    def attend(q, k, lengths, mask):
        return F.variable_length_memory_efficient_attention(q, k, k, lengths, lengths, mask, None, True, 1)

    out = run(attend, q, k, lengths, mask)
    for row, n in enumerate((2, 3)):
        bias = np.where(np.tri(n, n + 1, 1), mask[row, :, :n, : n + 1], -np.inf)
        close(out[row, :, :n], attention(q[row, :, :n], k[row, :, : n + 1], k[row, :, : n + 1], bias))
    close(out[0, :, 2:], 0)


@pytest.mark.parametrize("run", [eagerly, statically, converted])
@pytest.mark.parametrize(
    ("make", "visible"),
    [
        (attn_bias.LowerTriangularMask, [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]]),
        (lambda: attn_bias.LowerTriangularMask().add_bias(paddle.zeros([4], "float64")), np.tri(3, 4)),
        (
            lambda: attn_bias.BlockDiagonalMask.from_seqlens([2, 1], [3, 1]),
            [[1, 1, 1, 0]] * 2 + [[0, 0, 0, 1]],
        ),
        (
            lambda: attn_bias.BlockDiagonalCausalMask.from_seqlens([2, 1], [3, 1]),
            [[1, 0, 0, 0], [1, 1, 0, 0], [0, 0, 0, 1]],
        ),
    ],
)
def test_memory_efficient_attention(run, make, visible):
    q, k, bias = noise(1, 3, 2, 2), noise(1, 4, 2, 2, seed=1), np.where(visible, 0, -np.inf)
    close(make().materialize([3, 4], "float64"), bias)
    out = run(lambda q, k: memory_efficient_attention(q, k, k, make()), q, k)
    close(out.swapaxes(1, 2), attention(*(x.swapaxes(1, 2) for x in (q, k, k)), bias))


def test_a_block_mask_splits_what_it_joined():
    parts = [paddle.rand([2, 3, 1, 2]), paddle.rand([1, 4, 1, 2])]
    mask, joined = attn_bias.BlockDiagonalMask.from_tensor_list(parts)
    assert (joined.shape, mask.q_seqinfo.seqstart_py) == ([1, 10, 1, 2], [0, 3, 6, 10])
    for part, again in zip(parts, mask.make_causal().split(joined), strict=True):
        close(again, part)


@in_both_modes
def test_small_operators(run):
    x = noise(1, 2, 3, 3)
    close(run(incubate.softmax_mask_fuse, x, x[:, :1]), softmax(x + x[:, :1], -1))
    close(np.triu(run(incubate.softmax_mask_fuse_upper_triangle, x), 1), 0)
    close(run(lambda x: [incubate.identity_loss(x, how) for how in (0, "mean")], x), [x.sum(), x.mean()])
    rows = np.arange(40.0).reshape(4, 5, 2)
    shuffled = run(lambda x: incubate.layers.shuffle_batch(x, 3), rows)
    close(np.sort(shuffled.reshape(-1, 2), 0), rows.reshape(-1, 2))
    close(shuffled, eagerly(lambda x: incubate.layers.shuffle_batch(x, 3), rows))
    assert (shuffled != rows).any() and (shuffled[..., 1] == shuffled[..., 0] + 1).all()


def test_inference_compiles_without_gradients():
    class Model(paddle.nn.Linear):
        @incubate.inference(precision_mode="bfloat16")
        def narrow(self, x):
            return self.forward(x)

    model, x = Model(2, 3), paddle.rand([1, 2])
    expected = model(x)
    assert model.narrow(x).dtype == paddle.bfloat16 and not incubate.jit.is_inference_mode(model)
    assert incubate.jit.is_inference_mode(incubate.inference(model)) and model(x).stop_gradient
    np.testing.assert_allclose(model(x), expected, atol=1e-6)


def test_what_is_left_out_refuses_by_name():
    x = paddle.ones([1, 2])
    with pytest.raises(NotImplementedError, match="quant_scale"):
        F.fused_rms_norm(x, None, None, 1e-5, quant_scale=0.5)
    with pytest.raises(NotImplementedError, match="moe_gate_dispatch_permute"):
        F.moe_gate_dispatch_permute(x, x, x)
    with pytest.raises(NotImplementedError, match="tensor parallelism"):
        incubate.nn.FusedFeedForward(2, 2, nranks=2, ring_id=0)
    with pytest.raises(TypeError, match="needs a dict"):
        incubate.autotune.set_config(3)
