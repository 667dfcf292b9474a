"""What a saved model keeps of modes, state and checks, and which inputs and weights it takes."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
import paddle.nn.functional as F
from paddle import inference, nn, static
from paddle.static import InputSpec

X = np.linspace(-1, 2, 48, dtype="float32").reshape(4, 12)


class Net(nn.Layer):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.register_buffer("state", paddle.zeros([12]))

    def forward(self, x):
        return self.function(self, x)


@pytest.fixture
def prefix(tmp_path):
    return str(tmp_path / "m")


def save(function, prefix, shape=(None, 12), dtype="float32", **options):
    layer = function if isinstance(function, nn.Layer) else Net(function).eval()
    paddle.jit.save(layer, prefix, [InputSpec(shape, dtype, "x")], **options)


def as_layer(prefix):
    layer = paddle.jit.load(prefix)
    return lambda x: layer(x).numpy()


def as_program(prefix):
    with static.scope_guard(scope := static.Scope()):
        program, _, outputs = static.load_inference_model(prefix, None)
    return lambda x: static.Executor().run(program, {"x": x}, outputs, scope=scope)[0]


def as_predictor(prefix):
    predictor = inference.create_predictor(inference.Config(f"{prefix}.json", f"{prefix}.pdiparams"))
    return lambda x: predictor.run([paddle.to_tensor(x)])[0].numpy()


each_way = pytest.mark.parametrize("opened", [as_layer, as_program, as_predictor])


def save_program(function, prefix):
    with paddle.pir_utils.IrGuard(), static.program_guard(static.Program(), static.Program()):
        x = static.data("x", [-1, 12])
        static.save_inference_model(prefix, [x], [function(None, x)], None, legacy_format=True)


@pytest.mark.parametrize("saver", [save, save_program])
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda _, x: F.dropout(x, 0.5), X),
        (lambda _, x: F.dropout(x, 0.25, mode="downscale_in_infer"), X * 0.75),
        (lambda _, x: F.rrelu(x, 0.1, 0.3), np.where(X < 0, X * 0.2, X)),
    ],
)
def test_ops_are_saved_in_test_mode(prefix, saver, function, expected):
    saver(function, prefix)
    assert_allclose(paddle.jit.load(prefix).train()(X), expected, 1e-6)


@pytest.mark.parametrize("saver", [save, save_program])
@pytest.mark.parametrize(
    "function",
    [
        lambda _, x: F.dropout(x, 0.5, axis=1),
        lambda _, x: static.nn.cond(x.sum() > 0, lambda: F.dropout(x, 0.5), lambda: x),
    ],
)
def test_dropout_along_axes_and_in_branches_stays_random(prefix, saver, function):
    saver(function, prefix)
    paddle.seed(0)
    found = as_predictor(prefix)(X)
    assert_array_equal(found[found != 0], 2 * X[found != 0])
    assert 0 < np.count_nonzero(found) < X.size


def test_python_sees_the_mode_that_the_layer_is_in(prefix):
    layer = Net(lambda self, x: x + 1 if self.training else x - 1)
    for switch, expected in (layer.train, X + 1), (layer.eval, X - 1):
        save(switch(), prefix)
        assert_array_equal(as_layer(prefix)(X), expected)
    with pytest.warns(UserWarning, match="call eval"):
        save(nn.Dropout(0.5, axis=1), prefix)


def test_fine_tuning_leaves_the_statistics_alone(prefix):
    save(nn.BatchNorm1D(12), prefix)
    layer = paddle.jit.load(prefix).train()
    for _ in range(2):
        assert_allclose(layer(X), X / np.sqrt(1 + 1e-5), 1e-6)


def by_index(self, x):
    self.state[:] = self.state + x[0]
    return self.state * 1


def by_attribute(self, x):
    self.state = self.state + x[0]
    return self.state * 1


def unread(self, x):
    y = self.state + x[0]
    self.state[:] = y
    return y


@each_way
@pytest.mark.parametrize(
    ("function", "factors"),
    [
        (by_index, [1, 2, 3]),
        (lambda self, x: paddle.assign(self.state + x[0], self.state), [1, 2, 3]),
        (by_attribute, [1, 1, 1]),
        (unread, [1, 1, 1]),
    ],
)
def test_which_writes_to_a_buffer_last(prefix, opened, function, factors):
    save(function, prefix)
    paddle.jit.save(paddle.jit.load(prefix), again := f"{prefix}_again")
    for run in opened(prefix), opened(again):
        assert_allclose([run(X) for _ in factors], [X[0] * n for n in factors], 1e-6)


@each_way
def test_assertions_stay_only_in_branches_and_loops(prefix, opened):
    def function(self, x):
        assert x.min() > 100
        if x.sum() > 0:
            assert x.max() < 3
            x = x + 1
        return x

    save(function, prefix)
    paddle.jit.save(paddle.jit.load(prefix), prefix)
    assert_array_equal(opened(prefix)(X), X + 1)
    with pytest.raises(ValueError, match="assertion in the model fails"):
        opened(prefix)(X * 2)


def test_a_print_on_the_way_to_an_output_stays(prefix, capsys):
    save(lambda _, x: static.Print(x, first_n=2, message="on the way", summarize=1) + 1, prefix)
    run = as_predictor(prefix)
    assert_array_equal([run(X) for _ in range(3)], [X + 1] * 3)
    assert capsys.readouterr().out.count("message: on the way") == 2


@each_way
def test_weights_may_be_swapped_for_others_that_fit(prefix, opened):
    save(nn.Linear(12, 2), prefix)
    save(tuned := nn.Linear(12, 2), f"{prefix}_tuned")
    shutil.copy(f"{prefix}_tuned.pdiparams", f"{prefix}.pdiparams")
    assert_allclose(opened(prefix)(X), X @ tuned.weight.numpy(), atol=1e-5)


def test_a_save_that_stops_between_its_renames_is_noticed(prefix, monkeypatch):
    def replace(draft, target):
        if str(target).endswith(".pdiparams"):
            raise KeyboardInterrupt
        os.rename(draft, target)

    save(nn.Linear(12, 2), prefix)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", replace)
        save(nn.Sequential(nn.Linear(12, 2), nn.ReLU()), prefix)
    with pytest.raises(ValueError, match="did not finish"):
        paddle.jit.load(prefix)
    save(nn.Identity(), prefix)
    assert_array_equal(as_layer(prefix)(X), X)


def test_layouts_of_the_weights(tmp_path):
    save(layer := nn.Linear(12, 2), tmp_path / "one" / "m", combine_params=True)
    save(layer, tmp_path / "each" / "m", separate_parameters=True)
    assert set(os.listdir(tmp_path / "each")) == {"__model__.json", layer.weight.name, layer.bias.name}
    for path in tmp_path / "one" / "m", tmp_path / "each":
        assert_allclose(as_layer(path)(X), X @ layer.weight.numpy(), atol=1e-5)


@each_way
def test_a_model_saved_for_one_image_takes_a_batch_of_any_size(prefix, opened):
    body = nn.Conv2D(3, 4, 3), nn.BatchNorm2D(4), nn.ReLU(), nn.MaxPool2D(2), nn.AdaptiveAvgPool2D(1)
    save(
        layer := nn.Sequential(*body, nn.Flatten(), nn.Linear(4, 2), nn.Softmax()).eval(),
        prefix,
        [1, 3, 8, 8],
    )
    for x in paddle.rand([5, 3, 8, 8]), paddle.rand([2, 3, 12, 9]):
        assert_allclose(opened(prefix)(x.numpy()), layer(x), atol=1e-5)


@each_way
def test_narrower_integers_are_taken(prefix, opened):
    save(layer := nn.Embedding(5, 2), prefix, [None], "int64")
    assert_array_equal(opened(prefix)(np.array([4, 1], "int32")), layer.weight.numpy()[[4, 1]])


@pytest.mark.parametrize("opened", [as_layer, as_predictor])
def test_a_size_that_may_be_hidden_in_a_number_is_fixed_only_in_our_files(prefix, opened):
    save(lambda _, x: x.sum(0), prefix, [1, 12])
    with pytest.raises(ValueError, match=r"'x' has shape \[1, 12\], but got \[4, 12\].*sum"):
        opened(prefix)(X)
    document = json.loads((path := Path(f"{prefix}.json")).read_bytes())
    del document["base_code"]["paddlewheel_revision"]
    path.write_text(json.dumps(document, sort_keys=True))  # as Paddle writes it
    assert_allclose(opened(prefix)(X), X.sum(0), atol=1e-5)


def test_buffers_come_back_as_frozen_parameters(prefix):
    save(lambda self, x: x + self.state, prefix)
    layer = paddle.jit.load(prefix)
    assert {key: x.stop_gradient for key, x in layer.state_dict().items()} == {"param_0": True}
    layer.set_state_dict({"buffer_0": X[0]})  # its key in release 0.1.0
    assert_array_equal(layer(X), X + X[0])


def test_a_spec_with_fewer_tensors_chooses_among_those_of_to_static(prefix):
    x, label = InputSpec([None, 12], name="x"), InputSpec([None], name="label")
    converted = paddle.jit.to_static(lambda batch: batch["x"] * 2, [{"x": x, "label": label}])
    for spec in [x], [{}]:
        paddle.jit.save(converted, prefix, spec)
        assert static.load_inference_model(prefix, None)[1] == ["x"]
    assert_array_equal(paddle.jit.load(prefix)(X), 2 * X)
