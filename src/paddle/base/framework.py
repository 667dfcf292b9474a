"""Modes, programs and flags, under the path where programs look for them."""

from __future__ import annotations

from paddle.base.flags import get_flags, set_flags
from paddle.base.mode import in_dynamic_mode
from paddle.base.program import Program, default_main_program, default_startup_program, program_guard
from paddle.device import Place, as_place
from paddlewheel.ir.dtypes import as_dtype as convert_np_dtype_to_dtype_
from paddlewheel.tensor.tensor import SymbolicTensor as Variable

__all__ = [
    "Program",
    "Variable",
    "convert_np_dtype_to_dtype_",
    "default_main_program",
    "default_startup_program",
    "get_flags",
    "in_dygraph_mode",
    "in_dynamic_mode",
    "in_dynamic_or_pir_mode",
    "in_pir_mode",
    "program_guard",
    "set_flags",
    "use_pir_api",
]

in_dygraph_mode = in_dynamic_mode


def use_pir_api() -> bool:
    """Whether static programs are in PIR, Paddle's present IR. They always are."""
    return True


def in_pir_mode() -> bool:
    """Whether ops are being recorded."""
    return not in_dynamic_mode()


def in_dynamic_or_pir_mode() -> bool:
    """Whether Paddle's legacy static mode is off. It always is."""
    return True


def _current_expected_place() -> Place:
    return as_place(None)
