"""The `.meta` file of a saved model: named constants, as a protobuf message."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from paddlewheel.formats.legacy.schema import message_class
from paddlewheel.support.errors import InvalidType

_KINDS = ((Integral, 2, "i"), (Real, 1, "f"), (str, 3, "s"))
_LIST_KINDS = ((Integral, 7, "ints"), (Real, 6, "floats"), (str, 8, "strings"))
"""A Python type, its code in the file, and the field that holds it. The first that fits is taken."""


def encode_properties(properties: Mapping[str, Any]) -> bytes:
    """Each value is a number, a string, or a list of either."""
    message = message_class("Properties")()
    for name, value in properties.items():
        items, kinds = (value, _LIST_KINDS) if isinstance(value, list | tuple) else ([value], _KINDS)
        for kind, code, field in kinds:
            if all(isinstance(item, kind) for item in items):
                plain = [int(item) if kind is Integral else item for item in items]
                message.entries.add(name=name, kind=code, **{field: plain if items is value else plain[0]})
                break
        else:
            raise InvalidType(
                f"the property {name} must be a number, a string or a list of those, not {value!r}"
            )
    return message.SerializeToString()
