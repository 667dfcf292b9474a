"""All ops at once, for the code that looks them up by name: `_C_ops` and the readers of saved programs."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache
from typing import Any

from paddlewheel import ops
from paddlewheel.ir.op import OPS, Op


@cache
def table() -> dict[str, Op[..., Any]]:
    """Every op, by name."""
    for module in pkgutil.walk_packages(ops.__path__, f"{ops.__name__}."):
        importlib.import_module(module.name)
    return OPS
