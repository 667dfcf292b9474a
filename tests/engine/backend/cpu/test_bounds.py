"""The guard pages catch what they should, and offsets do not wrap at 32 bits."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paddle
from paddlewheel.testing.executions import compiled

from engine.backend.cpu.guard_pages import SIDES

STRAY_READ = """
import numpy as np
from engine.backend.cpu.guard_pages import guard_pages
from paddlewheel.backend.common.launch import Launch
from paddlewheel.testing.executions import compiled

words = Launch.words
Launch.words = lambda launch, locate: words(launch, lambda buffer: (locate(buffer)[0], {shift}))
with guard_pages({side!r}):
    compiled(lambda x: [x + x], [np.ones(100, "float32")])
"""


@pytest.mark.parametrize(("side", "shift"), list(zip(SIDES, (1, -1))))
def test_one_byte_out_of_bounds_ends_the_process(side, shift, tmp_path):
    child = subprocess.run(
        [sys.executable, "-c", STRAY_READ.format(side=side, shift=shift)],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])},
        cwd=tmp_path,
    )
    assert -child.returncode in (signal.SIGSEGV, signal.SIGBUS)


@pytest.mark.slow
def test_more_elements_than_32_bits_can_count():
    size = 2**31 + 1000
    x = np.zeros(size, "int8")
    x[[5, 2**31, -1]] = 1, 2, 3

    def function(x, at):
        y, rows = x + x, x.reshape([-1, 8])
        return [y, y.max(), x.sum(), x[at], x[::2].sum(), rows.sum(0), rows.T.flatten()[-1]]

    y, *rest = compiled(function, [x, np.array([2**31, -1, 5])])
    assert np.flatnonzero(y).tolist() == [5, 2**31, size - 1]
    assert [each.tolist() for each in rest] == [6, 6, [2, 3, 1], 2, [2, 0, 0, 0, 0, 1, 0, 3], 3]


@pytest.mark.slow
def test_positions_past_32_bits():
    def function(wanted):
        positions = paddle.arange(2**32 + 10)
        return [paddle.where(positions == wanted, positions, 0).sum(), (positions >= wanted).sum()]

    assert compiled(function, [np.array(2**32 + 3)]) == [2**32 + 3, 7]
