"""The arithmetic in a product or a convolution, from its shapes alone."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

_PRODUCTS = ("matmul", "linear", "linear_v2", "bmm", "mv", "addmm", "baddbmm")
_CONVOLUTION = re.compile(r"(depthwise_)?conv(\dd)?(_transpose)?")


def multiply_adds(op: str, operands: Sequence[Sequence[int]], result: Sequence[int]) -> int:
    """For the op of that name; 0 for one that is neither."""
    if len(operands) < 2 or not (count := math.prod(result)):
        return 0
    x, y = operands[-2:] if op in ("addmm", "baddbmm") else operands[:2]
    if op in _PRODUCTS:
        if 1 in (len(x), len(y)):
            return count * min(x, y, key=len)[0]
        # Whichever is transposed, the two matrices hold the inner size twice and the result's sizes once.
        return count * math.isqrt(math.prod((*x[-2:], *y[-2:])) // math.prod(result[-2:]))
    if _CONVOLUTION.fullmatch(op):
        return (math.prod(x) if op.endswith("transpose") else count) * math.prod(y[1:])
    return 0
