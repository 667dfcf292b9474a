"""The op table, one file per family. Names, operands and attributes are those of Paddle's `pd_op` dialect."""

import importlib
import pkgutil
from typing import Any

from paddlewheel.core.op import Op
from paddlewheel.core.tensor import OPS
from paddlewheel.ops import arithmetic, complex_numbers, logic, matmul, reduction, transcendental

__all__ = ["arithmetic", "complex_numbers", "logic", "matmul", "reduction", "table", "transcendental"]
"""The families that tensor operators and autodiff look up by name. The others load with their API."""


def table() -> dict[str, Op[..., Any]]:
    """Every op, by name."""
    for family in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{family.name}")
    return OPS
