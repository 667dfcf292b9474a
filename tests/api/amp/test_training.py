"""Decoration, loss scaling, and whole training runs."""

import copy
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn, static
from paddle.amp import GradScaler, auto_cast, decorate

CLASSES = 4


@contextmanager
def static_mode():
    paddle.enable_static()
    try:
        with static.program_guard(static.Program(), static.Program()), static.scope_guard(static.Scope()):
            yield static.Executor()
    finally:
        paddle.disable_static()


def mlp():
    return nn.Sequential(nn.Flatten(), nn.Linear(36, 24), nn.LayerNorm(24), nn.GELU(), nn.Linear(24, CLASSES))


def cnn():
    features = nn.Conv2D(1, 8, 3), nn.BatchNorm2D(8), nn.ReLU(), nn.MaxPool2D(2)
    return nn.Sequential(*features, nn.Flatten(), nn.Linear(32, CLASSES))


def batches(count, size):
    """Noisy copies of one picture for each class."""
    pictures = np.random.default_rng(0).standard_normal((CLASSES, 1, 6, 6))
    rng = np.random.default_rng(size)
    for labels in rng.integers(CLASSES, size=(count, size)):
        yield (pictures[labels] + rng.standard_normal((size, 1, 6, 6))).astype("float32"), labels


def prepared(build, level, dtype):
    paddle.seed(0)
    net = build()
    decorate(net, optimizer := paddle.optimizer.Adam(0.02, parameters=net.parameters()), level, dtype)
    return net, optimizer, GradScaler(level != "O0")


@cache
def eager_accuracy(build, level, dtype, convert=False):
    net, optimizer, scaler = prepared(build, level, dtype)
    net = paddle.jit.to_static(net, full_graph=True) if convert else net
    for x, labels in batches(80, 16):
        with auto_cast(level=level, dtype=dtype):
            logits = net(paddle.to_tensor(x))
            loss = F.cross_entropy(logits, paddle.to_tensor(labels))
        assert logits.dtype == getattr(paddle, "float32" if level == "O0" else dtype)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.clear_grad()
    assert not convert or net.forward.get_traced_count() == 1
    net.eval()
    ((x, labels),) = batches(1, 400)
    with auto_cast(level=level, dtype=dtype):
        return np.mean(net(paddle.to_tensor(x)).argmax(1).numpy() == labels)


def converted_accuracy(build, level, dtype):
    return eager_accuracy(build, level, dtype, convert=True)


def static_accuracy(build, level, dtype):
    with static_mode() as executor:
        net, optimizer, scaler = prepared(build, level, dtype)
        with auto_cast(level=level, dtype=dtype):
            logits = net(static.data("x", [-1, 1, 6, 6]))
            loss = F.cross_entropy(logits, static.data("labels", [-1], "int64"))
        guesses = logits.argmax(1)
        assert logits.dtype == getattr(paddle, dtype)
        scaler.minimize(optimizer, scaler.scale(loss))
        executor.run(static.default_startup_program())
        for x, labels in batches(80, 16):
            executor.run(feed={"x": x, "labels": labels})
        ((x, labels),) = batches(1, 400)
        testing, state = static.default_main_program().clone(for_test=True), scaler.state_dict()
        (found,) = executor.run(testing, {"x": x}, [guesses])
        assert scaler.state_dict() == state
        return np.mean(found == labels)


@pytest.mark.parametrize("accuracy", [eager_accuracy, converted_accuracy, static_accuracy])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("level", ["O1", "O2"])
@pytest.mark.parametrize("build", [mlp, cnn])
def test_training_reaches_the_accuracy_of_float32(build, level, dtype, accuracy):
    assert accuracy(build, level, dtype) >= eager_accuracy(build, "O0", "float16") - 0.02 >= 0.93


def dtypes(layer):
    return {x.dtype.label for x in layer.state_dict().values()}


def test_norm_layers_and_excluded_layers_stay_float32():
    inner, tied = nn.Sequential(nn.Linear(2, 2)), nn.Linear(2, 2, bias_attr=False)
    tied.weight = inner[0].weight
    kept = [nn.BatchNorm2D(2), nn.LayerNorm(2), nn.Embedding(2, 2), inner, tied]
    net = nn.Sequential(nn.Linear(2, 2), *kept)
    assert decorate(net) is net and dtypes(net) == {"float32"}
    assert decorate([net], level="O2", dtype="bfloat16", excluded_layers=[inner, nn.Embedding]) == [net]
    assert dtypes(net[0]) == {"bfloat16"} and dtypes(nn.Sequential(*kept)) == {"float32"}


def test_save_dtype_changes_only_the_state_dict():
    net = decorate(nn.Linear(2, 2), level="O2", save_dtype="float32")
    assert dtypes(net) == dtypes(copy.deepcopy(net)) == {"float32"}
    assert (net.weight.dtype, net.state_dict()["weight"].name) == (paddle.float16, net.weight.name)


def unit_layer():
    return nn.Linear(1, 1, nn.initializer.Constant(1), bias_attr=False)


@pytest.mark.parametrize(("master_weight", "expected"), [(None, 0.99), (False, 1)])
def test_master_weights_keep_small_updates(master_weight, expected):
    net = unit_layer()
    net, optimizer = decorate(
        net, paddle.optimizer.SGD(1e-4, net.parameters()), "O2", "float16", master_weight
    )
    net.weight.sum().backward()
    for _ in range(100):
        optimizer.step()
    assert net.weight.item() == pytest.approx(expected, abs=5e-4)


def test_an_optimizer_that_has_stepped_keeps_its_state_and_gains_master_weights():
    net = unit_layer()
    optimizer = paddle.optimizer.Momentum(0.25, 0.5, net.parameters())
    net.weight.sum().backward()
    optimizer.step()
    decorate(net, optimizer, "O2")
    optimizer.step()
    master = optimizer.state_dict()["master_weights"][net.weight.name]
    assert master.item() == net.weight.item() == 1 - 0.25 * (1 + 1.5)


@pytest.mark.parametrize(("before", "after"), [("O1", "O2"), ("O2", "O1")])
def test_training_resumes_at_another_level_even_if_the_model_is_loaded_last(before, after):
    def trainer(level):
        with paddle.utils.unique_name.guard():
            net = unit_layer()
        decorate(net, optimizer := paddle.optimizer.Momentum(0.25, 0.5, net.parameters()), level)
        net.weight.sum().backward()
        return net, optimizer

    (first, earlier), (net, optimizer) = trainer(before), trainer(after)
    earlier.step()
    optimizer.set_state_dict(earlier.state_dict())
    net.weight.set_value(first.weight.astype(net.weight.dtype))
    optimizer.step()
    assert net.weight.item() == 1 - 0.25 * (1 + 1.5)
    assert len(optimizer.state_dict()) == 1 + (after == "O2")


@pytest.mark.parametrize(("master_grad", "expected"), [(True, 2049), (False, 2048)])
def test_master_gradients_add_up_in_float32(master_grad, expected):
    net = decorate(unit_layer(), level="O2", master_grad=master_grad)
    for factor in (2048, 1):
        (net.weight * factor).sum().backward()
    assert net.weight.grad.item() == expected


def test_a_static_layer_is_decorated_before_it_is_used():
    with static_mode():
        net = unit_layer()
        net(static.data("x", [1, 1]))
        with pytest.raises(RuntimeError, match="before any op uses it"):
            decorate(net, level="O2")


def test_scaling_saves_a_gradient_that_would_vanish():
    def gradient(scaler):
        net = unit_layer()
        with auto_cast():
            scaler.scale(net(paddle.ones([1, 1])).sum() * 2.0**-30).backward()
        scaler.unscale_(paddle.optimizer.SGD(parameters=net.parameters()))
        return net.weight.grad.item()

    assert (gradient(GradScaler()), gradient(GradScaler(enable=False))) == (2.0**-30, 0)


SETTINGS = {"init_loss_scaling": 8, "incr_every_n_steps": 2, "decr_every_n_nan_or_inf": 2}
INPUTS = [1, np.inf, 1, 1, np.nan, np.inf, 1]
SCALES = [8, 8, 8, 16, 16, 8, 8]


def eager_steps(inputs, scaler):
    net = unit_layer()
    optimizer = paddle.optimizer.AdamW(0.1, parameters=net.parameters())
    for x in inputs:
        loss = scaler.scale(net(paddle.full([1, 1], x)).square().sum())
        loss.backward()
        scaler.minimize(optimizer, loss)
        optimizer.clear_grad()
        yield [value.item() for value in (net.weight, *optimizer.state_dict().values())]


def static_steps(inputs, scaler):
    with static_mode() as executor:
        loss = unit_layer()(static.data("x", [1, 1])).square().sum()
        scaler.minimize(paddle.optimizer.AdamW(0.1), scaler.scale(loss))
        executor.run(static.default_startup_program())
        program = static.default_main_program()
        for x in inputs:
            executor.run(feed={"x": np.full((1, 1), x, "float32")})
            yield [
                np.asarray(value).item() for name, value in program.state_dict().items() if "linear" in name
            ]


@pytest.mark.parametrize("steps", [eager_steps, static_steps])
def test_an_overflowing_step_changes_only_the_scaler(steps):
    scaler = GradScaler(**SETTINGS)
    states, scales = zip(*[(state, scaler.state_dict()["scale"].item()) for state in steps(INPUTS, scaler)])
    assert list(scales) == SCALES
    good = list(steps([1] * 4, GradScaler(enable=False)))
    assert len(good[0]) == 5
    np.testing.assert_allclose(states, [good[n] for n in (0, 0, 1, 2, 2, 2, 3)], rtol=1e-6)


def test_a_scaler_resumes_from_its_state(tmp_path):
    first, second = GradScaler(**SETTINGS), GradScaler()
    list(eager_steps(INPUTS[:5], first))
    paddle.save(first.state_dict(), str(tmp_path / "scaler"))
    second.load_state_dict(paddle.load(str(tmp_path / "scaler")))
    assert second.state_dict() == first.state_dict()
    assert [second.state_dict()["scale"].item() for _ in eager_steps(INPUTS[5:], second)] == SCALES[5:]
    with pytest.raises(RuntimeError, match="has no"):
        second.load_state_dict({"scale": 1.0})


def test_each_optimizer_skips_for_itself_and_any_overflow_counts():
    nets, scaler = [unit_layer(), unit_layer()], GradScaler(init_loss_scaling=8)
    scaler.scale(nets[0].weight.sum() * np.inf + nets[1].weight.sum()).backward()
    for net in nets:
        scaler.step(paddle.optimizer.SGD(0.5, net.parameters()))
    scaler.update()
    assert ([net.weight.item() for net in nets], scaler.state_dict()["scale"]) == ([1, 0.5], 4)


def test_calls_out_of_order_are_refused():
    scaler, optimizer = GradScaler(), paddle.optimizer.SGD(parameters=unit_layer().parameters())
    for call in (scaler.unscale_, scaler.step):
        call(optimizer)
        with pytest.raises(RuntimeError, match="already been called"):
            call(optimizer)


def test_a_fixed_scale_needs_no_update():
    net, scaler = unit_layer(), GradScaler(init_loss_scaling=4, use_dynamic_loss_scaling=False)
    optimizer = paddle.optimizer.SGD(0.25, net.parameters())
    for factor in (1, np.inf, 1):
        scaler.scale(net.weight.sum() * factor).backward()
        scaler.step(optimizer)
        optimizer.clear_grad()
    assert (net.weight.item(), scaler.state_dict()["scale"]) == (0.5, 4)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("init_loss_scaling", 4, 0),
        ("incr_ratio", 3, 1),
        ("decr_ratio", 0.1, 1),
        ("incr_every_n_steps", 7, 0),
        ("decr_every_n_nan_or_inf", 7, 0),
    ],
)
def test_settings(name, good, bad):
    scaler = GradScaler()
    getattr(scaler, f"set_{name}")(good)
    with pytest.raises(ValueError, match="GradScaler"):
        getattr(scaler, f"set_{name}")(bad)
    assert getattr(scaler, f"get_{name}")() == good


def test_a_scaler_tells_whether_it_skipped_the_step_of_a_group():
    w, scaler = paddle.create_parameter([1], "float32"), paddle.amp.GradScaler()
    optimizer, skipped = paddle.optimizer.SGD(0.1, [{"params": [w, w]}]), []
    for factor in (float("inf"), 1.0):
        optimizer.clear_grad()
        scaler.scale((w * factor).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
        skipped.append(scaler._cache_founf_inf)
    assert skipped == [True, False] and w.grad.item() == 1


def test_the_empty_state_of_a_disabled_scaler_changes_nothing():
    scaler = paddle.amp.GradScaler(init_loss_scaling=8)
    scaler.load_state_dict(paddle.amp.GradScaler(False, incr_ratio=1).state_dict())
    assert scaler.state_dict()["scale"] == 8
