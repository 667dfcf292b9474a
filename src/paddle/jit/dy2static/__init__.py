"""The parts of `to_static` that programs use directly."""

from paddle.jit.dy2static import program_translator
from paddle.jit.dy2static.program_translator import convert_to_static

Call = convert_to_static

__all__ = ["Call", "convert_to_static", "program_translator"]
