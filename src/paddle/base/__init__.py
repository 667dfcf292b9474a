"""Paddle's semi-private core: modes, programs and variables. `_compat/aliases.py` gives it more names."""

from paddle._lazy import lazy_attributes
from paddle.base import core, values
from paddle.base.core import CPUPlace, CUDAPinnedPlace, CUDAPlace, XPUPlace
from paddle.base.flags import get_flags, set_flags
from paddle.base.mode import default_main_program, default_startup_program, program_guard
from paddle.base.program import Program

__getattr__ = lazy_attributes(__name__, {})
