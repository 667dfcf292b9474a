import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle import static
from paddle.autograd import PyLayer, saved_tensors_hooks


def leaf(values=(0.5, -2.0)):
    return paddle.to_tensor(values, "float64", stop_gradient=False)


def layer(forward, backward):
    return type("Custom", (PyLayer,), {"forward": staticmethod(forward), "backward": staticmethod(backward)})


class Sign(PyLayer):
    @staticmethod
    def forward(ctx, x, limit=1.0):
        ctx.save_for_backward(x)
        ctx.limit = limit
        return paddle.sign(x)

    @staticmethod
    def backward(ctx, g):
        return g * (ctx.saved_tensor()[0].abs() <= ctx.limit)


class Exp(PyLayer):
    @staticmethod
    def forward(ctx, x):
        y = x.exp()
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensor()[0]


class Reverse(PyLayer):
    @staticmethod
    def forward(ctx, x):
        return x

    @staticmethod
    def backward(ctx, g):
        return -g


def graph(function):
    return paddle.jit.to_static(function, full_graph=True)


def any_size(function):
    return paddle.jit.to_static(function, [static.InputSpec([None], "float64")], full_graph=True)


modes = pytest.mark.parametrize("mode", [lambda f: f, graph, any_size], ids=["eager", "graph", "any size"])


@modes
def test_the_custom_gradient_is_used(mode):
    x = leaf()
    y = mode(lambda x: 3 * Sign.apply(x * 2, limit=1.5) + Reverse.apply(x))(x)
    y.sum().backward()
    assert_allclose(y, [3.5, -5])
    assert_allclose(x.grad, [5, -1])


@modes
def test_inside_a_branch_and_a_loop(mode):
    def function(x):
        while x.abs().sum() < 8:
            x = Reverse.apply(x) * 2 if x.sum() > -2 else x * 2
        return x

    x = leaf()
    mode(function)(x).sum().backward()
    assert_allclose(x.grad, [-4, -4])


@modes
def test_second_derivative_through_a_saved_result(mode):
    x = leaf()
    (first,) = paddle.grad(mode(lambda x: Exp.apply(2 * x))(x), x, create_graph=True)
    assert_allclose(paddle.grad(first, x)[0], 4 * np.exp([1, -4]))


@modes
def test_lists_constants_and_unused_results(mode):
    def forward(ctx, pair, scale, frozen):
        mask = frozen * 2
        ctx.mark_non_differentiable(mask)
        return pair[0] * pair[1], "text", [pair[0] + 1, pair[0].argmax()], mask

    custom = layer(forward, lambda ctx, g, listed, _: ([g + listed[0], 10 * g], None))

    def function(x):
        product, text, (_, index), mask = custom.apply([x, x * 1], 2, frozen=x.detach())
        assert text == "text" and mask.stop_gradient and index.stop_gradient
        return product

    x = leaf()
    mode(function)(x).sum().backward()
    assert_allclose(x.grad, [11, 11])


@modes
def test_a_forward_that_writes_to_its_input(mode):
    def forward(ctx, x):
        ctx.save_for_backward(x.scale_(2.0))
        return x

    custom = layer(forward, lambda ctx, g: g * ctx.saved_tensor()[0])

    def function(x):
        y = x * 1
        custom.apply(y)
        return y

    x = leaf()
    mode(function)(x).sum().backward()
    assert_allclose(x.grad, [1, -4])


def test_a_backward_that_no_graph_can_hold_runs_eagerly():
    custom = layer(lambda ctx, x: x * 2, lambda ctx, g: paddle.to_tensor(np.array(g) * 7))
    x = leaf()
    with pytest.warns(UserWarning, match="to_static ran"):
        paddle.jit.to_static(lambda x: custom.apply(x))(x).sum().backward()
    assert_allclose(x.grad, [7, 7])
    with pytest.raises(TypeError, match="backward function of Custom"):
        graph(lambda x: custom.apply(x))(x)


def test_saving_needs_only_the_forward(tmp_path):
    custom = layer(lambda ctx, x: x * 2, lambda ctx, g: paddle.to_tensor(g.numpy()))
    spec = [static.InputSpec([None], "float64")]
    paddle.jit.save(paddle.jit.to_static(lambda x: Exp.apply(custom.apply(x)), spec), str(tmp_path / "f"))
    assert_allclose(paddle.jit.load(str(tmp_path / "f"))(leaf()), np.exp([1, -4]))


def test_gradients_need_not_be_materialised():
    def forward(ctx, x):
        ctx.set_materialize_grads(False)
        return x + 1, x + 2

    x = leaf()
    layer(forward, lambda ctx, a, b: b * 5 if a is None else a).apply(x)[1].sum().backward()
    assert_allclose(x.grad, [5, 5])


def test_backward_shares_no_memory_with_its_caller():
    kept, x, y, seed = paddle.ones([2], "float64"), leaf(), leaf(), paddle.ones([2], "float64")
    layer(lambda ctx, x, y: x + y, lambda ctx, g: (kept, g.scale_(3.0))).apply(x, y).backward(seed)
    x.grad.scale_(9.0)
    assert_allclose([kept, seed, y.grad], [[1, 1], [1, 1], [3, 3]])


@pytest.mark.parametrize(
    ("backward", "error", "message"),
    [
        (lambda ctx, g: (g, g), ValueError, "must return 1 gradients"),
        (lambda ctx, g: g.sum(), ValueError, "has shape"),
        (lambda ctx, g: 1, TypeError, "must be a Tensor"),
    ],
)
def test_a_wrong_backward_is_refused(backward, error, message):
    with pytest.raises(error, match=message):
        layer(lambda ctx, x: x * 2, backward).apply(leaf()).sum().backward()


def test_saved_tensors_are_guarded_and_freed():
    y = Exp.apply(leaf())
    y.backward()
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()
    y = Exp.apply(leaf()).scale_(2.0)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        y.backward()
    gc.disable()
    try:
        node = weakref.ref(Exp.apply(leaf())._edge[0])
        assert node() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("function", [paddle.exp, Exp.apply, graph(lambda x: x.exp())])
def test_hooks_hold_what_is_saved(function):
    x, packed = leaf(), []
    with saved_tensors_hooks(lambda t: packed.append(t.numpy()), lambda _: paddle.to_tensor(packed[0])):
        y = function(x)
    memory = weakref.ref(y._data)
    y = y.sum()
    assert len(packed) == 1 and memory() is None
    (first,) = paddle.grad(y, x, create_graph=True)
    assert_allclose([first, paddle.grad(first, x)[0]], [np.exp([0.5, -2])] * 2)


def test_hooks_are_checked():
    with saved_tensors_hooks(lambda t: t, lambda t: t[:1]):
        wrong = leaf().exp()
    with saved_tensors_hooks(lambda t: t, lambda t: t):
        changed = leaf().exp().scale_(2.0)
    with pytest.raises(ValueError, match=r"must give a Tensor of float64\[2\]"):
        wrong.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        changed.backward()


@pytest.mark.parametrize("convert", [lambda f: f, lambda f: paddle.jit.to_static(f, full_graph=True)])
def test_an_input_that_is_returned_as_it_is_takes_the_new_history(convert):
    class Reverse(paddle.autograd.PyLayer):
        forward = staticmethod(lambda ctx, x: x)
        backward = staticmethod(lambda ctx, gradient: -gradient)

    def function(x):
        y = x * 1
        return y * y + Reverse.apply(y) + 2 * y

    x = paddle.to_tensor([5.0], stop_gradient=False)
    convert(function)(x).backward()
    assert x.grad.item() == 10 - 1 - 2
