"""Paddle's semi-private core: modes, programs and variables."""

from paddle._lazy import lazy_attributes
from paddle.base import core, dygraph, framework
from paddle.base.core import CPUPlace
from paddle.base.flags import get_flags, set_flags
from paddle.base.framework import Program, default_main_program, default_startup_program, program_guard

__getattr__ = lazy_attributes(__name__, {})
