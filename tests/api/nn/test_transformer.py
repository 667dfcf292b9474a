import numpy as np
import pytest
from scipy.special import softmax

import paddle
import paddle.nn.functional as F
from paddle import nn


def noise(*shape):
    return paddle.to_tensor(np.random.default_rng(shape).standard_normal(shape, "float32"))


def linear(layer, x):
    return x @ layer.weight.numpy() + layer.bias.numpy()


def attend(layer, query, source, visible):
    heads = [
        np.split(linear(projection, x), layer.num_heads, -1)
        for projection, x in [(layer.q_proj, query), (layer.k_proj, source), (layer.v_proj, source)]
    ]
    parts = [
        softmax(np.where(visible, q @ k.mT / q.shape[-1] ** 0.5, -np.inf), -1) @ v for q, k, v in zip(*heads)
    ]
    return linear(layer.out_proj, np.concatenate(parts, -1))


def standard(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


@pytest.mark.parametrize("dtype", ["bool", "int64", "float32"])
def test_attention_with_each_kind_of_mask(dtype):
    layer, query, source = (
        nn.MultiHeadAttention(4, 2, kdim=3, vdim=3, need_weights=True),
        noise(2, 2, 4),
        noise(2, 3, 3),
    )
    visible = np.array([[True, False, True], [False, True, True]])
    mask = np.where(visible, 0, -1e9) if dtype == "float32" else visible
    out, weights = layer(query, source, source, paddle.to_tensor(mask.astype(dtype)))
    np.testing.assert_allclose(out.numpy(), attend(layer, query.numpy(), source.numpy(), visible), atol=1e-5)
    np.testing.assert_array_equal(weights.numpy() > 0, np.broadcast_to(visible, (2, 2, 2, 3)))


@pytest.mark.parametrize("before", [False, True])
def test_encoder_layer(before):
    layer, x = nn.TransformerEncoderLayer(4, 2, 6, normalize_before=before).eval(), noise(2, 3, 4)
    expected = x.numpy()
    for part in (
        lambda y: attend(layer.self_attn, y, y, True),
        lambda y: linear(layer.linear2, np.maximum(linear(layer.linear1, y), 0)),
    ):
        expected = expected + part(standard(expected)) if before else standard(expected + part(expected))
    np.testing.assert_allclose(layer(x).numpy(), expected, atol=1e-5)


def test_decoding_with_a_cache_equals_decoding_at_once():
    model, source, target = nn.Transformer(4, 2, 1, 2, 6).eval(), noise(2, 5, 4), noise(2, 3, 4)
    whole = model(source, target, tgt_mask=model.generate_square_subsequent_mask(3))
    memory = model.encoder(source)
    cache = model.decoder.gen_cache(memory)
    for time in range(3):
        out, cache = model.decoder(target[:, time : time + 1], memory, cache=cache)
        np.testing.assert_allclose(out.numpy()[:, 0], whole.numpy()[:, time], atol=1e-5)


def test_the_layers_of_a_stack_have_their_own_weights():
    first, second = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 6), 2).layers
    assert not paddle.allclose(first.linear1.weight, second.linear1.weight)


def test_causal_attention_with_shared_key_heads():
    q, k, v = noise(1, 3, 2, 4), noise(1, 3, 1, 4), noise(1, 3, 1, 4) + 1
    scores = q.numpy()[0].swapaxes(0, 1) @ k.numpy()[0, :, 0].T / 2
    expected = softmax(np.where(np.tri(3), scores, -np.inf), -1) @ v.numpy()[0, :, 0]
    out = F.scaled_dot_product_attention(q, k, v, is_causal=True)
    np.testing.assert_allclose(out.numpy()[0].swapaxes(0, 1), expected, atol=1e-5)


def test_heads_must_divide_the_features():
    with pytest.raises(ValueError, match="multiple of `num_heads`"):
        nn.MultiHeadAttention(5, 2)


def test_a_subclass_may_prepare_its_own_projections():
    class Uniform(nn.MultiHeadAttention):
        def _prepare_qkv(self, query, key, value, cache=None):
            q, k, v = super()._prepare_qkv(query, key, value, cache)
            return 0 * q, k, v

    np.testing.assert_allclose(Uniform(4, 2, need_weights=True)(noise(1, 5, 4))[1].numpy(), 0.2)


def test_an_integer_mask_is_scaled_and_added():
    mask = nn.layer.transformer._convert_attention_mask(paddle.to_tensor([0, 1, 2]), "float64")
    assert mask.dtype == paddle.float64 and mask.tolist() == [-1e9, 0, 1e9]
