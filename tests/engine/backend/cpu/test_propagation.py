"""The kernel of `propagate` against the interpreter, between guard pages and at each vector width."""

import numpy as np
import pytest

from paddlewheel.backend.cpu.kernels import propagation
from paddlewheel.ops.indexing.propagation import propagate
from paddlewheel.testing.arrays import strided
from paddlewheel.testing.executions import interpreted

from engine.backend.cpu.guard_pages import guarded
from engine.ops.sample import noise

pytestmark = pytest.mark.usefixtures("instruction_set")


@pytest.mark.parametrize(
    ("left", "right", "dtype", "combine"),
    [
        ((), (), "float32", "add"),
        ((37,), (1,), "float32", "add"),
        ((3, 9), (3, 1), "float64", "maximum"),
        ((6, 1), (1, 3), "int32", "minimum"),
    ],
)
def test_any_number_of_tasks_gives_the_same_bits(left, right, dtype, combine, monkeypatch):
    def function(x, y, sources, targets):
        return [propagate([x, y], "se", sources, targets, 71, combine, 2, "multiply")]

    monkeypatch.setattr(propagation, "thread_count", lambda: 3)
    sources, targets = np.random.default_rng(0).integers(70, size=(2, 2500))
    x, y = ((9 * noise(*shape)).astype(dtype) for shape in ((70, *left), (2500, *right)))
    for arrays in ([x, y, sources, targets], [strided(x), y, strided(sources), targets.astype("int32")]):
        np.testing.assert_array_equal(guarded(function, arrays), interpreted(function, arrays))
