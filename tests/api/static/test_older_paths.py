import importlib

import numpy as np
import pytest

import paddle
from paddle import base
from paddle.autograd import ir_backward


def test_a_program_through_paddle_base():
    with base.dygraph.guard():
        with paddle.pir_utils.IrGuard(), base.program_guard(base.Program(), base.Program()):
            x = paddle.static.data("x", [2], base.core.VarDesc.VarType.FP64).requires_grad_()
            w = paddle.pir.core.create_parameter(
                "float64", [2], initializer=paddle.nn.initializer.Constant(3)
            )
            y = x * x * w
            found = [base.backward.gradients(y, x), ir_backward.grad(y, x), ir_backward.calc_gradient(y, w)]
            executor = base.Executor(base.CPUPlace())
            executor.run(base.default_startup_program())
            program = base.CompiledProgram(base.default_main_program(), base.BuildStrategy())
            results = executor.run(program, {"x": [1, 2]}, found, scope=base.executor.global_scope())
        assert paddle.in_dynamic_mode()
    np.testing.assert_array_equal(results, [[6, 12], [6, 12], [1, 4]])


def test_values_know_their_operations(main):
    x = paddle.static.data("x", [2, 3])
    y = paddle.nn.functional.softmax(x, 0)
    op = y.get_defining_op()
    assert (op.name(), op.attrs(), op.num_operands()) == ("pd_op.softmax", {"axis": 0}, 1)
    assert op.operand_source(0).is_same(x) and not x.is_same(y)
    assert x.get_defining_op().name() == "pd_op.data" and y.block.program is main
    assert paddle.create_parameter([1], "float32").is_parameter and not x.is_parameter
    assert y.use_empty() and not x.use_empty()


def test_options_that_would_not_be_honoured_are_refused():
    with pytest.raises(NotImplementedError, match="PRINT_IR"):
        paddle.static.BuildStrategy().debug_graphviz_path = "graph"
    with pytest.raises(ValueError, match="not available"), paddle.static.device_guard("gpu:99"):
        pass


@pytest.mark.parametrize(
    "path",
    [
        "tensor.math.inverse",
        "tensor.math.bitwise_left_shift_",
        "tensor.creation.meshgrid",
        "tensor.search.masked_select",
        "nn.functional.common.interpolate",
        "nn.functional.conv.conv2d_transpose",
        "nn.functional.pooling.max_unpool2d",
        "nn.layer.common.Unfold",
        "nn.layer.conv.Conv1DTranspose",
        "nn.layer.norm.GroupNorm",
        "nn.layer.pooling.MaxUnPool1D",
        "nn.layer.vision.PixelShuffle",
    ],
)
def test_a_name_is_in_the_module_that_paddle_has_it_in(path):
    module, name = f"paddle.{path}".rsplit(".", 1)
    package = importlib.import_module(module.rsplit(".", 1)[0])
    assert getattr(importlib.import_module(module), name) is getattr(package, name)
