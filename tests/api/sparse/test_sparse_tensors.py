"""Making sparse tensors, converting them, and their place among tensors: gradients, layers and graphs."""

import copy
import pickle

import numpy as np
import pytest

import paddle
from paddle import sparse

from modes import in_every_mode, same

MATRIX = np.array([[0, 1, 0, 2], [0, 0, 0, 0], [4, 5, 0, 0]], "float32")


def coo(**options):
    return sparse.sparse_coo_tensor([[2, 0, 2, 0], [1, 3, 0, 1]], [5.0, 2, 4, 1], [3, 4], **options)


def csr(**options):
    return sparse.sparse_csr_tensor([0, 2, 2, 4], [1, 3, 0, 1], [1.0, 2, 4, 5], [3, 4], **options)


layouts = pytest.mark.parametrize("make", [coo, csr])


@layouts
def test_conversions(make):
    x = make()
    assert isinstance(x, paddle.Tensor) and x.is_sparse() and not x.is_dense()
    assert (x.shape, x.nnz(), x.dtype, x.sparse_dim(), x.dense_dim()) == ([3, 4], 4, paddle.float32, 2, 0)
    same(x.to_dense(), MATRIX)
    same(x.to_sparse_csr().crows(), [0, 2, 2, 4])
    same(x.to_sparse_csr().cols(), [1, 3, 0, 1])
    same(x.to_sparse_coo(2).coalesce().indices(), [[0, 0, 2, 2], [1, 3, 0, 1]])


def test_a_batch_restarts_its_offsets():
    dense = np.stack([MATRIX, 0 * MATRIX, MATRIX[::-1]])
    x = paddle.to_tensor(dense).to_sparse_csr()
    same(x.crows(), [0, 2, 2, 4, 0, 0, 0, 0, 0, 2, 2, 4])
    same(sparse.sparse_csr_tensor(x.crows(), x.cols(), x.values(), x.shape).to_dense(), dense)
    assert sparse.sparse_csr_tensor([0, 1, 2, 0, 0, 1], [0, 4, 1], [1, 2, 3]).shape == [2, 2, 5]


def test_entries_at_one_position_add_up():
    x = sparse.sparse_coo_tensor(np.array([[1, 0, 1]], "int32"), [[1, 2], [3, 4], [5, 6]])
    same(x.to_dense(), [[3, 4], [6, 8]])
    assert not x.is_coalesced() and x.coalesce().is_coalesced()
    same(x.coalesce().indices(), np.array([[0, 1]], "int32"))


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "complex64"])
def test_every_kind_of_value_comes_back(dtype):
    same(paddle.to_tensor(MATRIX.astype(dtype)).to_sparse_csr().to_dense(), MATRIX.astype(dtype))


def test_printing():
    assert str(coo()) == (
        "Tensor(shape=[3, 4], dtype=paddle.float32, place=Place(cpu), stop_gradient=True, \n"
        "       indices=[[2, 0, 2, 0],\n"
        "                [1, 3, 0, 1]], \n"
        "       values=[5., 2., 4., 1.])"
    )


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        (([[0, 3], [0, 0]], [1, 2], [3, 4]), "index 3 on axis 0, which has size 3"),
        (([[0, 1], [0, -1]], [1, 2], [3, 4]), "index -1 on axis 1"),
        (([[0, 1]], [1, 2, 3], [3]), "a column for each entry"),
        (([[0, 1]], [1, 2], [3, 4]), "1 sparse axes"),
        (([0, 1], [1, 2], [3]), "must have 2 axes"),
        (([[0], [0]], [1], [2**40, 2**40]), "nor multiply to"),
        (([1, 1, 2], [0, 1], [1, 2], [2, 2]), "must start at 0"),
        (([0, 3, 2], [0, 1], [1, 2], [2, 2]), "must not fall"),
        (([0, 1, 3], [0, 1], [1, 2], [2, 2]), "counts 3 entries, but there are 2"),
        (([0, 2], [0, 1], [1, 2], [2, 2]), "needs 3"),
        (([0, 1, 2], [0, 2], [1, 2], [2, 2]), "index 2 on axis 1"),
        (([0, 1, 2], [0, 1], [1], [2, 2]), "but `cols` has"),
    ],
)
def test_bad_parts_are_refused(parts, reason):
    make = sparse.sparse_coo_tensor if len(parts) == 3 else sparse.sparse_csr_tensor
    with pytest.raises(ValueError, match=f"{make.__name__}: .*{reason}"):
        make(*parts)


def test_the_pattern_cannot_be_damaged():
    indices = paddle.to_tensor([[0, 1]])
    x = sparse.sparse_coo_tensor(indices, [1, 2])
    indices[0, 0] = x.indices()[0, 1] = 99
    same(x.to_dense(), [1, 2])


@pytest.mark.parametrize(
    "use", [paddle.sin, paddle.to_tensor, np.asarray, lambda x: x + x, lambda x: x[0], lambda x: x.sum()]
)
def test_dense_functions_refuse(use):
    with pytest.raises(TypeError, match="got a sparse one"):
        use(coo())


def test_saving_refuses_and_keeps_the_old_file(tmp_path):
    paddle.save([1], path := str(tmp_path / "state"))
    with pytest.raises(TypeError, match="got a sparse one"):
        paddle.save({"adjacency": coo()}, path)
    assert paddle.load(path) == [1]


@layouts
def test_copies(make):
    x = make()
    for other in (copy.deepcopy(x), pickle.loads(pickle.dumps(x)), x.clone(), x.to("float64")):
        other.values().zero_()
        assert not other.to_dense().any() and other.is_sparse_csr() == x.is_sparse_csr()
    same(x.to_dense(), MATRIX)


@layouts
def test_a_gradient_is_sparse(make):
    x, seen = make(stop_gradient=False), []
    x.register_hook(lambda gradient: seen.append(gradient.to_dense()))
    sparse.square(x).backward(paddle.full([3, 4], 2.0))
    same([x.grad.to_dense(), *seen], [4 * MATRIX] * 2)
    same(paddle.grad(sparse.square(x), x, csr())[0].to_dense(), 2 * MATRIX**2)
    x.clear_gradient(False)
    assert x.grad is None and x.is_leaf and x.detach().stop_gradient and not x.stop_gradient


def test_gradients_reach_given_values_only_if_asked():
    values = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    assert sparse.sparse_coo_tensor([[0, 2]], values).stop_gradient and not values.stop_gradient
    x = sparse.sparse_coo_tensor([[0, 2]], values, stop_gradient=False)
    (x.to_dense() * paddle.arange(3.0)).sum().backward()
    same(values.grad, np.array([0, 2], "float32"))


def test_a_py_layer_differentiates_the_values():
    class Total(paddle.autograd.PyLayer):
        @staticmethod
        def forward(ctx, x, as_sparse):
            ctx.save_for_backward(x)
            return sparse.sum(x) if as_sparse else x.values().sum()

        @staticmethod
        def backward(ctx, gradient):
            return gradient * ctx.saved_tensor()[0].values() * 3

    x = csr(stop_gradient=False)
    Total.apply(x, False).backward()
    same(x.grad.to_dense(), 3 * MATRIX)
    with pytest.raises(TypeError, match="got a sparse one"):
        Total.apply(x, True)


@in_every_mode
def test_a_graph_makes_sparse_tensors(run):
    def function(indices, values, y):
        x = sparse.sparse_coo_tensor(indices, values, [3, 4])
        return [sparse.matmul(sparse.add(x, x).to_sparse_csr(), y), x.to_dense().to_sparse_coo(1).values()]

    arrays = coo().indices().numpy(), coo().values().numpy(), MATRIX.T
    if run.__name__ == "with_unknown_sizes":  # the number of sparse axes must be known
        same(run(lambda x, *others: function(x.reshape([2, -1]), *others), *arrays)[1], MATRIX[::2])
    else:
        same(run(function, *arrays), [2 * MATRIX @ MATRIX.T, MATRIX[::2]])


def test_to_static_takes_and_gives_sparse_tensors():
    @paddle.jit.to_static(full_graph=True)
    def function(x):
        x = sparse.square(x) if x.values().sum() > 0 else sparse.neg(x)
        return sparse.transpose(x, [1, 0])

    for dense in (MATRIX, -MATRIX, MATRIX + 1, np.eye(3, 4, dtype="float32"), MATRIX[:2]):
        x = paddle.to_tensor(dense).to_sparse_csr()
        x.stop_gradient = False
        out = function(x)
        same(out.to_dense(), (dense**2 if dense.sum() > 0 else -dense).T)
        out.backward()
        same(x.grad.to_dense(), 2 * dense if dense.sum() > 0 else -(dense != 0).astype("float32"))


def test_a_branch_decides_whether_a_tensor_is_coalesced():
    @paddle.jit.to_static(full_graph=True)
    def function(x, condition):
        x = x.coalesce() if condition else x
        return sparse.add(x, x)

    for condition in (True, False):
        same(function(coo(), paddle.to_tensor(condition)).values(), np.array([2, 4, 8, 10], "float32"))


class Propagation(paddle.nn.Layer):
    def __init__(self, adjacency):
        super().__init__()
        self.adjacency, self.linear = adjacency, paddle.nn.Linear(2, 2)

    def forward(self, x):
        return sparse.matmul(self.adjacency, self.linear(x))


@layouts
def test_a_layer_holds_a_sparse_tensor(make, tmp_path):
    layer, x = Propagation(make()), paddle.rand([4, 2])
    expected = MATRIX @ layer.linear(x).numpy()
    paddle.jit.save(layer, str(tmp_path / "model"), [x])
    static = paddle.jit.to_static(copy.deepcopy(layer), full_graph=True)
    for function in (static, paddle.jit.load(str(tmp_path / "model"))):
        np.testing.assert_allclose(function(x).numpy(), expected, 1e-5, 1e-6)
    static.adjacency = sparse.neg(make())
    np.testing.assert_allclose(static(x).numpy(), -expected, 1e-5, 1e-6)
    assert paddle.amp.decorate(copy.deepcopy(layer), level="O2").adjacency.dtype == paddle.float16
    assert layer.to(dtype="float64")(x.astype("float64")).dtype == layer.adjacency.dtype == paddle.float64


@layouts
def test_onnx_export(make, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    layer, x = Propagation(make()), paddle.rand([4, 2])
    paddle.onnx.export(layer, str(tmp_path / "model"), [paddle.static.InputSpec([4, 2], name="x")])
    (out,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"x": x.numpy()})
    np.testing.assert_allclose(out, layer(x).numpy(), 1e-5, 1e-6)
