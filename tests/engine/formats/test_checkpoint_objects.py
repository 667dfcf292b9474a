"""What a checkpoint holds beside its tensors."""

import argparse
import collections
import copy
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import os
import pathlib
import pickle
import random
import sys
import tracemalloc
import types
import uuid

import ml_dtypes
import numpy as np
import pytest

import paddle

from engine.formats.test_checkpoints import PickledCall, loaded, saved

every_protocol = pytest.mark.parametrize("protocol", [2, 3, 4])
ZONE = datetime.timezone(datetime.timedelta(hours=8), "CST")
VALUES = [
    argparse.Namespace(rate=0.1, data=pathlib.Path("数据/a")),
    types.SimpleNamespace(sizes=range(1, 9, 2), part=slice(None, 3), rest=...),
    pathlib.PureWindowsPath("C:/a"),
    [datetime.datetime(2020, 2, 29, 1, tzinfo=ZONE), datetime.date(2020, 1, 2), datetime.time(3, 4)],
    collections.Counter("aab"),
    collections.defaultdict(list, a=[1]),
    collections.deque([1, 2], 3),
    [decimal.Decimal("1.10"), fractions.Fraction(-1, 3), uuid.UUID(int=5), frozenset([1]), bytearray(b"a")],
    [b"\xff" * 2000, "é" * 2000, int, np.float32, np.dtype("int8"), np.datetime64("2020-03")],
    np.array([1, "a", None], object),
    np.array([(1, 2.5)], [("a", "i4"), ("b", "f4")]),
]


@every_protocol
@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_standard_values_come_back_as_they_were(value, protocol):
    found = loaded(saved({"w": paddle.ones([1]), "value": value}, protocol))
    assert type(found["value"]) is type(value) and repr(found["value"]) == repr(value)
    assert found["w"].tolist() == [1]


@pytest.mark.parametrize("kind", [np.random.PCG64, np.random.MT19937, np.random.Philox, np.random.SFC64])
def test_generators_go_on(kind):
    generators = [np.random.Generator(kind(1)), np.random.RandomState(kind(2)), random.Random(3)]
    for generator in generators:
        generator.random()
    found = loaded(saved(generators))
    assert [x.random() for x in found] == [x.random() for x in generators]
    assert found[0].spawn(1)[0].random() == generators[0].spawn(1)[0].random()


def test_numpys_global_state_stays_arrays():
    resumed = np.random.RandomState()
    resumed.set_state(loaded(saved({"state": np.random.RandomState(1).get_state()}))["state"])
    assert resumed.rand() == np.random.RandomState(1).rand()


def test_a_generator_with_a_damaged_position_is_refused():
    before, _, after = pickle.dumps(np.random.RandomState(1), 2).rpartition(b"Mp\x02")  # 624
    with pytest.raises(ValueError, match="outside its buffer"):
        loaded(before + b"M\xff\xff" + after)


class Stage(enum.Enum):
    TRAIN = "train"


Best = collections.namedtuple("Best", "epoch score")


@dataclasses.dataclass
class Settings:
    rate: float
    parent: object = None

    def __post_init__(self):
        Settings.made += 1


Settings.made = 0


@dataclasses.dataclass(slots=True)
class Slotted:
    size: int


class Options(dict):
    pass


class History(list):
    pass


def objects():
    return [Stage.TRAIN, Best(3, 0.5), Settings(0.1), Slotted(2), Options(a=1), History([1]), objects]


@every_protocol
def test_other_objects_keep_their_fields_and_are_saved_again_as_themselves(protocol):
    data, made = saved(objects(), protocol), Settings.made
    stage, best, settings, slotted, options, history, function = found = loaded(data)
    assert Settings.made == made and not isinstance(settings, Settings)
    assert stage is Stage.TRAIN and best.score == 0.5 and vars(settings) == {"rate": 0.1, "parent": None}
    assert (slotted.size, options.a, options, history, settings) == (2, 1, {"a": 1}, [1], Settings(0.1))
    with pytest.raises(NotImplementedError, match="objects"):
        function()
    again = pickle.loads(saved(copy.deepcopy(found), protocol))
    assert again == objects() and list(map(type, again)) == list(map(type, objects()))
    settings.rate = 0.2
    assert pickle.loads(saved(settings)) == Settings(0.2)


@dataclasses.dataclass
class Finalized:
    path: str

    def __del__(self):
        """Whoever wrote the file would choose what this acts on."""


@every_protocol
def test_a_dataclass_alone_is_real_unless_that_could_run_its_code(protocol):
    settings, made = Settings(0.1), Settings.made
    found = loaded(saved(settings, protocol))
    assert type(found) is Settings and found == settings and Settings.made == made
    settings.no_field = 1
    for value in settings, Slotted(1), Finalized("a"):
        assert "stand-in" in repr(loaded(saved(value, protocol)))


def test_classes_that_are_not_imported_stay_so():
    data = pickle.dumps(objects(), 2).replace(__name__.encode(), b"this")
    stage, best, settings, *_ = found = loaded(data)
    assert (stage.value, best, settings.rate) == ("train", (3, 0.5), 0.1)
    assert loaded(saved(found))[:3] == found[:3] and "this" not in sys.modules


@every_protocol
def test_what_needs_code_survives_a_second_save(protocol):
    values = [
        functools.partial(max, 3),
        ml_dtypes.float8_e5m2(1),
        collections.defaultdict(History),
        KeyError(1),
    ]
    at_least, number, histories, error = pickle.loads(saved(loaded(saved(values, protocol)), protocol))
    assert (at_least(1), number, type(histories[0]), error.args) == (3, 1, History, (1,))


def test_a_call_beside_weights_is_not_made(tmp_path):
    data = pickle.dumps(
        {"w": np.ones(1), "x": [PickledCall(os.mkdir, str(tmp_path / "a")), PickledCall(eval, "1/0")]}, 4
    )
    assert loaded(data)["w"].tolist() == [1] and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "call",
    [
        PickledCall(bytearray, 1 << 40),
        PickledCall(set, range(1 << 40)),
        PickledCall(fractions.Fraction, "1e9999999999"),
    ],
    ids=["bytearray", "set", "fraction"],
)
def test_a_small_call_of_a_standard_type_does_not_expand(call):
    assert "stand-in" in repr(loaded(pickle.dumps([call], 4))[0])


def test_tensors_in_any_container_and_cycles():
    x, settings = paddle.ones([1]), Settings(0.1)
    settings.parent = ring = [settings, Best(x, 1), Options(x=x), collections.deque([x]), {x: 1}, x.shape]
    ring.append(ring)
    found = loaded(saved(ring))
    assert found[0].parent is found[-1] is found and found[5] == [1] and list(found[4].values()) == [1]
    assert [y.tolist() for y in (found[1].epoch, found[2]["x"], found[3][0])] == [[1]] * 3


@pytest.mark.parametrize(("protocol", "count"), [(2, 16), (3, 1), (4, 1), (4, 1024)])
def test_a_load_holds_the_elements_once(protocol, count, tmp_path):
    size, path = 1 << 24, tmp_path / "a.pdparams"
    paddle.save(
        {str(index): paddle.zeros([size // count], "uint8") for index in range(count)}, path, protocol
    )
    tracemalloc.start()
    try:
        paddle.load(path)
        assert tracemalloc.get_traced_memory()[1] < 1.4 * size
    finally:
        tracemalloc.stop()
