"""Layers with several converted methods, and with properties."""

import numpy as np
import pytest

import paddle
from paddle.jit.dy2static import convert_to_static, program_translator
from paddle.jit.layer import Layer
from paddle.static import InputSpec


class Net(paddle.nn.Layer):
    def __init__(self, rate=4):
        super().__init__()
        self.first, self.second, self.value = paddle.nn.Linear(2, 2), paddle.nn.Linear(2, 3), rate

    @paddle.jit.to_static(input_spec=[InputSpec([None, 2])])
    def forward(self, x):
        return self.first(x).sum() + paddle.to_tensor(np.arange(2000, dtype="float32"))

    @paddle.jit.to_static(input_spec=[InputSpec([None, 2])])
    def other(self, x):
        return self.second(x).sum() - paddle.to_tensor(np.arange(2000, 4000, dtype="float32"))

    @paddle.jit.to_static(property=True)
    def rate(self):
        return self.value


@pytest.mark.parametrize("combine_params", [False, True])
def test_each_method_loads_with_its_own_weights_and_constants(tmp_path, combine_params):
    net, x = Net(), paddle.ones([1, 2])
    assert net.rate() == 4 and net.rate.is_property and not net.other.is_property
    paddle.jit.save(net, tmp_path / "m", combine_params=combine_params)
    assert (tmp_path / "m.meta").exists() == combine_params and not list(tmp_path.glob("m.rate*"))
    loaded, served = paddle.jit.load(tmp_path / "m"), Layer()
    served.load(tmp_path / "m", paddle.CPUPlace())
    for method in ("forward", "other"):
        expected, (result,) = getattr(net, method)(x).numpy(), getattr(served, method)(x)
        np.testing.assert_allclose(getattr(loaded, method)(x).numpy(), expected, rtol=1e-6)
        np.testing.assert_allclose(result.numpy(), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("value", "encoded"),  # the bytes are those that Paddle writes
    [
        (True, "1002 2001"),
        (1.5, "1001 1d0000c03f"),
        ("hi", "1003 2a026869"),
        ([1, -2], "1007 4001 40feffffffffffffffff01"),
        ([1.0, 2.0], "1006 3d0000803f 3d00000040"),
        (["a", "b"], "1008 4a0161 4a0162"),
    ],
)
def test_properties_are_saved_as_paddle_saves_them(tmp_path, value, encoded):
    paddle.jit.save(Net(value), tmp_path / "m", combine_params=True, skip_forward=True)
    assert (tmp_path / "m.meta").read_bytes()[2:] == b"\n\x08Net.rate" + bytes.fromhex(encoded)


def test_a_property_of_another_type_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(TypeError, match=r"Net\.rate"):
        paddle.jit.save(Net({"a": 1}), tmp_path / "m", combine_params=True)
    assert not list(tmp_path.iterdir())


def test_the_translator_switches_conversion():
    net, translator = Net(), program_translator.ProgramTranslator()
    translator.enable(False)
    try:
        net(paddle.ones([1, 2]))
        assert not translator.get_instance().enable_to_static and net.forward.get_traced_count() == 0
    finally:
        translator.enable(True)
    assert program_translator.unwrap_decorators(net.forward)[1] == net.forward.dygraph_function


def test_a_converted_function_branches_in_a_program():
    def magnitude(x):
        return x if x.sum() > 0 else -x

    with paddle.base.mode.static_guard(), paddle.static.program_guard(main := paddle.static.Program()):
        y = convert_to_static(magnitude)(paddle.static.data("x", [1]))
    assert [paddle.static.Executor().run(main, {"x": [x]}, [y])[0].item() for x in (-2.0, 3.0)] == [2, 3]
    assert convert_to_static(magnitude)(paddle.to_tensor(-1.0)).item() == 1
