"""A mistake shows the user's frames and the call that failed."""

import os
import subprocess
import sys
import traceback
from dataclasses import dataclass

import numpy as np
import pytest

import paddle
from paddle import nn, static
from paddlewheel.tensor import dispatch


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.ReLU())

    def forward(self, x):
        return self.body(x)


def frames_of(function, kind=ValueError):
    with pytest.raises(kind) as raised:
        function()
    return traceback.extract_tb(raised.value.__traceback__)[1:]


def run_a_program():
    with paddle.pir_utils.IrGuard(), static.program_guard(static.Program()):
        total = static.data("a", [None]) + static.data("b", [None])
        static.Executor().run(feed={"a": np.ones(2, "f"), "b": np.ones(3, "f")}, fetch_list=[total])


MISTAKES = {
    "operator": (lambda: paddle.ones([2]) + paddle.ones([3]), 4),
    "function": (lambda: paddle.matmul(paddle.ones([2]), paddle.ones([3])), 4),
    "layer": (lambda: nn.Linear(4, 4)(paddle.ones([2, 3])), 4),
    "network": (lambda: Net()(paddle.ones([2, 3])), 6),
    "to_static": (lambda: paddle.jit.to_static(Net(), full_graph=True)(paddle.ones([2, 3])), 7),
    "executor": (run_a_program, 3),
}


@pytest.mark.parametrize(("mistake", "most"), MISTAKES.values(), ids=MISTAKES)
def test_a_shape_mistake_has_few_frames(mistake, most):
    frames = frames_of(mistake)
    assert len(frames) <= most and frames[0].filename == __file__


@pytest.mark.parametrize("convert", [lambda net: net, paddle.jit.to_static], ids=["eager", "to_static"])
def test_the_users_frames_all_stay(convert):
    frames = frames_of(lambda: convert(Net())(paddle.ones([2, 3])))
    assert [frame.name for frame in frames if frame.filename == __file__] == ["<lambda>", "forward"]
    assert "linear" in [frame.name for frame in frames]


def test_an_error_in_the_users_code_ends_at_its_line():
    def divide(x):
        return x * (1 // (x.ndim - 1))

    frames = frames_of(
        lambda: paddle.jit.to_static(divide, full_graph=True)(paddle.ones([2])), ArithmeticError
    )
    assert frames[-1].name == "divide" and len(frames) <= 3


def test_an_immutable_error_passes_through():
    @dataclass(frozen=True)
    class Stop(Exception):
        pass

    class Stopping(nn.Layer):
        def forward(self):
            raise Stop

    assert [frame.name for frame in frames_of(lambda: Stopping()(), Stop)] == ["<lambda>", "forward"]


def test_a_fault_of_the_engine_keeps_its_frames(monkeypatch):
    layer, x = nn.Linear(7, 11), paddle.ones([13, 7])
    monkeypatch.setattr(dispatch, "_planner", "not callable")
    assert [frame.name for frame in frames_of(lambda: layer(x), TypeError)][-2:] == ["linear", "dispatch"]


def test_the_switch_shows_all_frames():
    def frame_count(**switches):
        program = [sys.executable, "-c", "import paddle; paddle.ones([2]) @ paddle.ones([3])"]
        child = subprocess.run(program, env=os.environ | switches, capture_output=True, text=True)
        return child.stderr.count('  File "')

    assert frame_count(PADDLEWHEEL_TRACEBACK="") == 3 and frame_count(PADDLEWHEEL_TRACEBACK="full") > 10
