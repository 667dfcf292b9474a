"""Compiled programs, under their older path."""

from paddle.static.executor import CompiledProgram
from paddle.static.strategy import BuildStrategy

__all__ = ["BuildStrategy", "CompiledProgram"]
