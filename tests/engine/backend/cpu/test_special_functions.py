"""The float32 functions that compute in float64 are within a unit in the last place, special cases too."""

import numpy as np
import pytest

from paddlewheel.backend.profile import profiling
from paddlewheel.ir.op import OPS
from paddlewheel.ops.math import special, transcendental
from paddlewheel.testing.executions import compiled, interpreted

pytestmark = pytest.mark.usefixtures("instruction_set")
LIMITS = np.finfo("float32")


def check(op, *arrays):
    def function(*operands):
        return [op(*operands)]

    with profiling() as profile:
        (actual,) = compiled(function, arrays)
    assert {timing.kernel for timing in profile.timings} == {"map_kernel"}
    with np.errstate(all="ignore"):
        expected = interpreted(function, [x.astype("float64") for x in arrays])[0].astype("float32")
    np.testing.assert_allclose(actual, expected, LIMITS.eps, LIMITS.smallest_subnormal)
    zeros = expected == 0
    if op in (special.erfinv, special.i1, special.i1e):  # they are odd, but SciPy drops the sign of a zero
        expected = np.copysign(expected, arrays[0])
    np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros]))


@pytest.mark.parametrize(
    "op",
    [
        *(special.erfinv, special.gammaln, special.digamma, special.i0, special.i0e, special.i1, special.i1e),
        *(OPS[name] for name in ("atan", "asin", "acos", "sinh", "cosh", "atanh")),
    ],
    ids=repr,
)
def test_functions_of_one_number(op):
    steps = np.arange(-300, 300) * float(LIMITS.epsneg)
    sizes = [
        np.geomspace(float(LIMITS.smallest_subnormal), float(LIMITS.max), 5000),
        *(np.linspace(0, end, 5001) for end in (1, 10, 100)),
        *(root + steps for root in (1, 1.4616321, 2)),
        1 - np.geomspace(1e-7, 1e-2, 1000),
        [np.inf, np.nan],
    ]
    x = np.concatenate(sizes).astype("float32")
    check(op, np.concatenate([x, -x]))


def test_the_angle_of_a_point():
    sizes = np.concatenate([[0, 1e-44, 1e-20, 3e38, np.inf, np.nan], np.linspace(0.1, 9, 100)])
    x = np.concatenate([sizes, -sizes]).astype("float32")
    check(transcendental.atan2, x[:, None], x)


@pytest.mark.parametrize("dtype", ["int64", "int32", "int8", "uint8"])
def test_integers_divide_exactly_by_way_of_floats(dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    shifts = np.arange(limits.bits, dtype=dtype).repeat(8)
    edges = np.array([limits.min, limits.min + 1, limits.max, 0, 1, 2, 3, -1, -2], "int64").astype(dtype)
    x = np.concatenate([edges, rng.integers(limits.min, limits.max, shifts.size, dtype) >> shifts])
    y = x[x != 0, None]
    multiples = x // np.where(y == -1, 1, y) * y
    x = np.concatenate([np.broadcast_to(x, multiples.shape), multiples, multiples - 1], 1)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(compiled(lambda x, y: [x // y, x % y], [x, y]), np.divmod(x, y))
