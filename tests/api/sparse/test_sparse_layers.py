"""Sparse convolution, pooling, norms and attention, against dense ones under a mask."""

import numpy as np
import pytest

import paddle
import paddle.nn.functional as dense
from paddle.sparse import nn
from paddle.sparse.nn import functional as F

from modes import converted, eagerly, with_unknown_sizes


def noise(*shape, seed=0):
    return paddle.to_tensor(np.random.default_rng(seed).standard_normal(shape), stop_gradient=False)


def sites(*shape, channels=3, density=0.2):
    """A dense tensor, and the mask of its occupied sites."""
    mask = paddle.to_tensor(np.random.default_rng(1).random((*shape, 1)) < density).astype("float64")
    return noise(*shape, channels) * mask, mask


def close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual.numpy(), expected.numpy(), 1e-9, 1e-10)


def dense_conv(x, weight, bias=None, **options):
    rank = x.ndim - 2
    conv, data_format = (dense.conv2d, "NHWC") if rank == 2 else (dense.conv3d, "NDHWC")
    return conv(x, weight.transpose([rank + 1, rank, *range(rank)]), bias, data_format=data_format, **options)


@pytest.mark.parametrize(
    ("shape", "size", "options"),
    [
        ((2, 30, 31), (3, 2), {"padding": [1, 0, 0, 2]}),
        ((2, 5, 6, 7), (2, 3, 3), {"stride": [1, 2, 3], "padding": 1, "dilation": [2, 1, 1]}),
        ((1, 6, 5), (3, 3), {"stride": 2, "padding": "same"}),
    ],
)
def test_convolution(shape, size, options):
    (x, mask), weight, bias = sites(*shape), noise(*size, 3, 4), noise(4)
    out = (F.conv2d if len(size) == 2 else F.conv3d)(x.to_sparse_coo(len(shape)), weight, bias, **options)
    reached = dense_conv(mask, paddle.ones([*size, 1, 1], "float64"), **options) > 0.5
    expected = dense_conv(x, weight, bias, **options) * reached
    close(out.to_dense(), expected)
    assert out.nnz() == reached.sum()
    actual, wanted = (paddle.grad(y.square(), [x, weight, bias]) for y in (out.values(), expected))
    for pair in zip(actual, [wanted[0] * mask, *wanted[1:]]):
        close(*pair)


@pytest.mark.parametrize("dilation", [1, 2])
def test_submanifold_convolution_keeps_the_sites(dilation):
    (x, mask), weight, bias = sites(2, 5, 6, 7), noise(3, 3, 3, 3, 4), noise(4)
    out = F.subm_conv3d(x.to_sparse_coo(4), weight, bias, dilation=dilation, key="first")
    close(out.to_dense(), dense_conv(x, weight, bias, dilation=dilation, padding=dilation) * mask)
    assert out.nnz() == mask.sum()


@pytest.mark.parametrize("options", [{}, {"stride": 1, "padding": 1}, {"ceil_mode": True}])
def test_pooling_ignores_empty_sites(options):
    x, mask = sites(2, 5, 4, 7)
    expected = dense.max_pool3d(x - 99 * (1 - mask), 2, data_format="NDHWC", **options)
    close(nn.MaxPool3D(2, **options)(x.to_sparse_coo(4)).to_dense(), expected * (expected > -50))


def network():
    layers = nn.SubmConv3D(3, 4, 3), nn.BatchNorm(4), nn.LeakyReLU(0.1), nn.Conv3D(4, 2, 2, 2), nn.ReLU6()
    return paddle.nn.Sequential(*layers, nn.MaxPool3D(2))


@pytest.mark.parametrize("run", [converted, with_unknown_sizes])
def test_a_network_runs_in_a_graph(run):
    net = network()
    net.eval()

    def function(x):
        return net(x.to_sparse_coo(4)).to_dense()

    for density in (0.3, 0):
        x = sites(1, 4, 8, 5, density=density)[0].numpy().astype("float32")
        np.testing.assert_allclose(run(function, x), eagerly(function, x), 1e-5, 1e-6)


def test_a_network_is_exported(tmp_path):
    net, x = network(), sites(1, 4, 8, 5)[0].astype("float32")
    net.eval()
    function = paddle.jit.to_static(lambda x: net(x.to_sparse_coo(4)).to_dense(), [x], full_graph=True)
    paddle.jit.save(function, str(tmp_path / "model"))
    other = x.flip(2) * (paddle.rand([1, 4, 8, 5, 1]) < 0.5)
    loaded = paddle.jit.load(str(tmp_path / "model"))
    np.testing.assert_allclose(loaded(other).numpy(), function(other).numpy(), 1e-5, 1e-6)


def test_batch_norm_counts_only_the_entries():
    x = sites(2, 4, 4, 4)[0].astype("float32").to_sparse_coo(4)
    values = x.values().numpy()
    for layer in (nn.BatchNorm(3), nn.SyncBatchNorm.convert_sync_batchnorm(nn.BatchNorm(3))):
        expected = (values - values.mean(0)) / np.sqrt(values.var(0) + 1e-5)
        np.testing.assert_allclose(layer(x).values().numpy(), expected, 1e-4, 1e-5)
        np.testing.assert_allclose(layer._mean.numpy(), 0.1 * values.mean(0), 1e-4, 1e-6)
    assert isinstance(layer, nn.SyncBatchNorm)


def masked_softmax(scores, mask, axis=-1):
    return dense.softmax(scores - 1e4 * (1 - mask), axis) * mask


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_softmax(axis):
    x, mask = (each[..., 0] for each in sites(3, 4, 5, density=0.5))
    for layout in (x.to_sparse_coo(3), x.to_sparse_csr()):
        close(nn.Softmax(axis)(layout).to_dense(), masked_softmax(x, mask, axis))


def test_attention():
    operands = query, key, value = noise(2, 3, 5, 4), noise(2, 3, 6, 4, seed=1), noise(2, 3, 6, 2)
    pairs, padding, causal = (
        sites(6, 5, 6, density=0.6)[1][..., 0],
        noise(2, 6) > -0.5,
        paddle.ones([5, 6]).tril(),
    )
    out = F.attention(query, key, value, pairs.to_sparse_csr(), padding, causal)
    mask = pairs.reshape([2, 3, 5, 6]) * padding[:, None, None] * causal
    expected = masked_softmax(query @ key.mT / 2, mask) @ value
    close(out, expected)
    for pair in zip(*(paddle.grad(y.square(), operands) for y in (out, expected))):
        close(*pair)


def test_bad_arguments_are_refused():
    x = sites(1, 4, 4, 4)[0]
    with pytest.raises(ValueError, match=r"to_sparse_coo\(4\)"):
        F.conv3d(x.to_sparse_coo(5), noise(1, 1, 1, 3, 2))
    with pytest.raises(ValueError, match="conv3d: `weight` has shape"):
        F.conv3d(x.to_sparse_coo(4), noise(1, 1, 1, 2, 3))
    with pytest.raises(ValueError, match="does not fit"):
        F.max_pool3d(x.to_sparse_coo(4), 5)
    with pytest.raises(TypeError, match="must be a sparse tensor"):
        nn.ReLU()(x)
    with pytest.raises(NotImplementedError, match="groups"):
        nn.Conv2D(2, 2, 3, groups=2)
