"""The tape, as users meet it."""

import gc
import itertools
import threading
import weakref

import numpy as np
import pytest

import paddle


def leaf(data, dtype="float64"):
    return paddle.to_tensor(data, dtype, stop_gradient=False)


@pytest.fixture
def without_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("differentiate", [True, False])
def test_deep_graph_needs_no_recursion_and_no_collector(without_collector, differentiate):
    x = leaf(1.0)
    y = x + x
    first = weakref.ref(y._edge[0])
    for _ in range(100_000):
        y = y + x
    if differentiate:
        y.backward()
        assert x.grad.item() == 100_002
    del y
    assert first() is None


def test_saved_results_hooks_and_views_make_no_cycles(without_collector):
    x = leaf([1.0, 2.0])
    y = x.exp()
    y.register_hook(lambda g: g)
    y.retain_grads()
    z = y * y
    z[0].add_(x[1])
    z.sum().backward(retain_graph=True)
    references = [weakref.ref(item) for item in (x, y, y._data, y._edge[0], z)]
    del x, y, z
    assert [reference() for reference in references] == [None] * 5


def test_gradients_add_up_until_cleared():
    x = leaf([1.0, 2.0])
    assert x.grad is None and x.gradient() is None
    (x * x).backward()
    (x * 3).backward(paddle.to_tensor([1.0, 0.0]))
    assert x.gradient().tolist() == [5, 4]
    x.clear_grad()
    assert x.grad.tolist() == [0, 0]
    x.clear_gradient(False)
    assert x.grad is None


def test_second_backward_needs_retain_graph():
    x = leaf(2.0)
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    assert x.grad.item() == 8
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()


@pytest.mark.parametrize(
    "change",
    [
        lambda y: y.add_(y),
        lambda y: y[:1].zero_(),
        lambda y: y.detach().fill_(3),
        lambda y: paddle.assign(np.ones(2), y),
    ],
)
def test_changing_a_saved_tensor_is_an_error(change):
    y = leaf([1.0, 2.0]) + 1
    z = y * y
    change(y)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        z.backward()


def test_a_leaf_is_written_only_without_gradients():
    x = leaf([1.0, 2.0])
    for target in (x, x[:1]):
        with pytest.raises(ValueError, match="Leaf Var"):
            target.scale_(2)
    with paddle.no_grad():
        x.scale_(2)
    assert x.tolist() == [2, 4] and x.is_leaf and not x.stop_gradient


def test_in_place_op_differentiates_the_old_value():
    x = leaf([1.0, 2.0])
    y = x.clone()
    y.multiply_(y).sin_().backward()
    np.testing.assert_allclose(x.grad, np.cos([1, 4]) * [2, 4])


def test_write_through_a_view_reaches_the_base_and_its_other_views():
    x, w = leaf([[1.0, 2.0], [3.0, 4.0]]), leaf(10.0)
    base = x * 1
    column = base[:, 0]
    base[0].multiply_(w)
    column.sum().backward()
    assert column.tolist() == [10, 3]
    assert x.grad.tolist() == [[10, 0], [1, 0]] and w.grad.item() == 1


def test_write_gives_a_constant_and_its_views_a_history():
    x, base = leaf(3.0), paddle.zeros([2], "float64")
    view = base.reshape([2, 1])
    base[1] = x * x
    view.backward()
    assert x.grad.item() == 6


@pytest.mark.parametrize(
    "mode", [lambda f: f, paddle.jit.to_static(full_graph=True)], ids=["eager", "static"]
)
def test_detached_tensor_shares_elements_but_not_history(mode):
    w, x = leaf([1.0, 2.0]), leaf(3.0)

    def step(x):
        w.detach().scale_(2)
        buffer = (w + 1).detach()
        buffer[:1].multiply_(x)
        return buffer + w

    out = mode(step)(x)
    out.backward()
    assert out.tolist() == [11, 9] and w.tolist() == [2, 4] and w.is_leaf
    assert x.grad.item() == 3 and w.grad.tolist() == [1, 1]


def test_detaching_lets_go_of_the_graph(without_collector):
    y = leaf([1.0]).exp()
    node = weakref.ref(y._edge[0])
    y = y.detach()
    assert node() is None


def test_hooks_run_in_order_on_the_whole_gradient():
    x, seen = leaf([1.0, 2.0]), []
    y = x * 2
    doubling = y.register_hook(lambda g: g * 2)
    y.register_hook(lambda g: seen.append(g.tolist()))
    (y + y).backward(retain_graph=True)
    assert [doubling.remove(), doubling.remove()] == [True, False]
    (y + y).backward()
    assert seen == [[4, 4], [2, 2]] and x.grad.tolist() == [12, 12]


def test_hook_mistakes_are_named():
    with pytest.raises(RuntimeError, match="stop gradient"):
        paddle.ones([1]).register_hook(print)
    x = leaf([1.0, 2.0])
    x.register_hook(lambda g: g[:1])
    with pytest.raises(ValueError, match=r"shape \[1\]"):
        (x * 2).backward()


def test_gradients_share_memory_with_nothing():
    a, b, seed = leaf([1.0, 2.0]), leaf([3.0, 4.0]), paddle.ones([2], "float64")
    total = a + b
    total.retain_grads()
    out = total.reshape([-1])
    found = paddle.grad(out, [a, b, total, out], seed, retain_graph=True)
    found += paddle.grad(out, [a, b, total, out], seed, create_graph=True)
    out.backward(seed)
    for first, second in itertools.combinations([a.grad, b.grad, total.grad, seed, *found], 2):
        assert not np.shares_memory(first._data, second._data)


def test_hook_that_writes_its_gradient_leaves_the_others_alone():
    a, b, seed = leaf([1.0]), leaf([1.0]), paddle.ones([1], "float64")
    for x in (a, b):
        x.register_hook(lambda g: g.scale_(3))
    (a + b).backward(seed)
    assert [a.grad.item(), b.grad.item(), seed.item()] == [3, 3, 1]


def test_derivatives_of_any_order():
    x = leaf(0.7)
    y = x.sin()
    for order in range(1, 6):
        (y,) = paddle.grad(y, x, create_graph=True)
        assert y.item() == pytest.approx(np.sin(0.7 + order * np.pi / 2))
    assert x.grad is None


def test_gradient_penalty_reaches_the_weights():
    x, w = leaf([1.0, 2.0]), leaf(3.0)
    (slope,) = paddle.grad((x * w).square(), x, create_graph=True)
    slope.sum().backward()
    assert w.grad.item() == 4 * 3 * (1 + 2)


def test_complex_gradient_points_uphill():
    z = leaf([1 + 2j], "complex128")
    (z * z.conj()).real().backward()
    assert z.grad.tolist() == [2 + 4j]
    assert paddle.grad(z * 1j, z)[0].tolist() == [-1j]


def test_unused_inputs_and_barriers():
    x, unused = leaf(2.0), leaf(1.0)
    square = x * x
    with pytest.raises(ValueError, match="input 1 does not appear"):
        paddle.grad(x * 2, [x, unused])
    slope, none = paddle.grad(square + x, [x, unused], allow_unused=True, no_grad_vars=[square])
    assert slope.item() == 1 and none is None


def test_ties_in_max_and_amax():
    x = leaf([1.0, 3.0, 3.0])
    assert paddle.grad(x.max(), x)[0].tolist() == [0, 0.5, 0.5]
    assert paddle.grad(x.amax(), x)[0].tolist() == [0, 0.5, 0.5]


@pytest.mark.parametrize("decorator", [paddle.no_grad, paddle.no_grad()])
def test_no_grad_decorates_functions_and_generators(decorator):
    @decorator
    def modes():
        try:
            sent = yield paddle.is_grad_enabled()
            yield sent
        except KeyError:
            yield paddle.is_grad_enabled()

    generator = modes()
    assert next(generator) is False and paddle.is_grad_enabled()
    assert generator.send("echo") == "echo"
    assert generator.throw(KeyError()) is False
    assert decorator(lambda x: x * 2)(leaf(1.0)).stop_gradient


def test_grad_modes_nest_and_belong_to_a_thread():
    seen = []
    with paddle.set_grad_enabled(False):
        thread = threading.Thread(target=lambda: seen.append(paddle.is_grad_enabled()))
        thread.start()
        thread.join()
        with paddle.enable_grad():
            seen.append(paddle.is_grad_enabled())
        seen.append(paddle.is_grad_enabled())
    paddle.set_grad_enabled(False)
    seen.append(paddle.is_grad_enabled())
    paddle.set_grad_enabled(True)
    assert seen == [True, True, False, False]


@pytest.mark.parametrize("create_graph", [False, True])
def test_grad_under_to_static_is_as_in_eager_mode(create_graph):
    w = leaf([2.0, 3.0])

    def penalised(x):
        by_x, by_w = paddle.grad((x * w) ** 3, [x, w], create_graph=create_graph)
        return (by_x * by_w * w).sum()

    outcomes = []
    for function in (penalised, paddle.jit.to_static(penalised, full_graph=True)):
        loss = function(leaf([0.5, 1.0]))
        outcomes.append([loss.item(), *paddle.grad(loss, w)[0].tolist()])
    np.testing.assert_allclose(*outcomes)


@pytest.mark.parametrize(
    "use",
    [
        lambda x: x.backward(),
        lambda x: x.grad,
        lambda x: x.retain_grads(),
        lambda x: x.register_hook(print),
        lambda x: x.clear_grad(),
    ],
)
def test_what_a_program_cannot_repeat_is_refused(use):
    x = leaf(1.0)
    with paddle.static.Program().recorder.active(), pytest.raises(TypeError, match="only in eager mode"):
        use(x * 2)


@pytest.mark.parametrize("hold", [lambda grad: grad, paddle.Tensor.detach])
def test_a_gradient_that_is_held_is_added_to_and_cleared_in_place(hold):
    x = leaf([1.0])
    (x * 2).backward()
    held = hold(x.grad)
    (x * 3).backward()
    assert held.item() == x.grad.item() == 5
    x.clear_grad()
    (x * 4).backward()
    assert (held.item(), x.grad.item()) == (0, 4)


def test_an_assigned_gradient_is_copied():
    x, given = leaf([1.0]), paddle.ones([1], "float64")
    x.grad = given
    (x * 2).backward()
    assert (given.item(), x.grad.item()) == (1, 3)


def test_grad_keeps_the_graph_and_skips_the_hooks_of_leaves():
    x = leaf([3.0])
    x.register_hook(lambda gradient: gradient * 10)
    y = x * x
    assert paddle.grad(y, x)[0].item() == 6
    y.backward()
    assert x.grad.item() == 60


def test_a_retained_gradient_is_that_of_the_latest_pass():
    x = leaf([1.0])
    y = x * 2
    y.retain_grads()
    (y * 3).backward(retain_graph=True)
    paddle.grad(y * 4, x)
    assert (y.grad.item(), x.grad.item()) == (4, 6)


def test_stopping_a_gradient_takes_effect_in_the_next_forward_pass():
    x = leaf([3.0])
    y = x * x
    x.stop_gradient = True
    y.backward()
    assert x.grad.item() == 6


def test_a_seed_may_have_further_axes_of_size_one():
    x = leaf(3.0)
    assert paddle.grad(x * 2, x, paddle.to_tensor([5.0], "float64"))[0].tolist() == 10
