"""Every op can be differentiated twice, also where finite differences cannot check the values."""

import pytest

from paddlewheel.testing.arrays import is_inexact
from paddlewheel.testing.derivatives import pullback, random_cotangents
from paddlewheel.testing.executions import eager

from engine.ops.test_table import TABLE, call_of

UNCHECKED = sorted(
    op
    for op, cases in TABLE.items()
    if all(case.order < 2 for case in cases) and any(map(is_inexact, cases[0].arrays))
)
"""`test_table` compares the second derivatives of all other ops with finite differences."""
IN_PLACE = {"batch_norm_over_ranks", "limit_row_norms", "scale_in_place"}
IN_PLACE |= {"optimizer_step", "optimizer_steps", "optimizer_row_step"}


@pytest.mark.parametrize("op", sorted(set(UNCHECKED) - IN_PLACE - {"py_func"}))
def test_a_gradient_has_a_gradient(op):
    case = TABLE[op][0]
    function, arrays = call_of(op, case), case.arrays
    places = [place for place, array in enumerate(arrays) if is_inexact(array)]
    for _ in range(2):
        function = pullback(function, random_cotangents(function, arrays), places, create_graph=True)
    assert [x.shape for x in eager(function, arrays)] == [arrays[place].shape for place in places]
