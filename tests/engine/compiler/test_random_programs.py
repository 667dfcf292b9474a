"""Random programs: passes, fusion, layout, kernels and memory planning must not change any result.

With PADDLEWHEEL_FUZZ_SECONDS set, new programs are drawn for that long.
"""

import os
import time
from collections import Counter
from functools import partial

import hypothesis
import ml_dtypes
import numpy as np
from hypothesis import strategies

from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.graph import TensorType
from paddlewheel.recording.recorder import Recorder
from paddlewheel.runtime.executable import Executable
from paddlewheel.tensor.tensor import wrap
from paddlewheel.testing.arrays import in_double, is_inexact
from paddlewheel.testing.executions import compiled, eager, interpreted

from engine.backend.cpu.guard_pages import guarded
from engine.compiler.random_programs import Program

SECONDS = float(os.environ.get("PADDLEWHEEL_FUZZ_SECONDS", 0))


def assert_agree(program, results, expected, note):
    """Exact values are equal. The rest agree as far as the coarsest type and the largest value allow."""
    arrays = [x for x in (*(x.array for x in (*program.inputs, *program.values)), *expected) if is_inexact(x)]
    epsilon = max((float(ml_dtypes.finfo(x.dtype).eps) for x in arrays), default=0)
    tolerance = epsilon * (8 if epsilon > 1e-4 else 500)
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


def at_all_sizes(axes, program, feeds):
    """One executable for all feeds, as for a model: the first input's `axes` vary, the rest are weights."""
    types, recorder = [TensorType.of(array) for array in feeds[0]], Recorder()
    dims = (UNKNOWN if axis in axes else size for axis, size in enumerate(types[0].dims))
    types[0] = types[0]._replace(dims=tuple(dims))
    with recorder.active(grad_enabled=True):
        inputs = [recorder.argument(type) for type in types]
        results = [recorder.symbolic(x) for x in program(*inputs)]
    block, weights = recorder.block(inputs, results), [wrap(array) for array in feeds[0][1:]]
    with settings.using(native_threshold=0, verify=True):
        executable = Executable(block, block.arguments[1:])
        return [result for feed in feeds for result in executable([wrap(feed[0]), *weights])]


def check_other_sizes(program, arrays, expected):
    first = program.inputs[0]
    axes = [axis for axis in range(first.rank) if program.chance(0.2 if axis == 1 else 0.7)]
    shape = [size + program.pick(1, 2, 7) * (axis in axes) for axis, size in enumerate(first.shape)]
    feeds, wanted = [arrays], [expected]
    other = [program.fill(shape, first.dtype), *arrays[1:]]
    try:
        wanted.append(eager(program, other))
        feeds.append(other)
    except (ValueError, IndexError):
        pass  # the program fits only its first sizes
    results = guarded(program, feeds, partial(at_all_sizes, axes))
    for number, each in enumerate(wanted):
        part = results[number * len(each) :][: len(each)]
        assert_agree(program, part, each, f"{feeds[number][0].shape} with unknown axes {axes}")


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
    if program.needs_sizes or program.chance(0.6):
        assert_agree(program, guarded(program, arrays, compiled), expected, "compiled")
    else:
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
