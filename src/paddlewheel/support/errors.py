"""Errors with the Python type and the leading category word that Paddle programs match on."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class PaddleError(Exception):
    """Reads `(Category) op: reason`. Dispatch fills in the op, so type rules give only the reason."""

    def __init__(self, reason: str, op: str = "") -> None:
        super().__init__(reason)
        self.op = op

    def __str__(self) -> str:
        subject = f"{self.op}: " if self.op else ""
        return f"({self.category}) {subject}{self.args[0]}"

    @property
    def category(self) -> str:
        return type(self).__name__


class InvalidArgument(PaddleError, ValueError):
    """A shape or a value is not one that the op accepts."""


class FailedAssertion(InvalidArgument, AssertionError):
    """An invalid argument that Paddle finds with `assert`, so that its callers catch AssertionError."""

    category = "InvalidArgument"


class InvalidType(PaddleError, TypeError):
    """A Python type or a dtype is not one that the op accepts."""


class OutOfRange(PaddleError, IndexError):
    """An index lies outside its tensor."""


class NotFound(PaddleError, RuntimeError):
    """Something asked for by name does not exist."""


class PreconditionNotMet(PaddleError, RuntimeError):
    """The call is valid in itself, but not in the present state."""


class Unimplemented(PaddleError, NotImplementedError):
    """Paddle offers this, and paddlewheel does not."""


class NeedsData(InvalidType):
    """Python asked for something that only exists once a recorded program runs."""

    category = "InvalidType"


def names_its_errors(function: Callable[P, R]) -> Callable[P, R]:
    """Decorator for a function that is made of several ops, so that its errors name it and not those."""
    name = function.__name__

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except PaddleError as error:
            error.op = name
            raise

    return call


class BadData(Exception):
    """A native kernel met a bad value, such as an index out of range. The op's own error replaces this."""


class Fault(NamedTuple):
    """An error in an op's data, which both its array kernel and its native code may find."""

    kind: type[PaddleError]
    reason: str
    """With a `{}` for each of up to two integers."""

    def error(self, *values: object, op: str = "") -> PaddleError:
        return self.kind(self.reason.format(*values), op)


DIVISION_BY_ZERO = Fault(InvalidArgument, "integer division by zero")
