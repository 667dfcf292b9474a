import numpy as np
import pytest

import paddle
from paddle import nn, static

X = np.random.default_rng(0).normal(size=(8, 4, 6, 6)).astype("float32")


def network():
    paddle.seed(0)
    x = static.data("x", [-1, 4, 6, 6])
    features = nn.Sequential(nn.Conv2D(4, 4, 3), nn.BatchNorm2D(4), nn.ReLU(), nn.Flatten())(x)
    with static.amp.fp16_guard():
        logits = nn.Linear(64, 3)(features)
    return logits, nn.functional.cross_entropy(logits, (x[:, 0, 0, 0] > 0).astype("int64"))


def precisions(program, *names):
    operations = program.recorder.operations
    return {x.results[0].type.dtype.label for x in operations if x.op.name in names}


def losses(decorated):
    with static.program_guard(main := static.Program(), startup := static.Program()):
        _, loss = network()
        decorated(paddle.optimizer.Momentum(0.01)).minimize(loss)
    (executor := static.Executor()).run(startup)
    return [executor.run(main, {"x": X}, [loss])[0].item() for _ in range(5)], main


@pytest.mark.parametrize(
    ("options", "dtype"),
    [
        ({"init_loss_scaling": 128}, "float16"),
        ({"level": "O2", "init_loss_scaling": 128}, "float16"),
        ({"use_bf16": True}, "bfloat16"),
    ],
)
def test_training_follows_float32(options, dtype):
    exact, _ = losses(lambda optimizer: optimizer)
    mixed, main = losses(lambda optimizer: static.amp.decorate(optimizer, **options))
    assert mixed != exact and exact[-1] < exact[0] * 0.8
    np.testing.assert_allclose(mixed, exact, rtol=0.03)
    assert precisions(main, "conv2d", "matmul", "matrix_product", "correlate") == {dtype}
    assert {x.dtype for x in main.all_parameters()} == {paddle.float32}


@pytest.mark.parametrize(
    "options",
    [
        {"use_pure_fp16": True},
        {"amp_lists": static.amp.CustomOpLists(custom_black_list=["conv2d"])},
        {"amp_lists": static.amp.CustomOpLists(custom_black_varnames=["x"])},
    ],
)
def test_guards_and_lists_keep_an_op_and_its_gradient_wide(main, options):
    static.amp.decorate(paddle.optimizer.SGD(), **options).minimize(network()[1])
    assert precisions(main, "conv2d", "correlate") == {"float32"}
    assert precisions(main, "matmul", "matrix_product") == {"float16"}


def test_an_overflow_skips_the_step_and_lowers_the_scale(main, run):
    optimizer = static.amp.decorate(paddle.optimizer.Adam(), level="O1", init_loss_scaling=2.0**30)
    logits, loss = network()
    optimizer.minimize(loss)
    first, second = run([logits], x=X), run([logits], x=X)
    assert first[0].dtype == np.float32 and np.array_equal(first, second)
    assert run([optimizer.get_loss_scaling()], x=X)[0] == 2.0**27 and optimizer.get_lr() == 0.001


def test_a_test_program_is_narrowed_on_request_and_can_be_saved(main, run, tmp_path):
    logits, loss = network()
    test = main.clone(for_test=True)
    (optimizer := static.amp.bf16.decorate_bf16(paddle.optimizer.SGD())).minimize(loss)
    (exact,) = run([logits], test, x=X)
    optimizer.amp_init(None, test_program=test, use_fp16_test=True)
    (mixed,) = run([logits], test, x=X)
    assert 0 < np.abs(mixed - exact).max() < 0.1
    np.testing.assert_array_equal(run([logits], main.clone(for_test=True), x=X)[0], mixed)
    static.save_inference_model(
        str(tmp_path / "m"), [test.global_block().var("x")], [logits], None, program=test
    )
    loaded, _, outputs = static.load_inference_model(str(tmp_path / "m"), static.Executor())
    np.testing.assert_array_equal(run(outputs, loaded, x=X)[0], mixed)


def test_numbers_branches_and_dropout_survive_narrowing(main, run):
    x = static.data("x", [-1, 2])
    hidden = nn.functional.dropout(nn.Linear(2, 2, nn.initializer.Constant(1.0))(x), 0.5)
    large = static.nn.cond(hidden.sum() >= 0, lambda: hidden + 1, lambda: hidden) * 1e5
    static.amp.decorate(paddle.optimizer.SGD(), level="O2").minimize(large.mean())
    found, dropped = run([large, hidden], x=np.ones((50, 2), "float32"))
    assert set(dropped.ravel()) == {0, 4} and np.array_equal(found, (dropped + 1) * 1e5)


def test_forward_and_reverse_mode_in_a_program(run):
    x = static.data("x", [3])
    x.stop_gradient = False
    y = x.cumsum(0) ** 2
    forward, reverse = paddle.incubate.autograd.forward_grad(y, x), paddle.incubate.autograd.grad(y, [x])
    assert [a.tolist() for a in run([forward, reverse], x=[1.0, 2.0, 3.0])] == [[2, 12, 36], [20, 18, 12]]
