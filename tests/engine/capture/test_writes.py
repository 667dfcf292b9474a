"""A trace changes no pre-existing object, and leaves the work of other threads alone."""

import collections
import copy
import functools
import heapq
import operator
import threading
import types

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.jit import to_static
from paddle.static import InputSpec
from paddlewheel.ir.op import OPS

pytestmark = pytest.mark.filterwarnings("ignore:to_static ran")


class State:
    def __init__(self):
        self.items, self.table, self.names = [3, 1], {"a": 1}, set()
        self.array, self.lists, self.count = np.zeros(2), collections.defaultdict(list), 0
        self.buffer, self.layer = bytearray(), nn.Dropout()

    @property
    def ticket(self):
        self.count += 1
        return self.count

    def __add__(self, other):
        self.count += other

    def __iter__(self):
        self.items.append(0)
        yield 1

    @functools.cached_property
    def ones(self):
        return paddle.ones([1])

    def __repr__(self):
        return repr({**vars(self), "layer": self.layer.training})


def extends(state):
    items = state.items
    items += [len(items)]


def extends_an_attribute(state):
    state.array += 1


def writes_to_a_view(state):
    tail = state.array[1:]
    tail[0] += 1


def writes_flat(state):
    state.array.flat[0] += 1


def unpacks(state):
    state.items[0], state.table["a"] = state.table["a"] + 1, state.items[0]


def deletes(state):
    state.table[len(state.table)] = state.table[-1] = 0
    del state.table[-1]


def without_source(body):
    names = {"np": np}
    exec(f"def function(state): {body}", names)
    return names["function"]


WRITES = [
    extends,
    extends_an_attribute,
    writes_to_a_view,
    writes_flat,
    unpacks,
    deletes,
    lambda state: state.ticket,
    lambda state: state + 1,
    lambda state: list(state),
    lambda state: state.ones,
    lambda state: state.names.add(len(state.names)),
    lambda state: state.table.update(a=state.table["a"] + 1),
    lambda state: state.table.setdefault(len(state.table), 0),
    lambda state: state.lists[len(state.lists)],
    lambda state: list.append(state.items, 0),
    lambda state: list(map(state.items.append, [0])),
    lambda state: heapq.heappush(state.items, 2),
    lambda state: operator.setitem(state.items, 0, state.items[0] + 1),
    lambda state: vars(state).update(count=state.count + 1),
    lambda state: object.__setattr__(state, "count", state.count + 1),
    lambda state: np.add(state.array, 1, out=state.array),
    lambda state: np.copyto(state.array, state.array + 1),
    lambda state: state.buffer.append(0),
    lambda state: state.layer.train(not state.layer.training),
    without_source("state.count += 1"),
    without_source("state.items.append(0)"),
    without_source("state.table['a'] += 1"),
    without_source("setattr(state, 'count', state.count + 1)"),
    without_source("np.add(state.array, 1, out=state.array)"),
]


@pytest.mark.parametrize("in_a_branch", [False, True])
@pytest.mark.parametrize("write", WRITES)
def test_every_way_to_write_happens_once_per_call(write, in_a_branch):
    def states(convert):
        state = State()

        def function(x):
            if not in_a_branch or x > 0:
                write(state)
            return x * 2

        function = convert(function)
        return [(function(paddle.to_tensor(n)).item(), repr(state)) for n in (1, -1, 2, 3)]

    assert states(to_static) == states(lambda function: function)


def test_a_store_that_changes_nothing_is_traced():
    state = types.SimpleNamespace(mode="fast")

    def function(x):
        state.mode = "fast"
        return x * 2

    converted = to_static(function)
    converted(paddle.ones([]))
    assert converted.get_traced_count() == 1
    state.mode = "slow"
    converted(paddle.ones([]))
    assert state.mode == "fast"


def test_new_objects_may_be_changed_freely():
    options = {"sizes": [1, 2]}

    def function(x):
        state, own = State(), copy.deepcopy(options)
        for write in WRITES:
            write(state)
        own["sizes"].append(state.count)
        if x > 0:
            state.count, state.table["a"], rows = x + 1, 7, []
            rows.append(x)
            own["sizes"][0] = len(rows) + 1
        return x + state.count + state.table["a"] + own["sizes"][0]

    converted = to_static(function, full_graph=True)
    for x in map(paddle.to_tensor, [1.0, -1.0]):
        assert converted(x).item() == function(x).item()
    assert converted.get_traced_count() == 1


def test_a_saved_branch_assigns_a_buffer(tmp_path):
    class Net(nn.Layer):
        def forward(self, x):
            self.last = x
            if x.sum() > 0:
                self.last = x * 2
            return self.last + 1

    paddle.jit.save(Net(), str(tmp_path / "net"), [InputSpec([1])])
    loaded = paddle.jit.load(str(tmp_path / "net"))
    assert [loaded(paddle.to_tensor([x])).item() for x in (3.0, -3.0)] == [7, -2]


@pytest.mark.parametrize("fails", [False, True])
def test_what_another_thread_does_meanwhile_stays(fails, monkeypatch):
    class Net(nn.Layer):
        def forward(self, x):
            y = paddle.tanh(x) if x.sum() > 0 else x
            return y.numpy() if fails else y

    def work():
        net.jobs.append(net.count)
        net.count += 1
        draws.append((np.random.rand(), paddle.rand([]).item()))

    def type_rule(*args):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        return rule(*args)

    net, draws, tanh = to_static(Net()), [], OPS["tanh"]
    net.jobs, net.count, rule = [], 0, tanh.type_rule
    monkeypatch.setattr(tanh, "type_rule", type_rule)
    for rank in (1, 2, 3):
        net(paddle.ones([2] * rank))
    assert net.jobs == list(range(net.count)) and net.count >= 3
    assert [len(set(column)) for column in zip(*draws)] == [net.count] * 2
    assert net.forward.get_traced_count() == (0 if fails else 3)
