import numpy as np
import pytest

import paddle

from modes import assert_gives, assert_refuses, ramp


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ji", [(2, 3)]),
        ("iii->i", [(2, 2, 2)]),
        ("...ij, ...jk", [(2, 3, 4), (4, 2)]),
        ("bi,bj,bk,ijk->b", [(2, 3), (2, 4), (2, 2), (3, 4, 2)]),
        ("a,b,c->cba", [(2,), (3,), (4,)]),
        ("ij,jk", [(2, 1), (1, 3)]),
    ],
)
def test_it_agrees_with_numpy(equation, shapes):
    arrays = [ramp(*shape) + 1 for shape in shapes]
    assert_gives(np.einsum(equation, *arrays), lambda *xs: paddle.einsum(equation, *xs), *arrays)


def test_an_unknown_size_may_turn_out_to_broadcast():
    x, y = ramp(2, 1) + 1, ramp(3, 4)
    assert_gives(x * y.sum(0), lambda x, y: paddle.einsum("ij,jk", x, y), x, y, unknown=(0, 1))


def test_case_is_ignored():
    assert_gives(3, lambda x: paddle.einsum("iI", x), ramp(2, 2))


def test_the_result_is_no_view():
    x = paddle.ones([2, 2])
    paddle.einsum("ij->ji", x).zero_()
    assert x.sum() == 4


def test_the_order_avoids_a_huge_intermediate():
    v = paddle.ones([300_000])
    assert paddle.einsum("i,j,j->i", v, v, v).min() == 300_000


@pytest.mark.parametrize(
    ("equation", "reason"),
    [
        ("ij", "1 terms for 2"),
        ("i1,ij", "letters"),
        ("i,ij", "does not fit"),
        ("ij,ij->k", "no operand has"),
        ("...j,ij->i", "needs '...'"),
        ("ij,jk", "'j' has sizes 3 and 2"),
        ("ii,jk", "'i' has sizes 2 and 3"),
    ],
)
def test_refusals(equation, reason):
    assert_refuses(ValueError, reason, lambda x: paddle.einsum(equation, x, x), ramp(2, 3))
