import subprocess
import sys

import numpy as np
import onnx
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddle.static import InputSpec

from engine.formats.onnx.runtime import run

IMAGES = InputSpec([None, 3, None, None], name="image"), [(1, 3, 32, 32), (2, 3, 21, 38)]
SEQUENCES = InputSpec([None, None, 8]), [(1, 5, 8), (3, 2, 8)]


class Segmenter(nn.Layer):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2D(3, 8, 3, 2, "SAME"), nn.BatchNorm2D(8), nn.Hardswish(), nn.MaxPool2D(3, 2, 1)
        )
        self.stem[1]._mean.set_value(paddle.rand([8]))
        self.depthwise, self.gate = nn.Conv2D(8, 8, 3, padding=1, groups=8), nn.Conv2D(8, 8, 1)
        self.up, self.dropout = nn.Conv2DTranspose(8, 4, 3, 2, 1, output_padding=1), nn.Dropout()

    def forward(self, x):
        y = F.relu(self.depthwise(self.stem(x)))
        y = self.dropout(y * F.hardsigmoid(self.gate(F.adaptive_avg_pool2d(y, 1))))
        context = F.interpolate(F.adaptive_avg_pool2d(y, 3), scale_factor=2)
        scores = F.interpolate(self.up(F.avg_pool2d(y, 3, 1, 1)), x.shape[2:], mode="bilinear")
        return F.softmax(scores, 1), context, *F.adaptive_max_pool2d(y, 2, return_mask=True)


class Reader(nn.Layer):
    def __init__(self):
        super().__init__()
        self.lstm, self.gru = nn.LSTM(8, 6, 2, "bidirect"), nn.GRU(12, 4)

    def forward(self, x):
        out, (hidden, _) = self.lstm(x)
        return self.gru(out)[0], hidden


class Doubler(nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(8, 8)

    def forward(self, x):
        y = paddle.static.nn.cond(paddle.shape(x)[0] > 1, lambda: self.linear(x), lambda: x * 0.1)
        return paddle.static.nn.while_loop(
            lambda y: y.abs().sum() < 1000, lambda y: [paddle.concat([y, self.linear(y) + 3], 1)], [y]
        )


def exported(layer, folder, specs, **settings):
    paddle.onnx.export(layer, folder / "модель", specs, **settings)
    return str(folder / "модель.onnx")


def kinds(path):
    return {node.op_type for node in onnx.load(path).graph.node}


@pytest.mark.parametrize("opset", [9, 11, 21])
@pytest.mark.parametrize(
    ("make", "inputs", "nodes"),
    [
        (Segmenter, IMAGES, "Conv ConvTranspose BatchNormalization MaxPool AveragePool Resize Softmax Relu"),
        (Reader, SEQUENCES, "LSTM GRU"),
        (lambda: nn.TransformerEncoderLayer(8, 2, 16, activation="gelu"), SEQUENCES, "MatMul Softmax Erf"),
        (Doubler, SEQUENCES, "If Loop"),
    ],
    ids=["convolutional", "recurrent", "transformer", "control_flow"],
)
def test_a_network_agrees_at_two_sizes(tmp_path, make, inputs, nodes, opset):
    paddle.seed(1)
    layer, (spec, shapes) = make(), inputs
    path = exported(layer, tmp_path, [spec], opset_version=opset)
    assert layer.training
    assert kinds(path) >= set(nodes.split())
    assert onnx.load(path).opset_import[0].version == (18 if opset == 9 else opset)
    layer.eval()
    for shape in shapes:
        x = paddle.randn(shape)
        expected = layer(x)
        expected = [expected] if isinstance(expected, paddle.Tensor) else expected
        for actual, wanted in zip(run(path, x.numpy()), expected, strict=True):
            np.testing.assert_allclose(actual, wanted.numpy(), 1e-4, 1e-5, strict=True)


def test_a_shape_tensor_may_hold_minus_one(tmp_path):
    specs = [InputSpec([None, 6]), InputSpec([3], "int64")]
    path = exported(lambda x, shape: x.reshape(shape).transpose([0, 2, 1]).flatten(1), tmp_path, specs)
    x = np.arange(24, dtype="float32").reshape(4, 6)
    (y,) = run(path, x, np.array([-1, 2, 3]))
    np.testing.assert_array_equal(y, x.reshape(4, 2, 3).transpose(0, 2, 1).reshape(4, 6))


def test_names_and_chosen_outputs(tmp_path):
    path = exported(
        lambda x: (x + 1, x, x), tmp_path, [InputSpec([None, 2], name="Add")], output_spec=[2, 0, 1]
    )
    (declared,) = onnx.load(path).graph.input
    assert declared.name == "Add"
    assert [(d.dim_param, d.dim_value) for d in declared.type.tensor_type.shape.dim] == [
        ("Add_0", 0),
        ("", 2),
    ]
    assert [y.sum() for y in run(path, np.ones((3, 2), "float32"))] == [6, 12, 6]


def test_random_tensors_are_drawn_apart(tmp_path):
    path = exported(lambda x: paddle.randn(x.shape) - paddle.randn(x.shape), tmp_path, [InputSpec([None])])
    assert run(path, np.zeros(10_000, "float32"))[0].var() == pytest.approx(2, abs=0.3)


def test_one_error_names_every_op_and_keeps_the_old_file(tmp_path):
    def function(x):
        return paddle.fft.rfft(x).real(), paddle.lgamma(x), x.astype("int32") & 3

    (tmp_path / "модель.onnx").write_text("old")
    with pytest.raises(NotImplementedError, match=r"bitwise_and \(needs opset 18\), fourier.*lgamma"):
        exported(function, tmp_path, [InputSpec([4])], opset_version=13)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("path", "settings", "message"),
    [("m", {"opset_version": 10}, "11 to 21"), ("m", {"fast": True}, "fast"), ("", {}, "prefix")],
)
def test_bad_arguments(tmp_path, path, settings, message):
    with pytest.raises(ValueError, match=message):
        paddle.onnx.export(nn.ReLU(), f"{tmp_path}/{path}", [InputSpec([1])], **settings)
    assert not list(tmp_path.iterdir())


def test_without_the_extra_the_error_says_what_to_install(tmp_path):
    code = "import sys, paddle; sys.modules['onnx'] = None; paddle.onnx.export(paddle.nn.ReLU(), 'm')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    assert "pip install 'paddlewheel[onnx]'" in result.stderr.splitlines()[-1]
