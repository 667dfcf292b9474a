"""Each function of sparse tensors against its dense counterpart."""

import tracemalloc

import numpy as np
import pytest

import paddle
from paddle import sparse
from paddlewheel.backend.cpu.memory import release_idle

from modes import converted, same, statically

LAYOUTS = {"coo": lambda x: x.to_sparse_coo(x.ndim), "csr": lambda x: x.to_sparse_csr()}
layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def scattered(*shape, seed=0, density=0.4):
    generator = np.random.default_rng(seed)
    return paddle.to_tensor(generator.uniform(0.1, 0.9, shape) * (generator.random(shape) < density))


def close(actual, expected):
    assert actual.shape == expected.shape
    actual = actual.to_dense() if actual.is_sparse() else actual
    np.testing.assert_allclose(actual.numpy(), expected.numpy(), 1e-9, 1e-12)


def test_functions_of_entries():
    x = scattered(3, 4)
    names = "abs asin asinh atan atanh deg2rad expm1 log1p neg rad2deg sin sinh sqrt square tan tanh"
    for name in names.split():
        close(getattr(sparse, name)(x.to_sparse_csr()), getattr(paddle, name)(x))
    close(sparse.pow(x.to_sparse_coo(1), 3), x**3)
    same(sparse.isnan(sparse.sqrt(sparse.neg(x.to_sparse_csr()))).to_dense(), x.numpy() > 0)
    narrow = sparse.cast(x.to_sparse_csr(), "int32", "float32")
    assert (narrow.crows().dtype, narrow.cols().dtype, narrow.dtype) == (*[paddle.int32] * 2, paddle.float32)


@layouts
@pytest.mark.parametrize("density", [0, 0.4])
def test_arithmetic(layout, density):
    x, y = scattered(2, 3, 4, density=density), scattered(2, 3, 4, seed=1)
    for name in ("add", "subtract", "multiply", "divide"):
        out = getattr(sparse, name)(layout(x), layout(y))
        close(out, getattr(paddle, name)(x, y))
        assert out.is_sparse_csr() == layout(x).is_sparse_csr()
    close(sparse.divide(sparse.multiply(layout(x), 3), 2), x * 1.5)
    close(sparse.mask_as(y, layout(x)), y * (x != 0))


@layouts
@pytest.mark.parametrize("density", [0, 0.4])
def test_rearranging(layout, density):
    x = scattered(3, 4, 5, density=density)
    close(sparse.transpose(layout(x), [2, 0, 1]), x.transpose([2, 0, 1]))
    close(sparse.reshape(layout(x), [0, -1]), x.reshape([3, 20]))
    close(sparse.slice(layout(x), [0, -1], [1, -4], [99, -1]), x[1:, :, -4:-1])
    close(sparse.slice(layout(x), [1], [3], [1]), x[:, 3:1])
    for axis in (0, -1, [0, 2], None):
        close(sparse.sum(layout(x), axis, keepdim=True), x.sum(axis, keepdim=True))
    close(sparse.sum(layout(x), 1), x.sum(1))


def test_dense_axes():
    x = scattered(4, 3, 1, 1) * paddle.rand([2, 5], "float64")
    hybrid, bias = x.to_sparse_coo(2), paddle.rand([5], "float64")
    close(sparse.transpose(hybrid, [1, 0, 3, 2]), x.transpose([1, 0, 3, 2]))
    close(sparse.reshape(hybrid, [-1, 2, 5]), x.reshape([12, 2, 5]))
    close(sparse.slice(hybrid, [3, 0], [1, 1], [3, 3]), x[1:3, ..., 1:3])
    close(sparse.sum(hybrid, [0, 3]), x.sum([0, 3]))
    close(sparse.sum(hybrid), x.sum().reshape([1]))
    close(sparse.add(hybrid, bias), x + bias * (x != 0))
    close(sparse.nn.functional.softmax(hybrid, 2), paddle.nn.functional.softmax(x, 2) * (x != 0))


@layouts
@pytest.mark.parametrize("shapes", [((5, 4), (4, 3)), ((2, 5, 4), (2, 4, 3)), ((2, 5, 4), (4, 3))])
@pytest.mark.parametrize("density", [0, 0.4])
def test_products(layout, shapes, density):
    x, y = scattered(*shapes[0], density=density), scattered(*shapes[1], seed=1)
    other = scattered(*(x @ y).shape, seed=2)
    close(sparse.matmul(layout(x), y), x @ y)
    close(sparse.matmul(layout(x), layout(y)), x @ y)
    close(sparse.mv(layout(x), y.flatten()[:4]), x @ y.flatten()[:4])
    close(sparse.masked_matmul(x, y, layout(other)), x @ y * (other != 0))
    close(sparse.addmm(other, layout(x), y, 2, 3), 2 * other + 3 * x @ y)
    close(sparse.addmm(layout(other), layout(x), layout(y), 2, 3), 2 * other + 3 * x @ y)


def chain(x, y):
    x = x.to_sparse_csr()
    square = sparse.matmul(x, sparse.transpose(x, [0, 2, 1]))
    part = sparse.slice(sparse.add(square, sparse.sin(square)), [1], [1], [4])
    return sparse.matmul(sparse.reshape(part, [2, 3, 5]), y) + sparse.sum(x).to_dense()


def test_gradients_and_graphs():
    x, y = scattered(2, 5, 4), scattered(2, 5, 3, seed=1)
    x.stop_gradient = y.stop_gradient = False
    square = x @ x.mT
    expected = (square + square.sin())[:, 1:4] @ y + x.sum()
    (by_x, by_y), wanted = (paddle.grad(out.square(), [x, y]) for out in (chain(x, y), expected))
    close(by_x, wanted[0] * (x != 0))
    close(by_y, wanted[1])
    for run in (converted, statically):
        close(paddle.to_tensor(run(chain, x.numpy(), y.numpy())), expected)


@pytest.mark.parametrize("center", [True, False])
def test_pca_lowrank(center):
    x = scattered(9, 4, density=0.7)
    u, values, v = sparse.pca_lowrank(x.to_sparse_csr(), 4, center)
    close(u * values @ v.T, x - center * x.mean(0))


def test_memory_follows_the_entries():
    side = 10**9
    x = sparse.sparse_coo_tensor([[side - 1, 0, 0], [5, side - 1, 7]], [2.0, 3.0, 4.0], [side, side])
    y = sparse.nn.functional.softmax(sparse.add(sparse.matmul(x, x), sparse.transpose(x, [1, 0])))
    out = sparse.sum(sparse.slice(sparse.reshape(y, [side, 1, side]), [0], [0], [6]), 0)
    same(out.indices(), [[0, 0], [5, side - 1]])


def test_products_keep_no_row_for_each_entry():
    mask, x = scattered(300, 300).to_sparse_csr(), paddle.rand([300, 256], "float64")
    x.stop_gradient = False

    def step():
        sparse.matmul(sparse.masked_matmul(x, x.T, mask), x).sum().backward()

    step()  # so that compiling does not count
    release_idle()
    release_idle()  # or the pool would hide what is allocated
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mask.nnz() * 256 * 8 / 2


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (lambda x: sparse.matmul(x, paddle.ones([3, 3])), "matmul: cannot multiply"),
        (lambda x: sparse.add(x, sparse.transpose(x, [1, 0])), "add: sparse operands do not broadcast"),
        (lambda x: sparse.add(x, x.to_dense()), "must broadcast to the dense axes"),
        (lambda x: sparse.reshape(x, [5, 2]), "cannot become shape"),
        (lambda x: sparse.transpose(x, [0]), "must order all 2 axes"),
        (lambda x: sparse.sum(x, 2), "axis 2 is out of range"),
        (lambda x: sparse.masked_matmul(x.to_dense(), paddle.ones([4, 2]), x), "`mask` has shape"),
        (lambda x: sparse.reshape(x, [12]).to_sparse_csr(), "CSR holds 2 or 3 axes"),
        (lambda x: x.to_dense().to_sparse_coo(3), "must be from 1 to 2"),
    ],
)
def test_bad_shapes_are_refused(use, reason):
    with pytest.raises(ValueError, match=reason):
        use(scattered(3, 4).to_sparse_coo(2))
