"""An op's signature as data. Dispatch, `_C_ops` and the file formats all read this, and no annotations."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

REQUIRED = inspect.Parameter.empty
"""The default of a parameter that has none."""


class ParameterKind(enum.Enum):
    """What a parameter takes. The first two are operands, and the others attributes."""

    TENSOR = "Tensor"
    TENSORS = "Sequence[Tensor]"
    SCALAR = "number or Tensor"
    """Paddle calls this a mutable attribute: a number, or a tensor that holds one."""
    NUMBER = "number"
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    STRING = "str"
    DTYPE = "dtype"
    EXTENT = "size"
    """An int, or a `Dim` if it is unknown until run time."""
    DIMS = "list of sizes"
    INTS = "list of ints"
    FLOATS = "list of floats"
    NUMBERS = "list of numbers"
    PLACE = "place"
    """Paddle's device argument. It is never recorded: a program runs wherever its inputs are."""
    OTHER = "other"
    """A region, a callback or a record of settings."""


class Parameter(NamedTuple):
    name: str
    kind: ParameterKind
    is_optional: bool
    """It also takes None."""
    default: Any
    record_type: type[Any] | None
    """The NamedTuple that it takes, if it takes one."""


class Schema(NamedTuple):
    parameters: tuple[Parameter, ...]
    is_internal: bool
    """The engine's own op. The others are Paddle's, with the parameters of its `pd_op` dialect, in order."""
    signature: inspect.Signature

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, ...]:
        """All arguments by position, with defaults filled in."""
        if not kwargs and len(args) == len(self.parameters):
            return tuple(args)
        if (
            not kwargs
            and len(args) < len(self.parameters)
            and self.parameters[len(args)].default is not REQUIRED
        ):
            return *args, *[parameter.default for parameter in self.parameters[len(args) :]]
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.args

    def by_name(self, args: Sequence[Any]) -> dict[str, Any]:
        """Positional arguments under the names of their parameters."""
        return {parameter.name: arg for parameter, arg in zip(self.parameters, args)}
