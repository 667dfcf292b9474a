"""A graph depends on what its trace read, by whatever way, and on nothing else."""

import collections
import contextlib
import contextvars
import copy
import dataclasses
import functools
import itertools
import logging
import operator
import os
import threading
import types
import weakref

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.jit import not_to_static, to_static

GAIN = 1


def without_source(text, **names):
    exec(text, names)
    return names["function"]


class Box:
    def __init__(self, value=1):
        self.value = value

    @property
    def doubled(self):
        return self.value * 2

    def __len__(self):
        return self.value

    def __iter__(self):
        yield self.value

    def __getitem__(self, key):
        return self.value + key

    def __mul__(self, other):
        return self.value * other

    def __enter__(self):
        return self.value

    def __exit__(self, *error):
        pass


class Child(Box):
    @property
    def doubled(self):
        return super().doubled + super(Child, self).doubled  # noqa: UP008


class Delegate:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)


class Scaled:
    def __init__(self, box):
        self.scale = box.value


@dataclasses.dataclass
class Holder:
    box: Box


def generated(box):
    yield box.value


@contextlib.contextmanager
def entered(box):
    yield box.value


def by_with(manager):
    with manager as value:
        return value


def by_match(box):
    match box:
        case Box(value=value):
            return value


def by_default(box):
    def inner(value=box.value):
        return value

    return inner()


@functools.singledispatch
def dispatched(box):
    return box.value


READS = {
    "computed name": lambda box: getattr(box, "val" + "ue".lower()),
    "vars": lambda box: vars(box)["value"],
    "all of vars": lambda box: sum(vars(box).values()),
    "property": lambda box: box.doubled,
    "len": lambda box: len(box),
    "iteration": lambda box: sum(box),
    "item": lambda box: box[1],
    "operator": lambda box: box * 2,
    "with": by_with,
    "context manager": lambda box: by_with(entered(box)),
    "generator": lambda box: next(generated(box)),
    "__getattr__": lambda box: Delegate(box).value,
    "constructor": lambda box: Scaled(box).scale,
    "dataclass": lambda box: Holder(box).box.value,
    "match": by_match,
    "default": by_default,
    "sort key": lambda box: max([1, 2], key=lambda n: -abs(n - box.value)),
    "reduce": lambda box: functools.reduce(lambda a, b: a + b * box.value, [1, 2]),
    "itertools": lambda box: list(itertools.accumulate([1, 2], lambda a, b: a + b * box.value))[-1],
    "attrgetter": lambda box: operator.attrgetter("box.value")(Holder(box)),
    "format": lambda box: int("{0.value}".format(box)),  # noqa: UP030, UP032
    "copy": lambda box: copy.deepcopy(box).value,
    "singledispatch": dispatched,
    "not_to_static": not_to_static(lambda box: box.value),
    "no source": without_source("def function(box): return [box.doubled for _ in range(1)][0]"),
    "no source, computed name": without_source("def function(box): return getattr(box, 'VALUE'.lower())"),
}


def assert_follows(read, change):
    converted, x, results = to_static(lambda x: x * read()), paddle.ones([]), []
    for count in (1, 2):
        results.append(read())
        assert [converted(x).item(), converted(x).item()] == results[-1:] * 2
        assert converted.get_traced_count() == count
        change()
    assert results[0] != results[1]


@pytest.mark.parametrize("kind", [Box, Child])
@pytest.mark.parametrize("way", READS)
def test_every_way_to_read_an_attribute(way, kind):
    box = kind()
    assert_follows(lambda: READS[way](box), lambda: setattr(box, "value", 3))


def test_the_closure_of_a_special_method():
    holder = Holder(Box())

    class Sized:
        def __len__(self):
            return holder.box.value

    sized = Sized()
    assert_follows(lambda: len(sized), lambda: setattr(holder.box, "value", 3))


@pytest.mark.parametrize(
    "read",
    [
        lambda: float(os.getenv("GAIN", "1")),
        lambda: float(os.environ.get("GAIN", "1")),
        lambda: 1 + ("GAIN" in os.environ),
    ],
)
def test_the_environment(read, monkeypatch):
    assert_follows(read, lambda: monkeypatch.setenv("GAIN", "3"))


@pytest.mark.parametrize("read", [lambda: globals()["GAIN"], lambda: globals().get("GAIN")])
def test_globals_by_name(read, monkeypatch):
    assert_follows(read, lambda: monkeypatch.setitem(globals(), "GAIN", 3))


def test_state_behind_a_call():
    variable, box, local = contextvars.ContextVar("gain", default=1), Box(), threading.local()
    assert_follows(lambda: variable.get(), lambda: variable.set(3))
    reference = weakref.ref(box)
    assert_follows(lambda: reference().value, lambda: setattr(box, "value", 3))
    local.gain = 1
    assert_follows(lambda: local.gain, lambda: setattr(local, "gain", 3))
    flag = "FLAGS_call_stack_level"
    assert_follows(lambda: paddle.get_flags(flag)[flag], lambda: paddle.set_flags({flag: 2}))
    paddle.set_flags({flag: 1})


def test_nested_containers_and_their_subclasses():
    table = {"rows": [collections.OrderedDict(a=collections.deque([1]))], "counts": collections.Counter("a")}
    assert_follows(lambda: sum(table["rows"][0]["a"]), lambda: table["rows"][0]["a"].append(2))
    assert_follows(lambda: table["counts"]["b"], lambda: table["counts"].update("b"))
    assert_follows(lambda: len(str(table)), lambda: table["rows"][0]["a"].append(2))


def test_layers_that_python_iterates():
    layers = nn.LayerList([nn.ReLU()])
    assert_follows(lambda: sum(1 for _ in zip(layers, range(9))), lambda: layers.append(nn.ReLU()))
    assert_follows(lambda: sum(layer.training for layer in layers), layers[0].eval)


def test_a_logger_that_is_switched_on(caplog):
    logger = logging.getLogger("switched on")
    converted = to_static(lambda x: (logger.info("called"), x * 2)[1])
    converted(paddle.ones([]))
    with caplog.at_level(logging.INFO, logger.name), pytest.warns(UserWarning, match="ran"):
        converted(paddle.ones([])), converted(paddle.ones([]))
    assert caplog.messages == ["called"] * 2


def test_what_is_not_read_may_be_anything_and_may_change():
    class Net(nn.Layer):
        def __init__(self):
            super().__init__()
            self.samples, self.stream = list(range(300_000)), iter(range(9))
            self.pixels, self.steps, self.verbose = np.zeros(20 << 20, "uint8"), 0, False
            self.table = dict.fromkeys(range(300_000), 2)

        def forward(self, x):
            if self.verbose:
                print(self.steps, next(self.stream))
            return x * self.samples[3] * self.table.get(5) + self.pixels.ndim

    net = to_static(Net())
    for net.steps in range(3):
        net.samples.append(0), next(net.stream), net.pixels.fill(net.steps), net.table.pop(net.steps)
        assert net(paddle.ones([])).item() == 7
    assert net.forward.get_traced_count() == 1


def test_a_registry_is_not_searched(tmp_path):
    class Tripwire:
        def __getattribute__(self, name):
            raise AssertionError(name)

    registry = types.SimpleNamespace(scale=2, other=Tripwire())

    def function(x):
        return x * registry.scale if x.sum() > 0 else x

    assert to_static(function)(paddle.ones([1])).item() == 2
    paddle.jit.save(function, str(tmp_path / "model"), [paddle.static.InputSpec([1])])
    assert paddle.jit.load(str(tmp_path / "model"))(paddle.ones([1])).item() == 2


def test_compiled_code_that_is_not_known():
    from PIL import ImageChops, Image  # noqa: I001

    image = Image.new("L", (1, 1), 3)

    def function(x):
        return x * ImageChops.invert(image).getpixel((0, 0))

    with pytest.warns(UserWarning, match="compiled code"):
        assert to_static(function)(paddle.ones([])).item() == 252
    with pytest.raises(TypeError, match="compiled code"):
        to_static(function, full_graph=True)(paddle.ones([]))
