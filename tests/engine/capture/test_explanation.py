"""`PADDLEWHEEL_EXPLAIN=1` prints a line for each trace after the first, with its reason."""

import pytest

import paddle
from paddle.jit import to_static
from paddlewheel.compiler.settings import settings

SCALE = 2
OFFSETS = [1]


def scaled(x, options=None):
    return x * SCALE + sum(OFFSETS) if len(x) < 9 else x


@pytest.fixture
def reasons(capsys):
    """Gives the reasons that were printed since it was last called."""

    def printed():
        lines = [line for line in capsys.readouterr().err.splitlines() if "paddlewheel: traced " in line]
        assert all(line.startswith("paddlewheel: traced ") for line in lines)
        return [line.partition(" again: ")[2] for line in lines]

    with settings.using(explain=True):
        yield printed


def test_the_line_names_the_function(reasons, capsys):
    function = to_static(scaled)
    function(paddle.ones([2]))
    function(paddle.ones([2]))
    assert reasons() == []
    function(paddle.ones([2], "int32"))
    line = "paddlewheel: traced scaled again: the dtype of `x` changed from float32 to int32"
    assert line in capsys.readouterr().err.splitlines()


def test_arguments_and_modes(reasons):
    function, x = to_static(scaled), paddle.ones([2])
    function(x, {"axis": 0})
    function(x, {"axis": 1})
    with paddle.no_grad():
        function(x, {"axis": 1})
    function(paddle.ones([2], requires_grad=True), {"axis": 1})
    assert reasons() == [
        "`options['axis']` changed from 0 to 1",
        "the gradient mode changed from on to off",
        "`x.stop_gradient` changed from True to False",
    ]


def test_sizes(reasons):
    function = to_static(scaled)
    for n in (2, 3, 4, 10, 11):
        function(paddle.ones([n]))
    shape, test = reasons()
    assert shape == "the shape of `x` changed from [2] to [3] (this trace has symbolic sizes)"
    assert "scaled:" in test and test.endswith("is now 10, and must be at most 8")


def test_the_line_that_needs_a_size(reasons):
    function = to_static(lambda x: x * {2: 5}.get(len(x), 1))
    for n in (2, 3):
        function(paddle.ones([n]))
    (reason,) = reasons()
    assert "sizes stay exact: recording it raised TypeError: unhashable" in reason
    assert "{2: 5}.get(len(x), 1)" in reason


def test_python_state(reasons, monkeypatch):
    function, x, offsets = to_static(scaled), paddle.ones([2]), [1]
    monkeypatch.setitem(globals(), "OFFSETS", offsets)
    function(x)
    monkeypatch.setitem(globals(), "SCALE", 3)
    function(x)
    offsets.append(4)
    function(x)
    assert reasons() == ["`SCALE` changed from 2 to 3", "a list changed"]


def test_a_layer_in_another_mode(reasons):
    layer, x = to_static(paddle.nn.Dropout()), paddle.ones([2])
    layer(x)
    layer.eval()
    layer(x)
    assert reasons() == ["`training` changed from True to False"]


def test_nothing_is_printed_unasked(capsys):
    function = to_static(scaled)
    with settings.using(explain=False):
        function(paddle.ones([2]))
        function(paddle.ones([3]))
    assert (function.get_traced_count(), capsys.readouterr().err) == (2, "")
