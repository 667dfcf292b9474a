"""Paddle's ops as functions, with their operands and attributes by position. `name_` works in place.

Each becomes a global on first use. Ops such as `any` then hide builtins, so the logic is in another module.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle._compat import op_functions as _op_functions
from paddle._lazy import lazy_attributes as _lazy_attributes

_GRADIENT_OPS = dict.fromkeys(("matmul_grad", "moe_combine_grad"), "paddle._compat.gradient_calls")


def __getattr__(name: str) -> Callable[..., Any]:
    if name in _GRADIENT_OPS:
        return _lazy_attributes(__name__, _GRADIENT_OPS)(name)
    function = _op_functions.function_for(name)
    if function is None:
        raise AttributeError(f"module 'paddle._C_ops' has no op {name!r}")
    return globals().setdefault(name, function)


__dir__ = _op_functions.op_names
