"""The paths that array kernels take only for many elements, against NumPy's plain functions."""

import numpy as np
import pytest

from paddlewheel.ops.search.searching import nonzero
from paddlewheel.ops.search.sets import distinct
from paddlewheel.ops.search.sorting import top_k_indices

RNG = np.random.default_rng(0)
SHAPE = (3, 700)
SPECIAL = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0]
ROWS = {
    "bool": RNG.random(SHAPE) < 0.5,
    "int8": RNG.integers(-128, 128, SHAPE, "int8"),
    "int32": RNG.choice(np.array([-(2**31), -1, 0, 2**31 - 1], "int32"), SHAPE),
    "narrow range": RNG.integers(-500, 500, SHAPE) - 2**62,
    "wide range": RNG.integers(-(2**63), 2**63, SHAPE),
    "uint64": RNG.integers(0, 2**64, SHAPE, "uint64"),
    "only the low bits differ": np.where(RNG.random(SHAPE) < 0.1, 2**63 - 1, RNG.integers(-9, 9, SHAPE)),
    "float32": np.where(RNG.random(SHAPE) < 0.2, RNG.choice(SPECIAL, SHAPE), RNG.normal(size=SHAPE)).astype(
        "f"
    ),
    "float64": RNG.choice(SPECIAL, SHAPE) * (1 + RNG.integers(0, 9, SHAPE) * 2.0**-52),
}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("count", [0, 5, 700])
def test_ranking_is_a_stable_sort(name, count):
    x = np.asfortranarray(ROWS[name])
    ranks = np.unique(x, return_inverse=True)[1].reshape(SHAPE)
    for descending, keys in (False, ranks), (True, -ranks):
        expected = keys.argsort(stable=True)[:, :count]
        np.testing.assert_array_equal(top_k_indices(x, count, descending), expected, strict=True)


@pytest.mark.parametrize("name", ROWS)
def test_distinct_elements(name):
    x = ROWS[name].ravel()
    _, *expected = np.unique(x, True, True, True, equal_nan=False)
    for actual, wanted in zip(distinct.array_kernel(x, 0), expected, strict=True):
        np.testing.assert_array_equal(actual, wanted, strict=True)


@pytest.mark.parametrize("shape", [(), (9,), (5, 0, 3), (4, 5, 6)])
def test_coordinates_of_nonzero_elements(shape):
    x = RNG.choice([0.0, -0.0, np.nan, 0.5], shape).T
    np.testing.assert_array_equal(nonzero.array_kernel(x), np.argwhere(x), strict=True)
