"""Scans, selections and searches against the interpreter, exactly, along and across lines."""

import numpy as np
import pytest

from paddlewheel.backend.profile import profiling
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.indexing.take_put import put
from paddlewheel.ops.math.cumulative import cumsum, running_extremum, running_leader
from paddlewheel.ops.search.searching import argmax, argmin, searchsorted
from paddlewheel.ops.search.sorting import ranking
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.testing.arrays import strided
from paddlewheel.testing.executions import compiled, interpreted

from engine.backend.cpu.guard_pages import guarded

pytestmark = pytest.mark.usefixtures("instruction_set")
ordered = pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "uint32", "int8", "bool"])


def awkward(dtype, *shape):
    """Many ties, and the extremes of the dtype. The first lines hold nothing but one extreme."""
    rng = np.random.default_rng(0)
    x = rng.integers(-40, 40, shape).astype(dtype)
    if x.dtype.kind == "f":
        extremes = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, np.finfo(dtype).smallest_subnormal]
    else:
        extremes = [False, True] if dtype == "bool" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    extremes = np.array(extremes, dtype)
    x = np.where(rng.random(shape) < 0.03, rng.choice(extremes, shape), x)
    x.reshape(-1, shape[-1])[: len(extremes)] = extremes[: x.size // shape[-1], None]
    return x


def check(function, *arrays):
    for actual, expected in zip(guarded(function, arrays), interpreted(function, arrays), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "uint8"])
def test_running_sums_add_in_order(dtype):
    def sums(x):
        along = [cumsum(x, axis, False, flag, flag) for axis in (0, 1, -1) for flag in (False, True)]
        return [*along, cumsum(x, 0, True, False, True)]

    x = (np.random.default_rng(0).random((3, 301, 71)) * 200).astype(dtype)
    check(sums, x)
    check(lambda x: [cumsum(x, 1), cumsum(x, 0, True, True)], strided(x))


@ordered
def test_reversed_lines(dtype):
    check(lambda x: [x[:, ::-1] > x], awkward(dtype, 9, 71))


@ordered
def test_running_leaders(dtype):
    def leaders(x):
        ways = [(axis, largest) for axis in (0, 1) for largest in (False, True)]
        return [scan(x, *way) for scan in (running_leader, running_extremum) for way in ways]

    check(leaders, awkward(dtype, 301, 71))


@ordered
def test_the_first_extremum(dtype):
    def places(x):
        along = [find(x, axis) for find in (argmax, argmin) for axis in (0, -1)]
        return [*along, argmax(x, 0, True, True), argmin(x, 1, True, False, DType.INT32)]

    check(places, awkward(dtype, 301, 71))


@ordered
@pytest.mark.parametrize("descending", [False, True])
def test_top_k_keeps_ties_in_order(dtype, descending):
    def tops(x):
        found = [ranking(x, count, descending) for count in (1, 2, 16, 17, 64)]
        return [*found, ranking(x[:, :3], 3, descending), ranking(x.T, 1, descending)]

    check(tops, awkward(dtype, 101, 211))


def test_selections_in_strided_and_broadcast_lines():
    def select(x):
        same = x[:, :1].expand([40, 70])
        return [
            each
            for y in (x, same)
            for each in (ranking(y, 5, True), argmax(y, 1), running_extremum(y, 1, True))
        ]

    check(select, strided(awkward("int64", 40, 70)))


@ordered
@pytest.mark.parametrize("length", [1, 2, 37, 64])
def test_binary_search(dtype, length):
    def search(sequences, values):
        rows = [searchsorted(sequences, values, right, right) for right in (False, True)]
        return [*rows, searchsorted(sequences[9], values.T)]

    check(search, np.sort(awkward(dtype, 11, length)), awkward(dtype, 11, 2101))


@pytest.mark.parametrize("dtype", ["int64", "uint8", "bool"])
def test_integers_are_scattered(dtype):
    def scatter(x, at, values):
        ways = ("assign", "maximum", "minimum", "add", "multiply")
        return [put(x, [at], values, 0, combine) for combine in ways]

    check(scatter, awkward(dtype, 20, 9), np.arange(50) % 17, awkward(dtype, 50, 9))


def test_a_check_of_elements_runs_natively_and_gives_its_reason():
    def positive(x):
        return [checked(x, x > 0, "needs positive elements")]

    x = np.arange(1, 101, dtype="float32")
    check(positive, x)
    with profiling() as profile:
        compiled(positive, [x])
    assert {timing.kernel for timing in profile.timings} == {"map_kernel"}
    with pytest.raises(InvalidArgument, match="needs positive elements"):
        compiled(positive, [x - 1])
