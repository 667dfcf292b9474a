"""The types of Paddle's IR, under the path where they are defined."""

from paddle.pir import Program, Value

__all__ = ["Program", "Value"]
