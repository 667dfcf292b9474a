"""Row-sparse gradients, against the dense ones of the same model and against NumPy."""

import copy
import pickle
import tracemalloc

import numpy as np
import pytest

import paddle
from paddle import nn, static
from paddle.optimizer import SGD, Adagrad, Adam, AdamW, Momentum, RMSProp
from paddlewheel.backend.cpu.memory import release_idle

HEIGHT, WIDTH = 40, 3
TABLE = np.random.default_rng(0).normal(size=(HEIGHT, WIDTH))
BATCHES = [np.random.default_rng(n).integers(0, 12, (3 + n, 4)) * (n + 1) for n in range(3)]


def embedding(sparse=True, **options):
    initial = nn.initializer.Assign(TABLE.astype("float32"))
    return nn.Embedding(HEIGHT, WIDTH, sparse=sparse, weight_attr=initial, **options)


def loss_of(table, ids):
    return table(ids).sin().sum() + table(ids[:, :2]).square().sum()


def trained(table, make_optimizer, mode="eager", scaler=None):
    """The weight after a step on each batch."""
    scaler = scaler or paddle.amp.GradScaler(enable=False)
    if mode == "static":
        paddle.enable_static()
        try:
            with static.program_guard(static.Program(), startup := static.Program()):
                weight = (table := table()).weight
                loss = loss_of(table, static.data("ids", [-1, 4], "int64"))
                scaler.minimize(make_optimizer(None), scaler.scale(loss))
                with static.scope_guard(scope := static.Scope()):
                    (executor := static.Executor()).run(startup)
                    for ids in BATCHES:
                        executor.run(feed={"ids": ids}, fetch_list=[loss])
                return np.array(scope.find_var(weight.name))
        finally:
            paddle.disable_static()
    optimizer = make_optimizer((table := table()).parameters())
    forward = paddle.jit.to_static(loss_of, full_graph=True) if mode == "to_static" else loss_of
    for ids in BATCHES:
        scaler.scale(forward(table, paddle.to_tensor(ids))).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.clear_grad()
    return table.weight.numpy()


def halved(pairs):
    return [(x, paddle.scale(grad, 0.5 / paddle.linalg.norm(grad))) for x, grad in pairs]


class Staged(Adam):
    def _finish_update(self, block, parameters_and_grads):
        pass


class Signed(paddle.optimizer.Optimizer):
    def _append_optimize_op(self, block, pair):
        paddle.assign(pair[0] - pair[1].sign(), pair[0])


DENSE_RESULTS = {
    "sgd": lambda p: SGD(0.1, p),
    "decay": lambda p: SGD(0.1, p, weight_decay=0.1),
    "momentum": lambda p: Momentum(0.1, parameters=p),
    "adagrad": lambda p: Adagrad(0.1, parameters=p),
    "adam": lambda p: Adam(0.1, parameters=p),
    "adamw": lambda p: AdamW(0.1, parameters=p),
    "rmsprop": lambda p: RMSProp(0.1, parameters=p),
    "subclass": lambda p: Signed(0.1, p),
    "global_norm": lambda p: SGD(0.1, p, grad_clip=nn.ClipGradByGlobalNorm(1)),
    "norm": lambda p: SGD(0.1, p, grad_clip=nn.ClipGradByNorm(1)),
    "value": lambda p: SGD(0.1, p, grad_clip=nn.ClipGradByValue(0.7)),
    "value_without_zero": lambda p: SGD(0.1, p, grad_clip=nn.ClipGradByValue(0.7, 0.2)),
    "own_clip": lambda p: SGD(0.1, p, grad_clip=halved),
}
MODES = ["eager", "to_static", "static"]


@pytest.mark.parametrize("mode", ["eager", "static"])
@pytest.mark.parametrize("name", DENSE_RESULTS)
def test_results_are_those_of_the_dense_update(name, mode):
    expected = trained(lambda: embedding(False, padding_idx=2), DENSE_RESULTS[name], mode)
    actual = trained(lambda: embedding(padding_idx=2), DENSE_RESULTS[name], mode)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def lazy_adam(first_step=2, decay=0.0, limit=np.inf):
    weight, mean, square = TABLE.copy(), 0 * TABLE, 0 * TABLE
    for step, ids in enumerate(BATCHES, first_step):
        grad, rows = 0 * TABLE, np.unique(ids)
        np.add.at(grad, ids, np.cos(weight[ids]))
        np.add.at(grad, ids[:, :2], 2 * weight[ids[:, :2]])
        grad *= min(1, limit / np.linalg.norm(grad))
        mean[rows] += 0.1 * (grad - mean)[rows]
        square[rows] += 0.001 * (grad**2 - square)[rows]
        update = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        weight[rows] -= 0.1 * (update + decay * weight)[rows]
    return weight


LAZY = {
    "adam": (lambda p: Adam(0.1, parameters=p, lazy_mode=True), {}),
    "subclass": (lambda p: Staged(0.1, parameters=p, lazy_mode=True), {}),
    "adamw": (lambda p: AdamW(0.1, parameters=p, lazy_mode=True), {"first_step": 1, "decay": 0.01}),
    "clipped": (
        lambda p: Adam(0.1, parameters=p, lazy_mode=True, grad_clip=nn.ClipGradByGlobalNorm(1)),
        {"limit": 1},
    ),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", LAZY)
def test_lazy_mode_updates_only_the_rows_of_a_batch(name, mode):
    make, settings = LAZY[name]
    np.testing.assert_allclose(trained(embedding, make, mode), lazy_adam(**settings), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("mode", MODES)
def test_a_scaler_keeps_the_rows(mode):
    actual = trained(embedding, LAZY["adam"][0], mode, paddle.amp.GradScaler())
    np.testing.assert_allclose(actual, lazy_adam(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("mode", ["eager", "to_static"])
def test_a_narrow_table_steps_through_its_master_weight(mode):
    def narrow():
        return embedding().to(dtype="float16")

    with paddle.amp.auto_cast(custom_black_list=["embedding", "lookup_table_v2"]):
        actual = trained(
            narrow, lambda p: Adam(0.1, parameters=p, lazy_mode=True, multi_precision=True), mode
        )
    np.testing.assert_allclose(actual, lazy_adam(), atol=2e-2)


def backward(table, ids):
    table(paddle.to_tensor(ids, "int64")).sum().backward()
    return table.weight.grad


def uses(*ids):
    return np.bincount(ids, minlength=HEIGHT)[:, None] * np.ones(WIDTH)


def test_a_gradient_has_rows_and_values():
    grad = backward(table := embedding(), [[3, 1], [3, 0]])
    assert grad.is_selected_rows() and not grad.is_dense() and not table.weight.is_selected_rows()
    assert grad.rows() == [3, 1, 3, 0] == table.weight.gradient()[1].tolist() and grad.shape == [4, WIDTH]
    for same in (grad, copy.deepcopy(grad), pickle.loads(pickle.dumps(grad)), -(grad * -2) / 2):
        np.testing.assert_array_equal(same.to_dense(), uses(3, 1, 3, 0))
    table.clear_gradients()
    assert table.weight.grad is None
    with pytest.raises(RuntimeError, match="dense"):
        table.weight.rows()


def test_accumulation_takes_bounded_memory():
    table = embedding()
    for _ in range(30):
        grad = backward(table, [5, 5, 7, 9, 9, 9])
    assert len(grad.rows()) <= 2 * HEIGHT
    np.testing.assert_array_equal(grad.to_dense(), 30 * uses(5, 5, 7, 9, 9, 9))


def test_a_gradient_does_not_share_memory_with_the_ids_or_the_seed():
    table, ids, seed = embedding(), paddle.to_tensor([1, 2]), paddle.ones([2, WIDTH])
    table(ids).backward(seed)
    ids.zero_(), seed.zero_()
    np.testing.assert_array_equal(table.weight.grad.to_dense(), uses(1, 2))


@pytest.mark.parametrize("other_use", [lambda w: w.sum(), lambda w: w[:20].sum() + w[20:].sum()])
@pytest.mark.parametrize("is_hooked", [False, True])
def test_any_dense_use_makes_the_sum_dense(other_use, is_hooked):
    table, ids = embedding(), paddle.to_tensor([4, 4])
    if is_hooked:
        table.weight.register_hook(lambda grad: None)
    (other_use(table.weight) + table(ids).sum()).backward()
    (table(ids).sum() + other_use(table.weight)).backward()
    np.testing.assert_array_equal(backward(table, [6]), 2 + uses(4, 4, 4, 4, 6))


def test_a_computed_table_and_create_graph_give_dense_gradients():
    weight, ids = embedding().weight, paddle.to_tensor([4, 4])
    nn.functional.embedding(ids, weight * 2, sparse=True).sum().backward()
    np.testing.assert_array_equal(weight.grad, 2 * uses(4, 4))
    squares = nn.functional.embedding(ids, weight, sparse=True).square().sum()
    (first,) = paddle.grad(squares, weight, create_graph=True)
    assert first.shape == weight.shape
    np.testing.assert_array_equal(paddle.grad(first.sum(), weight)[0].to_dense(), 2 * uses(4, 4))


def test_hooks_assignments_and_clipping_in_place_keep_the_rows():
    table = embedding()
    table.weight.register_hook(lambda grad: grad.clip(max=0.5))
    backward(table, [8, 2, 8])
    table.weight.grad = paddle.scale(table.weight.grad, 4)
    table.weight.grad.scale_(0.5)
    norm = nn.utils.clip_grad_norm_(table.weight, 1.0)
    assert norm.item() == pytest.approx(np.linalg.norm(uses(8, 2, 8)))
    np.testing.assert_allclose(table.weight.grad.to_dense(), uses(8, 2, 8) / norm.item(), rtol=1e-5)


def test_an_empty_batch_changes_nothing():
    backward(table := embedding(), np.zeros((0, 2), "int64"))
    Adam(parameters=table.parameters(), lazy_mode=True).step()
    np.testing.assert_array_equal(table.weight, TABLE.astype("float32"))


@pytest.mark.parametrize("name", ["sgd", "adagrad", "global_norm", "lazy"])
def test_a_step_allocates_nothing_of_the_size_of_the_table(name):
    table = nn.Embedding(200_000, 8, sparse=True)
    optimizer = DENSE_RESULTS.get(name, LAZY["adam"][0])(table.parameters())
    for is_measured in (False, True):
        if is_measured:
            release_idle()  # or the pool would hide what is allocated
            tracemalloc.start()
        backward(table, [1, 7, 7])
        optimizer.step()
        optimizer.clear_grad()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000
