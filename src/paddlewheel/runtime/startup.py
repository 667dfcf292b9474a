"""Fills the tensor layer's extension points from the layers above it."""

from __future__ import annotations

from paddlewheel.ops.casting import assign, cast
from paddlewheel.ops.creation.constants import constant, full
from paddlewheel.ops.indexing.rows import distinct_rows, merge_rows, scatter_rows
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.arithmetic import add, divide, floor_divide, multiply, negative, remainder, subtract
from paddlewheel.ops.math.complex_numbers import conj
from paddlewheel.ops.math.logic import (
    bitwise_and,
    bitwise_left_shift,
    bitwise_not,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    equal,
    greater_equal,
    greater_than,
    less_equal,
    less_than,
    not_equal,
)
from paddlewheel.ops.math.powers import power
from paddlewheel.ops.math.reduction import sum_to
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import detach
from paddlewheel.runtime.eager import eager_plans
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.dispatch import register_eager_planner


def install() -> None:
    """Make tensors compute. Each entry point calls this: `import paddle`, and the command."""
    register_eager_planner(eager_plans)
    core_ops.register(
        *(add, subtract, multiply, divide, floor_divide, remainder, power, matmul, negative),
        *(bitwise_and, bitwise_or, bitwise_xor, bitwise_not, bitwise_left_shift, bitwise_right_shift),
        *(equal, not_equal, less_than, less_equal, greater_than, greater_equal),
        *(assign, cast, conj, constant, detach, full, sum_to),
        *(concat, distinct_rows, merge_rows, scatter_rows),
    )
