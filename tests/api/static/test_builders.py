import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle import static
from paddle.nn import functional as F
from paddle.static import nn

X = np.random.default_rng(0).standard_normal((2, 4, 5, 5))


def standardised(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def eager(function, *arrays, **options):
    with paddle.base.dygraph.guard():
        return function(*map(paddle.to_tensor, arrays), **options).numpy()


def looking_ahead(x, w):
    return x * w[0] + np.pad(x[:, 1:], ((0, 0), (0, 1), (0, 0))) * w[1]


CASES = {
    "fc": (lambda x: nn.fc(x, 3, 2, activation="tanh"), lambda w, b: np.tanh(X.reshape(2, 4, 25) @ w + b)),
    "fc of two": (
        lambda x: nn.fc([x, x[:, 0]], 3, bias_attr=False),
        lambda v, w: X.reshape(2, -1) @ v + X[:, 0].reshape(2, -1) @ w,
    ),
    "embedding": (lambda x: nn.embedding((x > 0).astype("int64"), [2, 3]), lambda w: w[(X > 0) * 1]),
    "bilinear": (
        lambda x: nn.bilinear_tensor_product(x[:, 0, 0], x[:, :, 0, 0], 3),
        lambda w, b: np.einsum("ni,kij,nj->nk", X[:, 0, 0], w, X[:, :, 0, 0]) + b,
    ),
    "row_conv": (lambda x: nn.row_conv(x[:, 0], 1), lambda w: looking_ahead(X[:, 0], w)),
    "prelu": (lambda x: nn.prelu(nn.prelu(x, "channel"), "element"), lambda *_: np.maximum(X, X / 16)),
    "batch_norm": (lambda x: nn.batch_norm(x, "relu"), lambda *_: standardised(X, (0, 2, 3)).clip(0)),
    "layer_norm": (lambda x: nn.layer_norm(x, shift=False), lambda w: standardised(X, (1, 2, 3))),
    "group_norm": (lambda x: nn.group_norm(x, 1), lambda w, b: standardised(X, (1, 2, 3))),
    "instance_norm": (nn.instance_norm, lambda w, b: standardised(X, (2, 3))),
    "spectral_norm": (
        lambda x: nn.spectral_norm(x.sum(0).abs(), 1, 12),
        lambda u, v: abs(X.sum(0)) / np.linalg.norm(abs(X.sum(0)).swapaxes(0, 1).reshape(5, -1), 2),
    ),
    "conv2d": (
        lambda x: nn.conv2d(x, 6, 3, 2, groups=2),
        lambda w, b: eager(F.conv2d, X, w, b, stride=2, groups=2),
    ),
    "conv3d": (lambda x: nn.conv3d(x[:, None], 2, 2), lambda w, b: eager(F.conv3d, X[:, None], w, b)),
    "conv2d_transpose": (
        lambda x: nn.conv2d_transpose(x, 3, output_size=9, stride=2, padding=1),
        lambda w, b: eager(F.conv2d_transpose, X, w.reshape(4, 3, 3, 3), b, stride=2, padding=1),
    ),
    "conv3d_transpose": (
        lambda x: nn.conv3d_transpose(x[:, None], 2, filter_size=2),
        lambda w, b: eager(F.conv3d_transpose, X[:, None], w, b),
    ),
    "deform_conv2d": (
        lambda x: nn.deform_conv2d(x, paddle.zeros([2, 18, 3, 3], "float64"), None, 3, 3),
        lambda w, b: eager(F.conv2d, X, w, b),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_builder_applies_its_parameters(name, main, run):
    build, oracle = CASES[name]
    y = build(static.data("x", [-1, 4, 5, 5], "float64"))
    found, *parameters = run([y, main.all_parameters()], x=X)
    assert_allclose(found, oracle(*parameters), 1e-6, 1e-9, strict=True)


def test_names_and_refusals(main):
    with paddle.utils.unique_name.guard():
        nn.fc(static.data("x", [-1, 4]), 2)
    assert [x.name for x in main.all_parameters()] == ["fc_0.w_0", "fc_0.b_0"]
    with pytest.raises(ValueError, match="must be known"):
        nn.fc(static.data("y", [2, -1]), 2)
    with pytest.raises(ValueError, match="no activation"):
        nn.fc(static.data("z", [2, 2]), 2, activation="nothing")


def test_auc_counts_all_runs_and_the_last(run):
    rng = np.random.default_rng(0)
    scores, labels = rng.integers(0, 9, (2, 30, 1)) / 8, rng.integers(0, 2, (2, 30, 1))
    areas = static.auc(static.data("p", [-1, 1], "float64"), static.data("y", [-1, 1], "int64"))[:2]

    def by_pairs(p, y):
        return (np.sign(p[y == 1][:, None] - p[y == 0]).mean() + 1) / 2

    found = [run(areas, p=p, y=y) for p, y in zip(scores, labels)]
    assert_allclose(found[1], [by_pairs(scores, labels), by_pairs(scores[1], labels[1])])


def test_auc_of_precision_and_recall(run):
    p, y, w = map(paddle.to_tensor, ([[0.9], [0.7], [0.5], [0.95]], [1, 0, 1, 0], [1, 1, 1, 0]))
    assert_allclose(run(static.auc(p, y, "PR", ins_tag_weight=w)[0]), [(1 + (1 / 2 + 2 / 3) / 2) / 2])


def test_moving_average(main, run):
    w = static.create_parameter([], "float64", default_initializer=paddle.nn.initializer.Constant(0))
    paddle.optimizer.SGD(1.0).minimize(-w)
    average = static.ExponentialMovingAverage(0.5)
    average.update()
    test = main.clone(for_test=True)
    run([]), run([])
    with average.apply(static.Executor()):
        assert_allclose(run(w, test), [(1 * 0.25 + 2 * 0.5) / 0.75])
    assert_allclose(run(w, test), [2])
