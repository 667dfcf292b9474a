"""A converted function as a Program, which toolkits inspect to find the inputs that a model needs."""

import numpy as np
import pytest

import paddle
from paddle.jit import to_static
from paddle.static import InputSpec

SPEC = {name: InputSpec([None, 2], name=name) for name in ("unused", "image", "scale")}


class Net(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear = paddle.nn.Linear(2, 2)

    def forward(self, inputs):
        inputs["features"] = self.linear(inputs["image"])
        return {"scaled": inputs["scale"] * 2, "features": [inputs["features"]]}


@pytest.fixture
def net():
    return to_static(Net(), [SPEC], full_graph=True)


def feeds(program):
    return [op.attrs()["name"] for op in program.global_block().ops if op.name() == "pd_op.data"]


def test_the_program_runs_on_the_live_parameters(net):
    function, x = net.forward, np.float32([[1, 2]])
    assert [value.name for value in function.inputs] == feeds(function.main_program) == sorted(SPEC)
    net.linear.weight.set_value(np.eye(2, dtype="float32") * 3)
    found = paddle.static.Executor().run(function.main_program, {"image": x, "scale": x}, function.outputs)
    np.testing.assert_array_equal(found, [3 * x, 2 * x])


def test_inputs_and_outputs_keep_their_structure(net):
    concrete = net.forward.concrete_program
    (instance, inputs), (outputs,) = concrete.inputs, concrete.outputs
    assert instance is net and list(inputs) == list(SPEC) and inputs["image"] is net.forward.inputs[0]
    assert outputs["features"][0] is net.forward.outputs[0] and outputs["scaled"].shape == [-1, 2]
    assert set(concrete.parameters[0]) == set(net.parameters())


def test_pruning_keeps_what_the_targets_need(net):
    program, (features, scaled) = net.forward.main_program, net.forward.outputs
    pruned = program._prune([scaled])
    assert feeds(pruned) == ["scale"] and not pruned.all_parameters() and len(feeds(program)) == 3
    assert feeds(program._prune(features)) == ["image"]
    (found,) = paddle.static.Executor().run(pruned, {"scale": np.ones((1, 2), "float32")}, [scaled])
    assert found.tolist() == [[2, 2]]


def test_as_in_paddle_the_outputs_are_not_those_of_a_clone(net):
    clone = net.forward.main_program.clone()
    assert feeds(clone) == sorted(SPEC) and not clone._prune(net.forward.outputs).global_block().ops


def test_without_a_spec_the_latest_call_counts():
    class Doubling(paddle.nn.Layer):
        @to_static
        def forward(self, x):
            return x * 2

    for function in (to_static(lambda x: x * 2), Doubling().forward):
        with pytest.raises(ValueError, match="needs an `input_spec`, or a call"):
            function.main_program  # noqa: B018
        for shape in ([3], [2, 2]):
            function(paddle.ones(shape))
            assert function.inputs[0].shape == function.outputs[0].shape == shape


@pytest.mark.parametrize("names", [[], ["image", "scale"]])
def test_a_spec_that_names_fewer_inputs_drops_the_others(net, names, tmp_path):
    paddle.jit.save(net, str(tmp_path / "net"), [{name: SPEC[name] for name in names}])
    predictor = paddle.inference.create_predictor(paddle.inference.Config(tmp_path, "net"))
    assert predictor.get_input_names() == ["image", "scale"]
