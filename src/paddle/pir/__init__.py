"""The types of Paddle's IR."""

from paddle._lazy import lazy_attributes
from paddle.base.operators import Operator as Operation
from paddle.base.program import Block, Program
from paddlewheel.tensor.tensor import SymbolicTensor as Value

__all__ = ["Block", "Operation", "Program", "Value"]
__getattr__ = lazy_attributes(__name__, {})
