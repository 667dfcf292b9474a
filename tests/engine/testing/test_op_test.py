"""The kit accepts right ops, and finds the faults of wrong ones."""

import numpy as np
import pytest

import paddle
from paddlewheel.ir.op import OPS
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.testing import (
    OpTest,
    check_derivatives,
    convert_float_to_uint16,
    convert_uint16_to_float,
    get_places,
)

X, Y = np.random.default_rng(0).uniform(0.5, 2, (2, 3, 4))


class TestMatmul(OpTest):
    op_type = "matmul"
    python_api = paddle.matmul
    store, load = staticmethod(np.float64), staticmethod(np.float64)

    def setUp(self):
        self.inputs = {"Y": self.store(Y), "X": self.store(X)}
        self.attrs = {"use_mkldnn": False, "transpose_y": True}
        self.outputs = {"Out": self.store(self.load(self.inputs["X"]) @ self.load(self.inputs["Y"]).T)}

    def test_output(self):
        for place in get_places():
            self.check_output_with_place(place, check_pir=True)

    def test_gradients(self):
        self.check_grad(["X", "Y"], "Out", check_pir=True)
        self.check_grad_with_place(paddle.CPUPlace(), ["Y"], "Out", no_grad_set={"X"})


class TestMatmulInFloat16(TestMatmul):
    store = staticmethod(np.float16)


class TestMatmulInBfloat16(TestMatmul):
    store, load = staticmethod(convert_float_to_uint16), staticmethod(convert_uint16_to_float)


def case(api, inputs, outputs, **attrs):
    test = OpTest()
    test.python_api, test.inputs, test.outputs, test.attrs = api, inputs, outputs, attrs
    return test


def test_lists_of_inputs_and_outputs():
    joined = case(paddle.concat, {"X": [("a", X), ("b", Y)]}, {"Out": np.hstack([X, Y])}, axis=1)
    joined.check_output()
    joined.check_grad(["b"], "Out")
    halves = case(paddle.split, {"X": X}, {"Out": [("left", X[:, :2]), ("right", X[:, 2:])]}, num=2, axis=1)
    halves.check_output()
    halves.check_grad("X", ["right"], user_defined_grads=[np.tile([0, 0, 1 / 6, 1 / 6], (3, 1))])


def test_op_type_names_the_op_if_there_is_no_function():
    test = case(None, {"X": X}, {"Out": X.sum(1), "Unused": X}, dim=[1], dtype=None)
    test.op_type = "sum"
    test.check_output(no_check_set=["Unused"])
    with pytest.raises(AssertionError, match="too few results"):
        test.check_output()


def test_given_cotangents_and_complex_gradients():
    z = X + 1j * Y
    test = case(lambda x: x * x, {"X": z}, {"Out": z * z})
    test.check_grad("X", "Out")
    test.check_grad("X", "Out", user_defined_grads=[2 * z.conj() * Y], user_defined_grad_outputs=[Y + 0j])


def test_a_function_may_be_random_or_read_other_tensors_and_the_mode_is_kept():
    weight = paddle.to_tensor(Y)
    test = case(lambda x: paddle.nn.functional.dropout(x * weight), {"X": X}, {"Out": X})
    paddle.enable_static()
    try:
        test.check_grad("X", "Out")
        assert not paddle.in_dynamic_mode()
    finally:
        paddle.disable_static()


@pytest.mark.parametrize(
    ("api", "message"),
    [
        (lambda x: x * 2.000001, "Out, eager"),
        (lambda x: (x * 2)[None], "wrong shape"),
        (lambda x: (x * 2).astype("float32"), "wrong dtype"),
        (lambda x: x * (2 if paddle.in_dynamic_mode() else 3), "Out, static"),
        (lambda x: x * np.nan, "Out, eager"),
    ],
)
def test_a_wrong_output_fails(api, message):
    with pytest.raises(AssertionError, match=message):
        case(api, {"X": X}, {"Out": X * 2}).check_output()


@pytest.fixture
def scratch_ops():
    """Ops that a test defines leave the table afterwards."""
    yield
    for name in [name for name in OPS if name.startswith("faulty")]:
        del OPS[name]


def test_wrong_native_code_fails(scratch_ops):
    @primitive(array_kernel=lambda x: x + x, scalar_form=lambda m, x: x * x)
    def faulty_double(x):
        return x.tensor_type

    with pytest.raises(AssertionError, match="Out, compiled"):
        case(faulty_double, {"X": X}, {"Out": X * 2}).check_output()


def square_with(rule):
    @composite(gradient_rule=rule)
    def faulty_square(x):
        return x * x

    return faulty_square


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    "rule",
    [
        lambda g, out, x: 2.01 * g * x,
        lambda g, out, x: 2 * g.flip([0]) * x,  # right for a uniform cotangent
        lambda g, out, x: 2 * g * x * (x != x.max()),  # wrong in one element
    ],
)
def test_a_wrong_gradient_fails(scratch_ops, rule, dtype):
    square = square_with(rule)
    test = case(square, {"X": X.astype(dtype)}, {"Out": X * X})
    test.check_output()
    with pytest.raises(AssertionError, match="gradient of X"):
        test.check_grad(["X"], "Out")
    with pytest.raises(AssertionError, match="derivative 1 by input 0"):
        check_derivatives(lambda x: [square(x)], [X])


def test_a_wrong_second_derivative_fails(scratch_ops):
    square = square_with(lambda g, out, x: g * (x + x.detach()))
    check_derivatives(lambda x: [square(x)], [X], order=1)
    with pytest.raises(AssertionError, match="derivative 2"):
        check_derivatives(lambda x: [square(x)], [X])


def test_a_missing_gradient_fails():
    with pytest.raises(AssertionError, match="gradient of X"):
        case(lambda x: x.detach() * 2, {"X": X}, {"Out": X * 2}).check_grad("X", "Out")
    with pytest.raises(AssertionError, match="no result carries a gradient"):
        check_derivatives(lambda x: [x.detach()], [X])


def test_tolerances_and_given_gradients_are_honoured():
    test = case(lambda x: x * 2, {"X": X}, {"Out": X * 2.001})
    test.check_output(rtol=1e-3)
    slightly_off = [np.full(X.shape, 2.02 / X.size)]
    test.check_grad("X", "Out", user_defined_grads=slightly_off, max_relative_error=0.02)
    with pytest.raises(AssertionError, match="gradient of X"):
        test.check_grad("X", "Out", user_defined_grads=slightly_off)


def test_mistakes_in_a_test_are_named():
    test = case(lambda x: x, {"X": X}, {"Out": X})
    with pytest.raises(ValueError, match="names of inputs"):
        test.check_grad(["Z"], "Out")
    with pytest.raises(ValueError, match="no_grad_set"):
        test.check_grad(["X"], "Out", no_grad_set={"X"})
    with pytest.raises(TypeError, match="no option 'tolerance'"):
        test.check_output(tolerance=1)
    with pytest.raises(TypeError, match="no parameter left for"):
        case(lambda x: x, {"X": X}, {"Out": X}, axis=0).check_output()
