"""Layers and functions go to files and come back."""

import json
import pickle

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.static import InputSpec
from paddlewheel.compiler.settings import settings
from paddlewheel.formats import model as model_files
from paddlewheel.formats.model import load_model
from paddlewheel.ir.dims import Dim
from paddlewheel.ir.graph import find

ROWS = InputSpec([None, 4], "float32", "x")


def noise(*shape):
    return paddle.to_tensor(np.random.default_rng(len(shape) + shape[0]).standard_normal(shape, "float32"))


def same(found, expected):
    found, expected = (x if isinstance(x, list | tuple) else [x] for x in (found, expected))
    for a, b in zip(found, expected, strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        np.testing.assert_allclose(a.numpy(), b.numpy(), 1e-4, 1e-5)


def network():
    return nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1D(6), nn.Dropout(0.5), nn.Tanh(), nn.Linear(6, 2))


@pytest.fixture
def prefix(tmp_path):
    return str(tmp_path / "模型 [1]" / "m")


@pytest.fixture
def saved(prefix):
    paddle.jit.save(layer := network(), prefix, [ROWS])
    return layer


def reloaded(function, prefix, *specs, **options):
    paddle.jit.save(function, prefix, list(specs) or None, **options)
    return paddle.jit.load(prefix)


def edit(prefix, change):
    with open(f"{prefix}.json") as stream:
        document = json.load(stream)
    change(document, document["program"]["regions"][0]["blocks"][0]["ops"])
    with open(f"{prefix}.json", "w") as stream:
        json.dump(document, stream)


def test_a_layer_is_saved_in_test_mode_and_left_as_it_was(saved, prefix):
    assert all(layer.training for layer in saved.sublayers(include_self=True))
    saved.eval()
    loaded = paddle.jit.load(prefix)
    for rows in (1, 5):
        same(loaded(noise(rows, 4)), saved(noise(rows, 4)))
    same(loaded(x=noise(2, 4).numpy()), saved(noise(2, 4)))
    with pytest.raises(ValueError, match="cannot multiply"):
        loaded(noise(2, 3))


def test_a_loaded_layer_trains_as_the_original_and_is_saved_again(saved, prefix):
    saved.eval()
    loaded = paddle.jit.load(prefix)
    for layer in (saved, loaded):
        optimizer = paddle.optimizer.Adam(0.05, parameters=layer.parameters())
        for rows in (3, 7, 3):
            (layer(noise(rows, 4)) ** 2).mean().backward()
            optimizer.step()
            optimizer.clear_grad()
    same(loaded(noise(2, 4)), saved(noise(2, 4)))
    same(reloaded(loaded, prefix)(noise(2, 4)), saved(noise(2, 4)))
    same(reloaded(nn.Sequential(loaded, nn.ReLU()), prefix, ROWS)(noise(2, 4)), nn.ReLU()(saved(noise(2, 4))))
    same(paddle.jit.to_static(loaded)(noise(2, 4)), saved(noise(2, 4)))


def test_a_cut_gradient_stays_cut(prefix):
    def function(x):
        with paddle.no_grad():
            frozen = x * 3
        marked = x * 5
        marked.stop_gradient = True
        return (x * frozen + marked + x.detach()).sum()

    x = noise(2, 4)
    x.stop_gradient = False
    reloaded(function, prefix, ROWS)(x).backward()
    same(x.grad, x * 3)


def branches_and_loops(x):
    y = x * 2 if x.mean() > 0 else x - 1
    rows = []
    for i in range(paddle.shape(x)[0]):
        y[i] = y[i] + 1
        rows.append(y[: i + 1] * 2)
    while y.abs().sum() > 1:
        y = y / 2
    return y, paddle.concat(rows), rows[-1]


def reshapes(x):
    count = paddle.shape(x)[0]
    image = x.reshape([1, 1, count, 4])
    grown = nn.functional.interpolate(image, size=[count * 2, 3], mode="bilinear")
    return grown, x[::-1, 1:], paddle.arange(count), paddle.where(x > 0, x, float("nan")), x[-1]


@pytest.mark.parametrize("function", [branches_and_loops, reshapes])
def test_a_function_keeps_its_control_flow_and_unknown_sizes(function, prefix):
    loaded = reloaded(function, prefix, ROWS)
    for x in (noise(2, 4) + 3, noise(5, 4) - 3):
        same(loaded(x), function(x))


def test_a_loop_may_draw_random_numbers(prefix):
    def function(x):
        while x.sum() < 40:
            x = x + paddle.rand([1, 4])
        return x

    assert 40 <= reloaded(function, prefix, ROWS)(paddle.zeros([1, 4])).sum() < 44


def test_sizes_in_a_file_follow_from_the_shapes_of_its_inputs(prefix):
    paddle.jit.save(lambda x: x.reshape([paddle.shape(x)[0] * 2, 2]), prefix, [ROWS])
    block = load_model(f"{prefix}.json").block
    leaves = {leaf for dim in find(Dim, block.results[0].shape) for leaf in dim.leaves()}
    assert leaves == {block.arguments[0].shape[0]}


def test_nested_inputs_and_outputs_are_flattened_and_can_be_pruned(prefix):
    def function(pair, named, factor):
        return {"b": pair[0] * factor, "a": [pair[1] + named["k"], None]}

    specs = [InputSpec([2])] * 2, {"k": InputSpec([2])}, 3
    x, y = noise(2), noise(2) + 1
    same(reloaded(function, prefix, *specs)([x, y], {"k": x}, 3), [y + x, x * 3])
    same(reloaded(function, prefix, *specs, output_spec=[1], input_names_after_prune=["pair_0"])(x), x * 3)
    with pytest.raises(ValueError, match="pair_1"):
        reloaded(function, prefix, *specs, input_names_after_prune=["pair_0"])
    with pytest.raises(ValueError, match="there are 2 outputs"):
        reloaded(function, prefix, *specs, output_spec=[2])


def test_converted_methods_are_saved_with_their_specs_or_their_latest_call(prefix):
    class Two(nn.Layer):
        def __init__(self):
            super().__init__()
            self.linear = nn.Linear(4, 4)

        @paddle.jit.to_static
        def forward(self, x):
            return self.linear(x)

        @paddle.jit.to_static(input_spec=[ROWS])
        def twice(self, x):
            return self.linear(self.linear(x))

    layer = Two()
    with pytest.raises(ValueError, match="input_spec"):
        paddle.jit.save(layer, prefix)
    expected = layer(noise(3, 4))
    loaded = reloaded(layer, prefix)
    same([loaded(noise(3, 4)), loaded.twice(noise(2, 4))], [expected, layer.twice(noise(2, 4))])
    assert len(loaded.parameters()) == 2


def test_hooks_are_always_saved(prefix):
    layer = nn.ReLU()
    layer.register_forward_post_hook(lambda layer, inputs, output: output + 1)
    same(reloaded(layer, prefix, ROWS)(noise(2, 4)), layer(noise(2, 4)))
    same(reloaded(layer, prefix, ROWS, with_hook=False)(noise(2, 4)), layer(noise(2, 4)))


def test_a_large_constant_goes_to_the_weights(prefix):
    table = np.arange(8000, dtype="float32").reshape(4, 2000)
    loaded = reloaded(lambda x: x @ paddle.to_tensor(table), prefix, ROWS)
    same(loaded(paddle.eye(4)), paddle.to_tensor(table))
    assert [x.shape for x in loaded.parameters()] == [[4, 2000]]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_older_versions_are_read(saved, prefix, version):
    edit(prefix, lambda document, ops: document["base_code"].update(version=version))
    saved.eval()
    same(paddle.jit.load(prefix)(noise(2, 4)), saved(noise(2, 4)))


def test_all_unsupported_ops_are_named(saved, prefix):
    edit(prefix, lambda document, ops: ops.extend([{"#": "1.no_such"}, {"#": "3.custom"}]))
    with pytest.raises(NotImplementedError, match=r"m\.json .*custom, no_such"):
        paddle.jit.load(prefix)


@pytest.mark.parametrize(
    "change",
    [
        lambda document, ops: document["base_code"].update(version=99),
        lambda document, ops: document.pop("program"),
        lambda document, ops: ops[-1]["I"][0].update({"%": 9999}),
        lambda document, ops: ops[0]["O"]["TT"]["D"].__setitem__(1, ["a"]),
    ],
)
def test_a_damaged_program_is_named(saved, prefix, change):
    edit(prefix, change)
    with pytest.raises(ValueError, match=r"m\.json"):
        paddle.jit.load(prefix)


@pytest.mark.parametrize("threshold", [0, float("inf")])
def test_a_write_that_does_not_fit_its_parameter_is_refused(prefix, threshold):
    def redefine_the_weight(document, ops):
        weight = max((op["O"] for op in ops if op["#"] == "p"), key=lambda value: len(value["TT"]["D"][1]))
        ops[-1]["I"][0]["%"] = ops[-2]["O"][0]["%"] = weight["%"]

    paddle.jit.save(nn.Linear(4, 3), prefix, [ROWS])
    edit(prefix, redefine_the_weight)
    with (
        settings.using(native_threshold=threshold),
        pytest.raises(ValueError, match=r"in place of .*\[4, 3\]"),
    ):
        paddle.inference.create_predictor(
            paddle.inference.Config(prefix + ".json", prefix + ".pdiparams")
        ).run([noise(900, 4)])


def test_an_oversized_program_is_refused_unread(saved, prefix, monkeypatch):
    monkeypatch.setattr(model_files, "MOST_PROGRAM_BYTES", 100)
    with pytest.raises(ValueError, match=r"m\.json has \d+ bytes"):
        paddle.jit.load(prefix)


@pytest.mark.parametrize(
    "damage",
    [lambda x: x[:-8], lambda x: x + x, lambda x: pickle.dumps(print)],
)
def test_damaged_or_foreign_weights_are_named(saved, prefix, damage):
    with open(f"{prefix}.pdiparams", "r+b") as stream:
        data = damage(stream.read())
        stream.seek(0)
        stream.truncate(stream.write(data))
    with pytest.raises(ValueError, match=r"m\.pdiparams"):
        paddle.jit.load(prefix)


def test_a_failed_save_leaves_both_files(saved, prefix, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr("paddlewheel.formats.saving.write_record", fail)
    with pytest.raises(OSError, match="full"):
        paddle.jit.save(nn.Linear(4, 9), prefix, [ROWS])
    saved.eval()
    same(paddle.jit.load(prefix)(noise(2, 4)), saved(noise(2, 4)))


def test_a_model_without_weights_replaces_one_with(saved, prefix):
    same(reloaded(nn.ReLU(), prefix, ROWS)(noise(2, 4)), nn.ReLU()(noise(2, 4)))


def test_safetensors(tmp_path):
    state = {"b": noise(2, 3).t(), "a": noise(4).astype("bfloat16"), "n": paddle.to_tensor(3)}
    paddle.save(state, path := tmp_path / "m.safetensors", safetensors=True)
    for loaded in (paddle.load(path), paddle.load(path, safetensors=True)):
        assert {k: (x.dtype, x.tolist()) for k, x in loaded.items()} == {
            k: (x.dtype, x.tolist()) for k, x in state.items()
        }
        loaded["n"].add_(loaded["n"])
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(ValueError, match=r"m\.safetensors"):
        paddle.load(path)
    with pytest.raises(ValueError, match="flat dict"):
        paddle.save({"nested": state}, path, safetensors=True)
