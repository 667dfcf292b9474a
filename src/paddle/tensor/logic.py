"""Comparisons, and logical and bitwise functions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from paddle._keywords import also_named
from paddle.tensor._elementwise import binary, unary, with_truncated_number
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ops.math import closeness, logic
from paddlewheel.ops.shape.sizes import numel
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.mutation import in_place, transform, write
from paddlewheel.tensor.tensor import Operand, Tensor

__all__ = [
    "allclose",
    "bitwise_and",
    "bitwise_and_",
    "bitwise_invert",
    "bitwise_invert_",
    "bitwise_left_shift",
    "bitwise_left_shift_",
    "bitwise_not",
    "bitwise_not_",
    "bitwise_or",
    "bitwise_or_",
    "bitwise_right_shift",
    "bitwise_right_shift_",
    "bitwise_xor",
    "bitwise_xor_",
    "eq",
    "equal",
    "equal_",
    "equal_all",
    "ge",
    "greater",
    "greater_equal",
    "greater_equal_",
    "greater_than",
    "greater_than_",
    "gt",
    "is_empty",
    "is_tensor",
    "isclose",
    "le",
    "less",
    "less_",
    "less_equal",
    "less_equal_",
    "less_than",
    "less_than_",
    "logical_and",
    "logical_and_",
    "logical_not",
    "logical_not_",
    "logical_or",
    "logical_or_",
    "logical_xor",
    "logical_xor_",
    "lt",
    "ne",
    "not_equal",
    "not_equal_",
]

_binary = partial(binary, module=__name__)

equal = eq = _binary(logic.equal, "`x == y`.", prepare=with_truncated_number)
not_equal = ne = _binary(logic.not_equal, "`x != y`.")
less_than = less = lt = _binary(logic.less_than, "`x < y`.")
less_equal = le = _binary(logic.less_equal, "`x <= y`.")
greater_than = greater = gt = _binary(logic.greater_than, "`x > y`.")
greater_equal = ge = _binary(logic.greater_equal, "`x >= y`.")

logical_and = _binary(logic.logical_and, "Whether both are not zero.")
logical_or = _binary(logic.logical_or, "Whether either is not zero.")
logical_xor = _binary(logic.logical_xor, "Whether exactly one is not zero.")
logical_not = unary(logic.logical_not, "Whether each element is zero.", __name__)


@also_named(input="x", other="y")
def bitwise_and(x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """`x & y`."""
    return into(out, logic.bitwise_and(x, y))


@also_named(input="x", other="y")
def bitwise_or(x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """`x | y`."""
    return into(out, logic.bitwise_or(x, y))


@also_named(input="x", other="y")
def bitwise_xor(x: Tensor, y: Operand, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """`x ^ y`."""
    return into(out, logic.bitwise_xor(x, y))


def bitwise_left_shift(
    x: Tensor, y: Operand, is_arithmetic: bool = True, out: Tensor | None = None, name: str | None = None
) -> Tensor:
    """`x << y`. A negative count shifts all bits out."""
    return into(out, logic.bitwise_left_shift(x, y, is_arithmetic))


def bitwise_right_shift(
    x: Tensor, y: Operand, is_arithmetic: bool = True, out: Tensor | None = None, name: str | None = None
) -> Tensor:
    """`x >> y`. An arithmetic shift fills with the sign, a logical one with zeros."""
    return into(out, logic.bitwise_right_shift(x, y, is_arithmetic))


def bitwise_left_shift_(
    x: Tensor, y: Operand, is_arithmetic: bool = True, out: Tensor | None = None, name: str | None = None
) -> Tensor:
    """The in-place form of `bitwise_left_shift`. `out` gets a copy."""
    return into(out, in_place(logic.bitwise_left_shift, x, y, is_arithmetic))


def bitwise_right_shift_(
    x: Tensor, y: Operand, is_arithmetic: bool = True, out: Tensor | None = None, name: str | None = None
) -> Tensor:
    """The in-place form of `bitwise_right_shift`. `out` gets a copy."""
    return into(out, in_place(logic.bitwise_right_shift, x, y, is_arithmetic))


@also_named(input="x")
def bitwise_not(x: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """`~x`."""
    return into(out, logic.bitwise_not(x))


bitwise_invert = bitwise_not


@also_named(input="x", other="y")
def isclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-05,
    atol: float = 1e-08,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether `|x - y| <= atol + rtol * |y|`, for each pair."""
    return closeness.isclose(x, y, rtol, atol, equal_nan)


@also_named(input="x", other="y")
def allclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-05,
    atol: float = 1e-08,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether `isclose` holds for every pair, as a 0-D tensor."""
    return closeness.allclose(x, y, rtol, atol, equal_nan)


def equal_all(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Whether the shapes and all elements are equal, as a 0-D tensor."""
    return closeness.equal_all(x, y)


def is_empty(x: Tensor, name: str | None = None) -> Tensor:
    """Whether there are no elements, as a 0-D tensor."""
    return numel(x) == 0


@also_named(obj="x")
def is_tensor(x: Tensor | Any) -> bool:
    """Whether `x` is a tensor, eager or static."""
    return isinstance(x, Tensor) and not x._is_number


def _predicate_in_place(test: Callable[..., Tensor], x: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
    """The in-place form of a test turns its tensor into one of bools."""
    answer = test(x, *args, **kwargs)
    if shapes_differ(answer.dims, x.dims):
        raise InvalidArgument(f"cannot write shape {list(answer.dims)} in place into shape {list(x.dims)}")
    return write(x, answer) if x.dtype is answer.dtype else transform(lambda _: answer, x)


bitwise_and_ = in_place_form(bitwise_and)
bitwise_not_ = bitwise_invert_ = in_place_form(bitwise_not)
bitwise_or_ = in_place_form(bitwise_or)
bitwise_xor_ = in_place_form(bitwise_xor)
equal_ = in_place_form(equal, _predicate_in_place)
greater_equal_ = in_place_form(greater_equal, _predicate_in_place)
greater_than_ = in_place_form(greater_than, _predicate_in_place)
less_equal_ = in_place_form(less_equal, _predicate_in_place)
less_than_ = less_ = in_place_form(less_than, _predicate_in_place)
logical_and_ = in_place_form(logical_and, _predicate_in_place)
logical_not_ = in_place_form(logical_not, _predicate_in_place)
logical_or_ = in_place_form(logical_or, _predicate_in_place)
logical_xor_ = in_place_form(logical_xor, _predicate_in_place)
not_equal_ = in_place_form(not_equal, _predicate_in_place)
