"""Mixed precision: a policy that decides, by an op's name, the dtype of its float operands."""

from __future__ import annotations

from typing import NamedTuple

from paddlewheel.core.dtypes import DType


class CastPolicy(NamedTuple):
    dtype: DType
    """float16 or bfloat16."""
    narrow_ops: frozenset[str]
    wide_ops: frozenset[str]
