"""The standard library's types that come back as themselves. Each is made from arguments that are checked."""

from __future__ import annotations

import argparse
import collections
import datetime
import decimal
import fractions
import operator
import os
import pathlib
import pickle
import random
import re
import types
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from paddlewheel.ir.dtypes import DType

_LONGEST_INTEGER = 1 << 14
"""The limit on an integer argument, in bits. The time of a division grows as the square of the length."""


class NeedsStandIn(Exception):
    """These arguments need code that is not run, so the object gets a stand-in."""


def require(condition: object) -> None:
    """Give up on making the real object, in favour of a stand-in, unless `condition` holds."""
    if not condition:
        raise NeedsStandIn


def _constructor(kinds: Any, make: Callable[..., Any]) -> Callable[..., Any]:
    """An entry of `VALUES` that calls `make`. It takes no state, and only arguments of these kinds."""

    def checked(state: Any, *args: Any) -> Any:
        require(state is None and all(isinstance(arg, kinds) for arg in args))
        require(all(arg.bit_length() <= _LONGEST_INTEGER for arg in args if isinstance(arg, int)))
        return make(*args)

    return checked


def _date_or_time(kind: Any, *args: Any) -> Any:
    return kind(*args).replace()  # `replace` validates the fields, which unpacking them from bytes does not


def _fraction(*args: Any) -> fractions.Fraction:
    require(all(re.fullmatch(r"-?\d+(/\d+)?", arg) for arg in args if isinstance(arg, str)))
    return fractions.Fraction(*args)


def _encoded(text: str, encoding: str) -> bytes:
    """Protocol 2 spells bytes as a call of `codecs.encode`."""
    require(encoding == "latin1")
    return text.encode(encoding)


def _dense_tensor(expression: Any, names: Any = None) -> Any:
    """Paddle spells a DenseTensor as `eval("data", {"data": array})`."""
    require(expression == "data" and type(names) is dict)
    return names["data"]


def _random(state: Any) -> random.Random:
    generator = random.Random(0)
    generator.setstate(state)
    return generator


def _ordered_dict(pairs: Any = ()) -> collections.OrderedDict[Any, Any]:
    """Python 2 pickled the items as lists.

    Hashing their keys is outside the work budget, so those must be strings, bytes or integers.
    """
    if not all(len(pair) == 2 and isinstance(pair[0], str | bytes | int) for pair in pairs):
        raise pickle.UnpicklingError("it makes an OrderedDict of something other than named items")
    return collections.OrderedDict(pairs)


def _counter(counts: Any) -> collections.Counter[Any]:
    require(type(counts) is dict)
    return collections.Counter(counts)


def _deque(members: Any = (), maxlen: Any = None) -> collections.deque[Any]:
    require(type(members) in (list, tuple))
    return collections.deque(members, maxlen)


def _collection(kind: Any, members: Any = ()) -> Any:
    require(type(members) in (list, tuple))
    return kind(members)


_Posix, _Windows = (
    (pathlib.PurePosixPath, pathlib.WindowsPath)
    if os.name == "nt"
    else (pathlib.PosixPath, pathlib.PureWindowsPath)
)

CONTAINERS: dict[str, Callable[..., Any]] = {
    "argparse.Namespace": lambda: argparse.Namespace(),
    "builtins.dict": dict,
    "builtins.list": partial(_collection, list),
    "builtins.set": partial(_collection, set),
    "collections.Counter": _counter,
    "collections.OrderedDict": _ordered_dict,
    "collections.defaultdict": lambda factory=None: collections.defaultdict(factory),
    "collections.deque": _deque,
    "types.SimpleNamespace": lambda: types.SimpleNamespace(),
}
"""Constructors of objects that are filled after they are made, and so may be part of a cycle."""

VALUES: dict[str, Callable[..., Any]] = {
    "_codecs.encode": _constructor(str, _encoded),
    "builtins.bytearray": _constructor(bytes | str, bytearray),
    "builtins.bytes": _constructor(bytes, bytes),
    "builtins.complex": _constructor(int | float, complex),
    "builtins.eval": _constructor(str | dict, _dense_tensor),
    "builtins.frozenset": _constructor(object, partial(_collection, frozenset)),
    "builtins.int": _constructor(int, int),
    "builtins.range": _constructor(int, range),
    "builtins.slice": _constructor(int | float | str | None, slice),
    "builtins.tuple": _constructor(object, partial(_collection, tuple)),
    "datetime.date": _constructor(bytes, partial(_date_or_time, datetime.date)),
    "datetime.datetime": _constructor(bytes | datetime.timezone, partial(_date_or_time, datetime.datetime)),
    "datetime.time": _constructor(bytes | datetime.timezone, partial(_date_or_time, datetime.time)),
    "datetime.timedelta": _constructor(int, datetime.timedelta),
    "datetime.timezone": _constructor(datetime.timedelta | str, datetime.timezone),
    "decimal.Decimal": _constructor(str, decimal.Decimal),
    "fractions.Fraction": _constructor(int | str, _fraction),
    "paddle.dtype": lambda state: DType(operator.index(state)),
    "pathlib.PosixPath": _constructor(str, _Posix),
    "pathlib.PurePosixPath": _constructor(str, pathlib.PurePosixPath),
    "pathlib.PureWindowsPath": _constructor(str, pathlib.PureWindowsPath),
    "pathlib.WindowsPath": _constructor(str, _Windows),
    "random.Random": _random,
    "uuid.UUID": lambda state: uuid.UUID(int=operator.index(state["int"])),
}
"""Constructors of objects that are made in one call, as `make(state, *args)`."""

_CLASSES = (bool, bytes, complex, dict, float, frozenset, int, list, set, str, tuple)
_COLLECTIONS = (collections.Counter, collections.OrderedDict, collections.defaultdict, collections.deque)
NAMES: dict[str, Any] = {f"{kind.__module__}.{kind.__name__}": kind for kind in (*_CLASSES, *_COLLECTIONS)}
"""The objects for names that are not called, such as the factory of a defaultdict."""
NAMES["builtins.Ellipsis"] = ...
