"""`paddle.compat.nn` and `paddle.nn.attention`."""

import numpy as np
import pytest
from scipy.special import softmax

import paddle
from paddle.compat import nn
from paddle.compat.nn import functional as F
from paddle.nn.attention import SDPBackend, sdpa_kernel

from modes import assert_gives, assert_refuses, ramp


def noise(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


@pytest.mark.parametrize(("mode", "numpy_mode"), [("constant",) * 2, ("reflect",) * 2, ("circular", "wrap")])
def test_pad_starts_from_the_last_axis(mode, numpy_mode):
    x = ramp(2, 3, 4)
    assert_gives(np.pad(x, [(0, 0), (0, 0), (1, 2)], numpy_mode), lambda x: F.pad(x, [1, 2], mode), x)
    assert_gives(
        np.pad(x, [(0, 1), (2, 0), (1, 2)], numpy_mode), lambda x: F.pad(x, [1, 2, 2, 0, 0, 1], mode), x
    )
    assert_refuses(ValueError, "only 1 axes", lambda x: F.pad(x, [1] * 4, mode), ramp(3))


@pytest.mark.parametrize(("rank", "axis"), [(1, 0), (2, 1), (3, 0), (4, 1)])
def test_the_default_axis_of_softmax(rank, axis):
    assert_gives(softmax(noise(*[2] * rank), axis), nn.Softmax(), noise(*[2] * rank))


def test_linear():
    layer, x = nn.Linear(4, 3, dtype="float64"), noise(2, 4)
    before = layer.weight.numpy()
    np.testing.assert_allclose(layer(paddle.to_tensor(x)), x @ before.T + layer.bias.numpy())
    layer.reset_parameters()
    assert (layer.weight.numpy() != before).all() and layer.weight.abs().max() <= 0.5
    assert nn.Linear(1, 1, bias=False).bias is None


def test_windows():
    x = np.ones((1, 1, 2, 2))
    assert_gives(x / 4, nn.AvgPool2d(2, padding=1), x)
    assert_gives(x[0], nn.AvgPool1d(2, padding=1, count_include_pad=False), x[0])
    assert_gives([[[[[2.0]]]]], nn.AvgPool3d((1, 2, 2), divisor_override=2), x[None])
    assert_gives([[[0], [2], [6], [8]]], nn.Unfold(2, 2), ramp(1, 1, 3, 3))


def test_attention_takes_heads_first():
    q, k = noise(2, 3, 4), noise(1, 5, 4)
    expected = softmax(q @ k.swapaxes(1, 2) / 2, -1) @ k
    with sdpa_kernel([SDPBackend.MATH, SDPBackend.FLASH_ATTENTION]):
        assert_gives(
            expected, lambda q, k: F.scaled_dot_product_attention(q, k, k, enable_gqa=True), q, k, unknown=()
        )
    assert_refuses(
        RuntimeError, "not both", lambda q: F.scaled_dot_product_attention(q, q, q, q, is_causal=True), q
    )
    with pytest.raises(TypeError, match="SDPBackend"), sdpa_kernel(1):
        pass


@pytest.mark.parametrize("kdim", [4, 3])
def test_multihead_attention(kdim):
    layer = nn.MultiheadAttention(4, 2, 0.5, True, True, True, kdim, kdim, dtype="float64").eval()
    state = {name: noise(*x.shape) + n for n, (name, x) in enumerate(layer.state_dict().items())}
    state = {name: np.sin(x) for name, x in state.items()}
    layer.set_state_dict(state)
    query, key, padding = noise(3, 2, 4), noise(5, 2, kdim), np.arange(5) >= np.array([[5], [2]])

    def projected(x, index):
        weight, bias = (
            np.split(state[f"in_proj_{role}"], 3)[index]
            if kdim == 4
            else state[f"{'qkv'[index]}_proj_{role}"]
            for role in ("weight", "bias")
        )
        x = x @ weight.T + bias
        if index:
            x = np.concatenate([x, state[f"bias_{'qkv'[index]}"].repeat(2, 1), np.zeros((1, 2, 4))])
        return x.reshape(-1, 2, 2, 2).transpose(1, 2, 0, 3)

    hidden = np.pad(padding[:, None, None] | (np.tri(3, 5) == 0), [(0, 0)] * 3 + [(0, 2)])
    weights = softmax(
        np.where(hidden, -np.inf, projected(query, 0) @ projected(key, 1).swapaxes(2, 3) / 2**0.5), -1
    )
    joined = (weights @ projected(key, 2)).transpose(2, 0, 1, 3).reshape(3, 2, 4)
    expected = joined @ state["out_proj.weight"].T + state["out_proj.bias"]
    query, key, padding = map(paddle.to_tensor, (query, key, padding))
    for attend in (layer.forward, paddle.jit.to_static(layer.forward, full_graph=True)):
        out, averaged = attend(query, key, key, padding, is_causal=True)
        np.testing.assert_allclose(out, expected)
        np.testing.assert_allclose(averaged, weights.mean(1))
    by_head = paddle.to_tensor(hidden[1, :, :, :5].repeat(2, 0))
    out, none = layer(query[:, 1], key[:, 1], key[:, 1], need_weights=False, attn_mask=by_head)
    np.testing.assert_allclose(out, expected[:, 1])
    assert none is None
