"""Extension point: the ops that tensors and autodiff need, and cannot import since ops are built on them."""

from __future__ import annotations

from typing import Any, TypeAlias

from paddlewheel.ir.op import Op

_Op: TypeAlias = Op[..., Any]


class CoreOps:
    """`runtime/startup.py` registers them."""

    # Python's operators
    add: _Op
    subtract: _Op
    multiply: _Op
    divide: _Op
    floor_divide: _Op
    remainder: _Op
    power: _Op
    matmul: _Op
    negative: _Op
    bitwise_and: _Op
    bitwise_or: _Op
    bitwise_xor: _Op
    bitwise_not: _Op
    bitwise_left_shift: _Op
    bitwise_right_shift: _Op
    equal: _Op
    not_equal: _Op
    less_than: _Op
    less_equal: _Op
    greater_than: _Op
    greater_equal: _Op

    # For gradients, views and constants
    assign: _Op
    cast: _Op
    conj: _Op
    constant: _Op
    detach: _Op
    full: _Op
    sum_to: _Op

    # For row-sparse gradients
    concat: _Op
    distinct_rows: _Op
    merge_rows: _Op
    scatter_rows: _Op

    def register(self, *ops: _Op) -> None:
        """Provide all of them. Each goes by its own name."""
        assert {op.name for op in ops} == set(CoreOps.__annotations__)
        for op in ops:
            setattr(self, op.name, op)


core_ops = CoreOps()
