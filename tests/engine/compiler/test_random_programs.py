"""Random programs: passes, fusion, layout, kernels and memory planning must not change any result.

With PADDLEWHEEL_FUZZ_SECONDS set, new programs are drawn for that long.
"""

import os
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import hypothesis
import ml_dtypes
import numpy as np
from hypothesis import strategies

from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import UNKNOWN, are_known
from paddlewheel.ir.graph import TensorType
from paddlewheel.recording.recorder import Recorder
from paddlewheel.runtime.executable import Executable
from paddlewheel.tensor.dispatch import clear_eager_plans
from paddlewheel.tensor.generator import default_generator
from paddlewheel.tensor.tensor import wrap
from paddlewheel.testing.arrays import in_double, is_inexact
from paddlewheel.testing.executions import SEED, compiled, eager, interpreted

from engine.backend.cpu.guard_pages import guarded
from engine.compiler.random_programs import LARGEST, Program

SECONDS = float(os.environ.get("PADDLEWHEEL_FUZZ_SECONDS", 0))


def assert_agree(program, results, expected, note):
    """Exact values are equal. The rest agree as far as the coarsest type and the largest value allow."""
    arrays = [x for x in (*(x.array for x in (*program.inputs, *program.values)), *expected) if is_inexact(x)]
    epsilon = max((float(ml_dtypes.finfo(x.dtype).eps) for x in arrays), default=0)
    # Only float64 has no wider type for its long sums, whose rounding depends on their order.
    tolerance = epsilon * (8 if epsilon > 1e-4 else 500 if epsilon > 1e-10 else 5000)
    largest = max((np.abs(x[np.isfinite(x)]).max(initial=1) for x in map(in_double, arrays)), default=1)
    for place, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
        message = f"{note}, result {place}"
        assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype), message
        actual, wanted = in_double(actual), in_double(wanted)
        if not is_inexact(wanted) or (place < len(program.outputs) and program.outputs[place].exact):
            np.testing.assert_array_equal(actual, wanted, message)
        else:  # the order of a sum decides between an infinity and NaN
            actual, wanted = (np.where(np.isfinite(x), x, np.nan) for x in (actual, wanted))
            np.testing.assert_allclose(actual, wanted, 0, tolerance * largest, err_msg=message)


def resized(program, arrays, sizes):
    """The inputs with other numbers in place of `sizes`, in the same orders in memory."""
    others = {size: max(size + program.pick(-1, 1, 2, 7, 30), 1) for size in sizes if program.chance(0.7)}
    feed = []
    for array in arrays:
        shape = [others.get(size, size) for size in array.shape]
        other = np.empty_like(array, shape=shape)
        other[...] = np.resize(array, shape)
        feed.append(other)
    return feed


def as_one_program(program, sizes, feeds):
    """One executable for all feeds, as for a model: `sizes` are unknown, and other inputs are weights."""
    recorder = Recorder()
    with recorder.active(grad_enabled=True):
        types = (TensorType.of(array) for array in feeds[0])
        inputs = [
            recorder.argument(
                type._replace(dims=tuple(UNKNOWN if size in sizes else size for size in type.dims))
            )
            for type in types
        ]
        results = [recorder.symbolic(x) for x in program(*inputs)]
    block = recorder.block(inputs, results)
    executable = Executable(block, [value for value in block.arguments if are_known(value.shape)])
    return lambda feed: executable([*map(wrap, feed)])


def as_eager_calls(program, sizes, feeds):
    clear_eager_plans()
    return lambda feed: [x._data for x in program(*(wrap(np.array(array, order="K")) for array in feed))]


def in_turn(prepare, sizes, order, program, feeds):
    """The results for the feeds at `order`, which share their plans."""
    with settings.using(native_threshold=0, verify=True):
        run, results = prepare(program, sizes, feeds), []
        for number in order:
            default_generator.manual_seed(SEED)
            results += run(feeds[number])
        return results


def check_other_sizes(program, arrays, expected):
    """Several sizes in random order must each give the bits that they give alone."""
    sizes = {size for array in arrays for size in array.shape if size > 1 and program.chance(0.6)}
    feeds, wanted = [arrays], [expected]
    for feed in (resized(program, arrays, sorted(sizes)) for _ in range(5)):
        if max((array.size for array in feed), default=0) <= LARGEST:
            with suppress(ValueError, IndexError):  # the program may fit only some sizes
                wanted.append(eager(program, feed))
                feeds.append(feed)
    prepare = as_eager_calls if program.needs_sizes or program.chance(0.5) else as_one_program
    order = program.rng.sample(range(len(feeds)), len(feeds))
    results = iter(guarded(program, feeds, partial(in_turn, prepare, sizes, order)))
    for number in order:
        note = f"{prepare.__name__}, {[[x.shape for x in feeds[each]] for each in order]}, feed {number}"
        own = [next(results) for _ in wanted[number]]
        if not (number and program.needs_order):  # a resized sequence is not sorted, and has no right answer
            assert_agree(program, own, wanted[number], note)
        for actual, alone in zip(own, in_turn(prepare, sizes, [number], program, feeds)):
            np.testing.assert_array_equal(in_double(actual), in_double(alone), note)


def expected_of(program, arrays):
    try:
        return eager(program, arrays)
    except NotImplementedError:  # an op has no gradient
        program.has_gradients = False
        return eager(program, arrays)


def check(program):
    arrays = [x.array for x in program.inputs]
    expected = expected_of(program, arrays)
    assert_agree(program, interpreted(program, arrays), expected, "interpreted")
    assert_agree(program, guarded(program, arrays, compiled), expected, "compiled")
    check_other_sizes(program, arrays, expected)


def test_all_executions_agree():
    counts, deadline = Counter(), time.monotonic() + SECONDS

    @hypothesis.settings(
        max_examples=30,
        derandomize=not SECONDS,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategies.randoms(use_true_random=True))
    def run(rng):
        program = Program(rng)
        hypothesis.assume(program.outputs)
        hypothesis.note(program)
        counts.update(programs=1, lines=len(program.lines))
        with np.errstate(all="ignore"):
            check(program)

    run()
    while time.monotonic() < deadline:
        run()
    print(dict(counts))
