"""The engine reports to a probe, and is not patched for it."""

import pytest

import paddle
from paddle import nn
from paddlewheel.support import probes
from paddlewheel.support.probes import Event


class Log:
    def __init__(self):
        self.events, self._inside = [], set()

    def wants(self, event):
        return event not in self._inside

    def observe(self, event, name, function, /, *args, **kwargs):
        self.events.append((event, name))
        self._inside.add(event)
        try:
            return function(*args, **kwargs)
        finally:
            self._inside.remove(event)


@pytest.fixture
def watch():
    def events_of(function):
        probes.add_probe(log := Log())
        try:
            function()
        finally:
            probes.remove_probe(log)
        return log.events

    return events_of


def test_two_probes_each_see_an_event_once(watch):
    x, inner = paddle.ones([2]), []
    assert watch(lambda: inner.extend(watch(lambda: x + x))) == inner and len(inner) == 1
    assert probes.active is None


def test_each_way_to_run_an_op_reports_it_once(watch):
    x, half = paddle.ones([2, 2]), paddle.ones([2], "float16")
    events = watch(lambda: (x + x, x * 2, half - 1, x[0], x @ x))
    assert events == [
        (Event.OPERATOR, name) for name in ("add", "multiply", "subtract", "subscript", "matmul")
    ]


def test_a_training_step_reports_its_phases(watch):
    layer, x = nn.Linear(2, 2), paddle.ones([1, 2])
    optimizer = paddle.optimizer.SGD(parameters=layer.parameters())
    events = watch(lambda: (layer(x).sum().backward(), optimizer.step()))
    phases = [(Event.FORWARD, "Linear"), (Event.BACKWARD, "backward"), (Event.OPTIMIZER_STEP, "SGD")]
    assert [each for each in events if each[0] is not Event.OPERATOR] == phases
    assert (Event.OPERATOR, "sum_grad") in events


def test_a_probe_does_not_invalidate_a_trace(watch):
    net, x = nn.Sequential(nn.Linear(2, 2)), paddle.ones([1, 2])
    function = paddle.jit.to_static(lambda x: net(x), full_graph=True)
    function(x)
    assert watch(lambda: function(x)) == [(Event.OPERATOR, "to_static")]
    assert function.get_traced_count() == 1
