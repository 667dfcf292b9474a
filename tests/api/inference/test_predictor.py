import gc
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle
from paddle import inference, nn
from paddle.inference.shared_model import SharedModel
from paddle.static import InputSpec
from paddlewheel.support import threads


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2D(3, 16, 3, padding=1)

    def forward(self, image):
        features = nn.functional.relu(self.conv(image))
        return features, features.mean([2, 3]).argmax(1), image


@pytest.fixture(scope="module")
def net():
    paddle.seed(0)
    return Net()


@pytest.fixture(scope="module")
def config(net, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    paddle.jit.save(net, str(folder / "net"), [InputSpec([None, 3, None, None], "float32", "image")])
    return inference.Config(folder, "net")


@pytest.fixture(scope="module")
def original(config):
    return inference.create_predictor(config)


@pytest.fixture
def predictor(original):
    return original.clone()


def image(width=40, height=32):
    return np.random.default_rng(width).standard_normal((2, 3, height, width), "float32")


def outputs(predictor):
    return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]


def predict(predictor, x):
    predictor.get_input_handle("image").copy_from_cpu(x)
    predictor.run()
    return outputs(predictor)


def assert_agrees(found, net, x):
    for y, expected in zip(found, net(paddle.to_tensor(x)), strict=True):
        assert y.dtype == expected.numpy().dtype
        np.testing.assert_allclose(y, expected.numpy(), atol=1e-5)


def test_handles_serve_any_size(predictor, net):
    source, result = (
        predictor.get_input_handle("image"),
        predictor.get_output_handle(predictor.get_output_names()[0]),
    )
    assert predictor.get_input_names() == ["image"]
    assert (source.shape(), source.type()) == ([-1, 3, -1, -1], inference.DataType.FLOAT32)
    for x in image(40), image(3, 2), image(40)[:0]:
        source.reshape(x.shape)
        source.copy_from_cpu(x)
        assert predictor.run() is None
        assert result.shape() == [len(x), 16, *x.shape[2:]]
        assert_agrees(outputs(predictor), net, x)


def test_data_is_copied_both_ways(predictor, net):
    x = np.asfortranarray(image())
    predictor.get_input_handle("image").copy_from_cpu(x)
    x[:] = 0
    predictor.run()
    for y in outputs(predictor):
        assert y.flags.c_contiguous
        y[:] = 0
    assert_agrees(outputs(predictor), net, image())


def test_results_of_a_list_are_the_callers_own(predictor, net):
    x = paddle.to_tensor(image(40))
    first = predictor.run([x])
    x.zero_()
    predictor.run([x])
    assert [y.name for y in first] == predictor.get_output_names()
    assert_agrees([y.numpy() for y in first], net, image(40))


def test_shared_data_is_read_at_each_run(predictor, net):
    x = paddle.to_tensor(image())
    predictor.get_input_handle("image").share_external_data(x)
    x.scale_(2)
    predictor.run()
    assert_agrees(outputs(predictor), net, 2 * image())


def test_a_model_in_memory(config, net):
    with open(config.prog_file(), "rb") as first, open(config.params_file(), "rb") as second:
        program, params = first.read(), second.read()
    other = inference.Config()
    other.set_model_buffer(program, len(program), params, len(params))
    assert other.model_from_memory()
    assert_agrees(predict(inference.create_predictor(other), image()), net, image())


def test_each_thread_has_a_predictor(config, predictor):
    pool, widths = inference.PredictorPool(config, 4), range(30, 36)
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda i: [predict(pool.retrieve(i), image(w + i))[0] for w in widths], range(4))
    for i, results in enumerate(found):
        for width, y in zip(widths, results):
            np.testing.assert_array_equal(y, predict(predictor, image(width + i))[0])
    with pytest.raises(IndexError, match="pool of 4"):
        pool.retrieve(4)


def test_the_callers_modes_change_nothing(config, net):
    paddle.enable_static()
    try:
        with paddle.amp.auto_cast(dtype="bfloat16"):
            found = predict(inference.create_predictor(config), image())
    finally:
        paddle.disable_static()
    assert_agrees(found, net, image())


def test_memory_does_not_grow_with_the_number_of_sizes(predictor):
    def held_after(heights):
        for height in heights:
            predict(predictor, image(32, height))
        predict(predictor, image(32, 32))
        predictor.try_shrink_memory()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    predict(predictor, image())
    tracemalloc.start()
    try:
        early, late = held_after(range(33, 97)), held_after(range(97, 289))
    finally:
        tracemalloc.stop()
    assert late < early + 300_000


def test_shrinking_frees_working_memory_and_keeps_results(predictor, net):
    predict(predictor, image(64))
    predict(predictor, image(40))
    assert predictor.try_shrink_memory() > 0
    assert predictor.try_shrink_memory() == 0
    assert_agrees(outputs(predictor), net, image(40))


def test_a_failed_run_leaves_no_old_results(predictor):
    predict(predictor, image())
    with pytest.raises(ValueError, match="has 2 channels"):
        predict(predictor, image()[:, :2])
    with pytest.raises(RuntimeError, match="has no data"):
        outputs(predictor)


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda p: p.run(), RuntimeError, "'image' has no data"),
        (lambda p: p.run([]), ValueError, "a tensor for each of"),
        (lambda p: p.run([image()]), TypeError, "needs a Tensor"),
        (lambda p: p.get_input_handle("x"), RuntimeError, r"no input 'x', only \['image'\]"),
        (lambda p: predict(p, image().astype("float64")), ValueError, "is float32, but got float64"),
        (lambda p: predict(p, [1.0]), TypeError, "needs a NumPy array"),
        (lambda p: inference.create_predictor(inference.Config()), ValueError, "names no model"),
        (lambda p: inference.Config().enable_use_gpu(100, 99), ValueError, "99"),
        (lambda p: inference.Config().set_model_buffer(b"ab", 3, b"", 0), ValueError, "buffers hold 2"),
    ],
)
def test_misuse_is_explained(predictor, misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(predictor)


def test_hints_are_remembered_and_change_no_result(config, predictor):
    hinted = inference.Config(config)
    hinted.disable_mkldnn()
    hinted.switch_ir_optim(False)
    hinted.set_cpu_math_library_num_threads(10)
    hinted.delete_pass("conv_bn_fuse_pass")
    hinted.enable_mkldnn_bfloat16()
    hinted.pass_builder().append_pass("fc_fuse_pass")
    assert (hinted.pass_builder().all_passes(), config.pass_builder().all_passes()) == (["fc_fuse_pass"], [])
    assert (hinted.mkldnn_enabled(), hinted.ir_optim(), config.mkldnn_enabled()) == (False, False, True)
    assert hinted.cpu_math_library_num_threads() == 10
    found = predict(inference.create_predictor(hinted), image())
    np.testing.assert_array_equal(found[0], predict(predictor, image())[0])


def test_a_profile_is_printed_when_the_predictor_ends(config, capsys):
    profiled = inference.Config(config)
    profiled.enable_profile()
    predictor = inference.create_predictor(profiled)
    for width in (40, 48, 40):
        predict(predictor, image(width))
    assert not capsys.readouterr().out
    del predictor
    gc.collect()
    assert re.search(r"\[2, 3, 32, 40\] +2 .*\n\[2, 3, 32, 48\] +1 ", capsys.readouterr().out)


def test_the_thread_count_caps_that_predictors_runs_alone(config, predictor, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 8)
    capped, seen, run = inference.Config(config), [], SharedModel.run
    capped.set_cpu_math_library_num_threads(3)
    monkeypatch.setattr(SharedModel, "run", lambda *args: seen.append(threads.usable_threads()) or run(*args))
    first, second = (
        predict(each, image()) for each in (inference.create_predictor(capped).clone(), predictor)
    )
    assert seen == [3, 8]
    np.testing.assert_array_equal(first[0], second[0])
