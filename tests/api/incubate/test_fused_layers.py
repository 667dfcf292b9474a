"""The fused transformer layers, against `nn.TransformerEncoderLayer` with the same weights."""

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.incubate import nn as fused


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def plain_layer(norm_first, activation="relu"):
    layer = nn.TransformerEncoderLayer(4, 2, 6, 0.0, activation, normalize_before=norm_first)
    for parameter in layer.parameters():
        parameter.set_value(paddle.randn(parameter.shape) / 2)
    return layer


def weights_of(layer):
    """In the order of `fused_multi_transformer`."""
    attention = layer.self_attn
    projections = attention.q_proj, attention.k_proj, attention.v_proj
    qkv = paddle.stack([x.weight.t() for x in projections]).reshape([3, 2, 2, 4])
    bias = paddle.stack([x.bias for x in projections]).reshape([3, 2, 2])
    others = attention.out_proj, layer.norm2, layer.linear1, layer.linear2
    return [*layer.norm1.parameters(), qkv, bias, *(x for part in others for x in part.parameters())]


def causal(length):
    return paddle.tril(paddle.ones([length, length], "bool"))


@pytest.mark.parametrize("norm_first", [False, True])
def test_encoder_layer(norm_first):
    plain, x = plain_layer(norm_first), paddle.randn([2, 3, 4]).requires_grad_()
    layer = fused.FusedTransformerEncoderLayer(4, 2, 6, 0.3, normalize_before=norm_first).eval()
    weights = weights_of(plain)
    for parameter, index in zip(layer.parameters(), (2, 3, 4, 5, 0, 1, 8, 9, 10, 11, 6, 7), strict=True):
        parameter.set_value(weights[index])
    out, expected = layer(x, causal(3)), plain(x, causal(3))
    close(out, expected)
    close(paddle.grad((out**3).sum(), x), paddle.grad((expected**3).sum(), x))
    _, cache = layer(x[:, :2], causal(2), paddle.zeros([2, 2, 2, 0, 2]))
    last, cache = layer(x[:, 2:], cache=cache)
    close(last, expected[:, 2:])
    assert cache.shape == [2, 2, 2, 3, 2]


def test_attention_with_its_weight_transposed():
    first, second = (fused.FusedMultiHeadAttention(4, 2, 0, 0, transpose_qkv_wb=x) for x in (False, True))
    second.qkv_weight.set_value(first.qkv_weight.reshape([12, 4]).t())
    second.linear_weight.set_value(first.linear_weight)
    x = paddle.randn([1, 3, 4])
    close(first(x), second(x, x, x))
    with pytest.raises(NotImplementedError, match="other than the query"):
        first(x, x + 1)


def test_downscaling_reaches_both_dropouts():
    x, qkv, out = paddle.randn([1, 3, 4]), paddle.randn([3, 2, 2, 4]), paddle.randn([4, 4])
    options = {"pre_layer_norm": True, "training": False, "add_residual": False}
    attend = fused.functional.fused_multi_head_attention
    close(attend(x, qkv, out, mode="downscale_in_infer", **options), attend(x, qkv, out, **options) / 4)


def test_bias_dropout_residual_layer_norm():
    layer, x = fused.FusedBiasDropoutResidualLayerNorm(4, 1.0), paddle.randn([2, 4])
    close(layer(x * x, x), nn.functional.layer_norm(x, 4))
    close(layer.eval()(x * x, x), nn.functional.layer_norm(x * x + x, 4))


@pytest.mark.parametrize("convert", [lambda f: f, lambda f: paddle.jit.to_static(f, full_graph=True)])
def test_multi_transformer_decodes_through_its_caches(convert):
    first, second, x = plain_layer(True, "gelu"), plain_layer(True, "gelu"), paddle.randn([1, 3, 4])
    weights = [[a.detach(), b.detach()] for a, b in zip(weights_of(first), weights_of(second))]
    expected, caches = second(first(x, causal(3)), causal(3)), list(paddle.zeros([2, 2, 1, 2, 3, 2]).unbind())
    caches = [cache.clone() for cache in caches]

    @convert
    def step(x, **options):
        return fused.functional.fused_multi_transformer(x, *weights, cache_kvs=caches, **options)[0]

    close(step(x[:, :2], attn_mask=causal(2)), expected[:, :2])
    close(step(x[:, 2:], time_step=paddle.to_tensor([2])), expected[:, 2:])
    with pytest.raises((ValueError, IndexError)):
        step(x[:, 2:], time_step=paddle.to_tensor([3]))


def test_multi_transformer_has_paddles_parameters():
    with paddle.utils.unique_name.guard():
        layer = fused.FusedMultiTransformer(
            4,
            2,
            3,
            activation="swiglu",
            num_layers=1,
            gqa_group_size=1,
            trans_qkvw=False,
            norm_type="rmsnorm",
            qkv_bias_attrs=paddle.ParamAttr(),
        )
    shapes = {
        key.removeprefix("fused_multi_transformer_0."): x.shape for key, x in layer.state_dict().items()
    }
    assert shapes == {
        "w_0": [4],
        "w_1": [4, 4, 2],
        "b_0": [4, 2],
        "w_2": [4, 4],
        "w_3": [4],
        "w_4": [4, 6],
        "w_5": [3, 4],
    }
    layer(paddle.randn([1, 3, 4])).square().sum().backward()
    assert all(x.grad.abs().sum() > 0 for x in layer.parameters())


def test_a_saved_layer_takes_other_sizes(tmp_path):
    layer, x = fused.FusedTransformerEncoderLayer(4, 2, 6).eval(), paddle.randn([2, 3, 4])
    paddle.jit.save(layer, str(tmp_path / "m"), [paddle.static.InputSpec([-1, -1, 4])])
    close(paddle.jit.load(str(tmp_path / "m"))(x), layer(x))
