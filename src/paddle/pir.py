"""The types of Paddle's IR."""

from paddle.base.program import Program
from paddlewheel.core.tensor import SymbolicTensor as Value

__all__ = ["Program", "Value"]
