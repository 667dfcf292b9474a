import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle import static
from paddle.static.nn.control_flow import Assert

X = np.array([0.5, -2.0, 1.0], "float32")


@pytest.fixture
def x():
    return static.data("x", [-1]).requires_grad_()


def test_print_shows_values_and_gradients(x, run, capsys):
    y = static.Print(x, first_n=1, message="{hello}", summarize=2, print_tensor_layout=False)
    (gradient,) = static.gradients(3 * y, x)
    for _ in range(2):
        assert_allclose(run([y, gradient], x=X), [X, [3, 3, 3]])
    fields = "  - message: {hello}\n  - lod: {}\n  - shape: [3]\n  - dtype: float32\n  - data: "
    assert (
        capsys.readouterr().out == f"Variable: x\n{fields}[0.5 -2.0]\nVariable: x@GRAD\n{fields}[3.0 3.0]\n"
    )


def test_print_in_a_converted_function(capsys):
    with paddle.base.dygraph.guard():
        x = paddle.to_tensor(X, stop_gradient=False)
        paddle.jit.to_static(lambda x: 2 * static.Print(x * 1), full_graph=True)(x).backward()
    assert capsys.readouterr().out.count("data: ") == 2


def test_py_func_with_a_gradient(main, x, run):
    y = main.current_block().create_var("y", "float32", [-1])
    static.py_func(np.tanh, x, y, lambda y, g: g * (1 - y * y), skip_vars_in_backward_input=x)
    seen = []
    static.py_func(seen.append, y, None)
    assert_allclose(run(static.gradients(2 * y, x), x=X)[0], 2 / np.cosh(X) ** 2, 1e-5)
    assert_allclose(seen, [np.tanh(X)])


def test_py_func_is_held_to_its_declaration(main, x, run):
    y = static.py_func(np.sin, x, main.global_block().create_var("y", "float32", [2]))
    assert y.stop_gradient
    with pytest.raises(ValueError, match=r"must give shape \[2\]"):
        run(y, x=X)


def test_static_pylayer(x, run):
    y = static.nn.static_pylayer(paddle.exp, [x], lambda g: g * x)
    assert_allclose(run([y, static.gradients(y, x)], x=X), [np.exp(X), X], 1e-6)
    assert static.nn.static_pylayer(paddle.exp, [x]).stop_gradient


def test_assert(x, run):
    Assert(x.sum() > 0, [x], 1)
    assert_allclose(run(x, x=-X)[0], -X)
    with pytest.raises(ValueError, match=r"\[0.5\]"):
        run(x, x=X)
