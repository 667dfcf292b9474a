"""A graph is reused only for a call that would record the same one."""

import argparse
import enum
import functools
import logging
import pathlib
import re
import sys
import threading
import time
import types

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.jit import to_static

FACTOR = 2
config = types.ModuleType("config")


def assert_follows(function, *changes):
    """After each change there is one new trace, and it gives the new eager result."""
    converted, x, seen = to_static(function), paddle.ones([2]), []
    for count, change in enumerate([lambda: None, *changes], 1):
        change()
        expected = function(x).tolist()
        assert expected not in seen[-1:]
        seen.append(expected)
        assert [converted(x).tolist(), converted(x).tolist()] == [expected, expected]
        assert converted.get_traced_count() == count


def setter(owner, name, value):
    return lambda: setattr(owner, name, value)


def test_constants_differ_by_type_and_value():
    function = to_static(lambda value: repr(value))
    values = [1, 1.0, True, 0.0, -0.0, -1, -2, "1", None, np.float32(1), (1,), [1], (1.0,), {"a": 1}, np.nan]
    for _ in range(2):
        assert [function(value) for value in values] == list(map(repr, values))
    assert function.get_traced_count() == len(values)


def test_tensor_arguments_differ_by_all_that_python_can_see():
    def describe(x, y):
        return str(x.dtype), list(x.shape), x.stop_gradient, x.persistable, x is y, getattr(x, "tag", None)

    function, other = to_static(describe), paddle.ones([2])
    tensors = [other, paddle.ones([3]), paddle.ones([2], "int32"), *(paddle.ones([2]) for _ in range(4))]
    tensors[3].stop_gradient, tensors[4].persistable, tensors[5].tag = False, True, "tagged"
    assert [function(x, other) for x in tensors] == [describe(x, other) for x in tensors]
    assert function.get_traced_count() == len(tensors)


def test_an_argument_that_is_also_captured():
    weight, other = paddle.full([1], 2.0), paddle.full([1], 5.0)
    function = to_static(lambda x: x * weight + (x is weight))
    assert [function(x).item() for x in (weight, other, weight, other)] == [5, 10, 5, 10]


def test_numpy_arguments_by_content():
    function, array = to_static(lambda array: paddle.to_tensor(array) * 2), np.ones(1)
    first = function(array)
    array[0] = 4
    assert [first.item(), function(array).item(), function(np.ones(1)).item()] == [2, 8, 2]
    assert function.get_traced_count() == 2


def test_modes():
    x = paddle.to_tensor([1.0], stop_gradient=False)
    function = to_static(lambda: (x * 2, paddle.ones([1])))
    assert not function()[0].stop_gradient
    with paddle.no_grad():
        assert function()[0].stop_gradient
    paddle.set_default_dtype("float64")
    try:
        assert function()[1].dtype == paddle.float64
    finally:
        paddle.set_default_dtype("float32")


def test_closure_cells_and_defaults():
    scale = 2

    def helper(x, shift=0, *, power=1):
        return x * scale**power + shift

    def rebind():
        nonlocal scale
        scale = 3

    assert_follows(
        lambda x: helper(x),
        rebind,
        setter(helper, "__defaults__", (1,)),
        lambda: helper.__kwdefaults__.update(power=2),
    )


def test_globals_and_module_attributes(monkeypatch):
    config.shift = 1
    assert_follows(
        lambda x: sum([x * FACTOR for _ in range(2)]) + config.shift + getattr(config, "extra", 0),
        lambda: monkeypatch.setitem(globals(), "FACTOR", 3),
        setter(config, "shift", 2),
        lambda: monkeypatch.setattr(config, "extra", 5, raising=False),
        lambda: monkeypatch.setitem(globals(), "sum", lambda terms: terms[0]),
    )


def test_modules_imported_inside_the_function(monkeypatch):
    module = types.ModuleType("settings_under_test")
    module.scale = 2
    monkeypatch.setitem(sys.modules, module.__name__, module)

    def function(x):
        from settings_under_test import scale

        return x * scale

    assert_follows(function, setter(module, "scale", 3))


def test_containers_and_arrays():
    state = {"terms": [1], "flags": set(), "table": (np.ones(2, "float32"),)}
    assert_follows(
        lambda x: x * sum(state["terms"]) + len(state["flags"]) + paddle.to_tensor(state["table"][0]),
        lambda: state["terms"].append(2),
        lambda: state["terms"].__setitem__(0, 5),
        lambda: state["flags"].add("on"),
        lambda: state["table"][0].fill(9),
    )


def test_attributes_classes_and_methods():
    class Slotted:
        __slots__ = ("value",)

    class Base:
        shift = 0

        @property
        def scale(self):
            return self.inner.value

    class Model(Base):
        def __call__(self, x):
            return self.apply(x) + self.shift

        def apply(self, x):
            return x * self.scale

    model = Model()
    model.inner = Slotted()
    model.inner.value = 2
    assert_follows(
        functools.partial(model),
        setter(model.inner, "value", 3),
        setter(Base, "shift", 1),
        setter(model, "shift", 2),
        setter(Model, "apply", lambda self, x: -x),
    )


def test_object_arguments():
    function, x = to_static(lambda x, options: x * options.scale), paddle.ones([])
    first, second = types.SimpleNamespace(scale=2), types.SimpleNamespace(scale=3)
    assert [function(x, options).item() for options in (first, second, first)] == [2, 3, 2]
    first.scale = 4
    assert function(x, first).item() == 4


def test_an_equal_scalar_needs_no_new_trace():
    state = [float("2.5")]
    function = to_static(lambda: paddle.ones([]) * state[0])
    function()
    state[0] = float("2.5")
    assert function().item() == 2.5 and function.get_traced_count() == 1


def test_layer_state():
    net = nn.Sequential(nn.Linear(2, 2), nn.Dropout(1.0))
    assert_follows(
        lambda x: net(x),
        net.eval,
        lambda: net[0].register_forward_post_hook(lambda layer, inputs, out: out + 1),
        lambda: setattr(net[0], "weight", net.create_parameter([2, 2])),
        lambda: net.__setitem__(0, nn.Linear(2, 3)),
        lambda: net.append(nn.Sigmoid()),
    )


def test_captured_tensors_are_inputs():
    weight = paddle.ones([2])
    function = to_static(lambda: weight * 2)
    function()
    weight.add_(weight)
    assert function().tolist() == [4, 4] and function.get_traced_count() == 1
    weight.stop_gradient = False
    function().sum().backward()
    assert weight.grad.tolist() == [2, 2]
    with paddle.no_grad():
        function()
        weight.reshape_([1, 2])
        assert function().tolist() == [[4, 4]]


def test_attributes_of_captured_tensors():
    weight = paddle.ones([2])
    weight.gain = weight._shift = 2
    changes = setter(weight, "gain", 3), setter(weight, "_shift", 3)
    assert_follows(lambda x: x * weight * weight.gain + weight._shift, *changes)


def test_a_renamed_key():
    options = {"double": True}
    assert_follows(
        lambda x: x * (1 + ("double" in options)), lambda: options.update(other=options.pop("double"))
    )


def test_tensors_that_python_reads():
    count = paddle.to_tensor(2)
    assert_follows(lambda x: x * count.item(), lambda: count.add_(count))


@pytest.mark.filterwarnings("ignore:to_static ran")
def test_exported_tensors_are_read_at_every_call():
    count = paddle.to_tensor([2])
    function = to_static(lambda: count.item())
    assert function() == 2
    memory = np.from_dlpack(count)
    for value in (3, 4):
        memory[0] = value
        assert function() == value


@pytest.mark.filterwarnings("ignore:to_static ran")
def test_state_that_changes_at_every_call_stops_being_traced():
    state, traced = types.SimpleNamespace(), 0
    function = to_static(lambda: (paddle.ones([]) * state.step, paddle.in_dynamic_mode()))
    for state.step in range(30):
        value, was_eager = function()
        assert value.item() == state.step
        traced += not was_eager
    assert traced == 8


@pytest.mark.parametrize("source", [iter(range(9)), (n for n in range(9))])
@pytest.mark.filterwarnings("ignore:to_static ran")
def test_iterators_are_never_traced(source):
    function = to_static(lambda: next(source))
    assert [function() for _ in range(4)] == [0, 1, 2, 3]


def test_everyday_objects_in_reach_do_not_prevent_tracing():
    class Mode(enum.Enum):
        FAST = 1

    class Settings(dict):
        __getattr__ = dict.__getitem__

    class Model(nn.Layer):
        def __init__(self):
            super().__init__()
            self.settings = Settings(scale=2, mode=Mode.FAST, path=pathlib.Path("a"), rule=re.compile("a"))
            self.logger, self.lock = logging.getLogger(__name__), threading.Lock()
            self.generator, self.options = np.random.default_rng(0), argparse.Namespace(shift=0)

        def fit(self):
            print(time.time(), np.random.rand())

        @paddle.no_grad()
        def forward(self, x):
            return x * self.settings.scale + self.options.shift

    model = Model()
    assert_follows(model.forward, lambda: model.settings.update(scale=3), setter(model.options, "shift", 1))


def test_a_patched_library_call_is_noticed(monkeypatch):
    layer = nn.Identity()
    assert_follows(lambda x: layer(x), lambda: monkeypatch.setattr(nn.Layer, "__call__", lambda _, x: x * 5))
