"""Test an op, or any function of tensors, in every way that it can run."""

from paddlewheel.testing.arrays import convert_float_to_uint16, convert_uint16_to_float
from paddlewheel.testing.derivatives import check_derivatives
from paddlewheel.testing.op_test import OpTest, get_places

__all__ = ["OpTest", "check_derivatives", "convert_float_to_uint16", "convert_uint16_to_float", "get_places"]
