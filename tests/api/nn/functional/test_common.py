import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn

from modes import assert_gives, assert_refuses, eagerly, gradient, ramp, statically


@pytest.mark.parametrize("run", [eagerly, statically])
@pytest.mark.parametrize(
    ("mode", "kept", "at_test"), [("upscale_in_train", 4, 3), ("downscale_in_infer", 3, 2.25)]
)
def test_dropout_modes(run, mode, kept, at_test):
    paddle.seed(0)
    layer, threes = nn.Dropout(0.25, mode=mode), np.full(4000, 3.0)
    out = run(layer, threes)
    assert set(out.round(9)) == {0, kept} and (out == 0).mean() == pytest.approx(0.25, abs=0.03)
    assert set(run(layer.eval(), threes)) == {at_test}


@pytest.mark.parametrize("run", [eagerly, statically])
def test_dropout_gradient_uses_the_same_mask(run):
    def difference(x):
        x.stop_gradient = False
        out = F.dropout(x, paddle.to_tensor([0.5]))
        return out - (paddle.grad if run is eagerly else paddle.static.gradients)([out.sum()], [x])[0]

    assert not run(difference, np.ones(100)).any()


@pytest.mark.parametrize(
    ("layer", "shape", "shared"),
    [
        (nn.Dropout(axis=1), (3, 40), (0,)),
        (nn.Dropout2D(), (6, 6, 2, 2), (2, 3)),
        (nn.Dropout3D(data_format="NDHWC"), (6, 2, 2, 2, 6), (1, 2, 3)),
    ],
)
def test_dropout_along_axes(layer, shape, shared):
    paddle.seed(0)
    out = eagerly(layer, np.ones(shape))
    assert set(out.ravel()) == {0, 2} and not np.ptp(out, shared).any()


def test_dropout_in_place():
    x = paddle.ones([3])
    assert F.dropout(x, 1.0, inplace=True) is x and x.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("function", "sides", "mode"),
    [
        (nn.Pad1D([1, 2]), [(0, 0), (0, 0), (1, 2)], "constant"),
        (nn.Pad1D([1, 2], data_format="NLC"), [(0, 0), (1, 2), (0, 0)], "constant"),
        (nn.Pad1D(2, "reflect"), [(0, 0), (0, 0), (2, 2)], "reflect"),
        (nn.Pad1D([3, 0], "circular", data_format="NLC"), [(0, 0), (3, 0), (0, 0)], "wrap"),
        (lambda x: nn.Pad2D([1, 0, 0, 2], "replicate")(x[None])[0], [(0, 0), (0, 2), (1, 0)], "edge"),
        (lambda x: nn.Pad3D(1)(x[None, None])[0, 0], 1, "constant"),
        (lambda x: F.pad(x, [1, 2, 3, 4]), [(0, 0), (3, 4), (1, 2)], "constant"),
        (lambda x: F.pad(x, [1, 0, 0, 0, 0, 2]), [(1, 0), (0, 0), (0, 2)], "constant"),
        (
            lambda x: F.pad(x, [1, 0, 0, 0, 0, 2], pad_from_left_axis=False),
            [(0, 2), (0, 0), (1, 0)],
            "constant",
        ),
    ],
)
def test_pad(function, sides, mode):
    x = ramp(2, 3, 4) + 1
    assert_gives(np.pad(x, sides, mode), function, x)


def test_embedding_with_a_padding_row():
    layer = nn.Embedding(3, 2, padding_idx=-1, _weight=paddle.ones([3, 2]))
    out = layer(paddle.to_tensor([1, 1, 2]))
    out.sum().backward()
    assert out.tolist() == layer.weight.tolist() == [[1, 1], [1, 1], [0, 0]]
    assert layer.weight.grad.tolist() == [[0, 0], [2, 2], [0, 0]]


def test_embedding_shrinks_the_rows_that_it_reads():
    table = paddle.to_tensor([[3.0, 4], [0.3, 0.4], [6, 8]], stop_gradient=False)
    F.embedding(paddle.to_tensor([0, 1, 0]), table, max_norm=1.0).sum().backward()
    np.testing.assert_allclose(table.numpy(), [[0.6, 0.8], [0.3, 0.4], [6, 8]], 1e-6)
    assert table.grad[:, 0].tolist() == [2, 1, 0]


def test_embedding_gradient_scaled_by_frequency():
    def lookup(table):
        return F.embedding(paddle.to_tensor([1, 1, 2]), table, scale_grad_by_freq=True) * ramp(3, 1)

    assert gradient(lookup, ramp(3, 1)).tolist() == [[0], [0.5], [2]]


def test_one_hot_finds_the_number_of_classes():
    assert_gives(np.eye(3)[[0, 2]], F.one_hot, np.array([0, 2]))


def test_linear_layers_are_named_and_shaped_as_in_paddle():
    with paddle.utils.unique_name.guard():
        net = nn.Sequential(nn.Flatten(), nn.Identity(7), nn.Linear(6, 2))
    assert [(p.name, p.shape) for p in net.parameters()] == [("linear_0.w_0", [6, 2]), ("linear_0.b_0", [2])]
    x = ramp(1, 2, 3).astype("float32")
    np.testing.assert_allclose(eagerly(net, x), x.reshape(1, 6) @ net[2].weight.numpy(), atol=1e-5)


@pytest.mark.parametrize(
    ("layer", "shown"),
    [
        (nn.LeakyReLU(0.1, "gate"), "LeakyReLU(negative_slope=0.1, name=gate)"),
        (nn.Linear(2, 3), "Linear(in_features=2, out_features=3, dtype=float32)"),
        (
            nn.Conv2D(2, 4, 3, 2, 1),
            "Conv2D(2, 4, kernel_size=[3, 3], stride=[2, 2], padding=1, data_format=NCHW)",
        ),
        (nn.BatchNorm2D(3), "BatchNorm2D(num_features=3, momentum=0.9, epsilon=1e-05)"),
        (nn.MaxPool2D(2), "MaxPool2D(kernel_size=2, stride=None, padding=0)"),
    ],
)
def test_repr(layer, shown):
    assert repr(layer) == shown


@pytest.mark.parametrize(
    ("error", "reason", "function"),
    [
        (ValueError, "`p` is 2", nn.Dropout(2).eval()),
        (TypeError, "`p` must be a number", nn.Dropout("0.5")),
        (ValueError, "`mode` is 'both'", nn.Dropout(mode="both")),
        (ValueError, "must have 4 axes", nn.Dropout2D()),
        (ValueError, "two amounts", lambda x: F.pad(x, [1, 1, 1])),
        (ValueError, "spatial axes", lambda x: F.pad(x, [1, 1], "reflect")),
        (ValueError, "cannot multiply", lambda x: F.linear(x, x)),
        (ValueError, "`padding_idx` is 2", lambda x: F.embedding(paddle.to_tensor([0]), x, 2)),
        (IndexError, "index 2 is out of range", lambda x: F.embedding(paddle.to_tensor([2]), x)),
    ],
)
def test_bad_input(error, reason, function):
    assert_refuses(error, reason, function, ramp(2, 3))


def test_dropout_leaves_its_input_alone():
    x = paddle.ones([1, 2])
    F.dropout(x, training=False).zero_()
    F.dropout1d(x, 1.0, inplace=True)
    assert x.tolist() == [[1, 1]]


def test_pad_ignores_pairs_beyond_the_axes():
    assert_gives([0, 5, 0, 0], lambda x: F.pad(x, [1, 2, 3, 4]), np.array([5.0]))
