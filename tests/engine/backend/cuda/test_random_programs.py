"""Random programs give the results of the CPU's interpreter on the GPU."""

import random

import numpy as np
import pytest

from paddlewheel.testing.executions import compiled_on_gpu, eager_on_gpu

from engine.compiler.random_programs import Program
from engine.compiler.test_random_programs import assert_agree, expected_of


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 60))]
)
def test_the_device_changes_nothing(seed):
    program = Program(random.Random(seed))
    arrays = [x.array for x in program.inputs]
    with np.errstate(all="ignore"):
        expected = expected_of(program, arrays)
        for execution in (eager_on_gpu, compiled_on_gpu):
            assert_agree(program, execution(program, arrays), expected, f"{execution.__name__}\n{program}")
