"""Pickles of plain data: numbers, text, containers, arrays and dtypes. Reading one never runs its code.

Both directions use pickle's Python classes, because the C ones allocate whatever a damaged length asks for
and do not let a single opcode be replaced.
"""

from __future__ import annotations

import operator
import pickle
import re
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, ClassVar

import numpy as np

from paddlewheel.core.dtypes import DType
from paddlewheel.formats.files import Source

DEEPEST_TUPLE = 100
_WORK_PER_BYTE, _FREE_WORK = 16, 1 << 20

_PLAIN_DTYPE = re.compile(r"[biufcSU]\d+")
_PLAIN_TYPES = (type(None), bool, int, float, complex, str, bytes, DType)


def is_plain(value: object) -> bool:
    """Whether `value` is something other than a container that `read_pickle` can restore."""
    if type(value) is np.ndarray or isinstance(value, np.generic):
        is_numpys_own = value.dtype.type.__module__ == "numpy"  # ml_dtypes spells float8_e5m2 as "f1"
        return is_numpys_own and _PLAIN_DTYPE.fullmatch(value.dtype.str[1:]) is not None
    return type(value) in _PLAIN_TYPES


def map_leaves(
    value: Any, convert: Callable[[Any], Any], is_leaf: Callable[[Any], bool] | None = None
) -> Any:
    """`value` with all that is not a container converted. Subclasses of containers become the plain ones."""
    done: dict[int, Any] = {}  # what is shared stays shared, and is visited once

    def visit(item: Any) -> Any:
        if id(item) not in done:
            done[id(item)] = convert(item) if is_leaf and is_leaf(item) else rebuild(item)
        return done[id(item)]

    def rebuild(item: Any) -> Any:
        for mapping in (OrderedDict, dict):
            if isinstance(item, mapping):
                return mapping((visit(key), visit(entry)) for key, entry in item.items())
        for collection in (list, tuple, set, frozenset):
            if isinstance(item, collection):
                return collection(map(visit, item))
        return convert(item)

    return visit(value)


class _Writer(pickle._Pickler):
    def save_dtype(self, dtype: DType) -> None:
        write = self.write  # type: ignore[attr-defined]
        write(pickle.GLOBAL + b"paddle\ndtype\n" + pickle.EMPTY_TUPLE + pickle.NEWOBJ)
        write(pickle.BININT1 + bytes([dtype.value]) + pickle.BUILD)

    dispatch: ClassVar[dict[Any, Any]] = {**pickle._Pickler.dispatch, DType: save_dtype}


def write_pickle(stream: BinaryIO, value: Any, protocol: int) -> None:
    _Writer(stream, protocol).dump(value)


class _StandIn:
    """An object that a pickle makes empty and then gives a state. NumPy would trust that state blindly."""

    value: Any

    def build(self, state: Any) -> None:
        raise NotImplementedError


class _PaddleDType(_StandIn):
    def build(self, state: int) -> None:
        self.value = DType(operator.index(state))


class _NumpyDType(_StandIn):
    def __init__(self, code: str, align: bool = False, copy: bool = False) -> None:
        if not _PLAIN_DTYPE.fullmatch(code):
            raise pickle.UnpicklingError(f"it holds an array of type {code!r}, which is not plain data")
        self.value = np.dtype(code)

    def build(self, state: tuple[Any, ...]) -> None:
        self.value = self.value.newbyteorder(state[1])


class _Array(_StandIn):
    def __init__(self, *placeholder: object) -> None:
        pass

    def build(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, is_fortran, data = state
        elements = _elements(dtype, data).reshape(shape, order="F" if is_fortran else "C")
        self.value = elements.astype(elements.dtype.newbyteorder("="), order="C")


def _elements(dtype: _NumpyDType, data: bytes | str) -> Any:
    # Python 2 had one type for bytes and text.
    return np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, dtype.value)


def _from_buffer(
    data: bytes, dtype: _NumpyDType, shape: tuple[int, ...], order: str, axes: tuple[int, ...] | None = None
) -> _Array:
    """How protocol 5 spells an array. With `axes`, it is the transpose of one of this `shape`."""
    array = _Array()
    array.build((1, shape, dtype, order == "F", data))
    if axes is not None:
        array.value = array.value.transpose(axes).copy()
    return array


def _scalar(dtype: _NumpyDType, data: bytes | str) -> np.generic:
    return _elements(dtype, data)[0] if data else dtype.value.type()


def _encode(text: str, encoding: str) -> bytes:
    """Protocol 2 spells bytes as a call of `codecs.encode`."""
    if encoding != "latin1":
        raise pickle.UnpicklingError("it asks for a codec other than latin1")
    return text.encode(encoding)


def _evaluate(expression: str, names: dict[str, Any] | None = None) -> Any:
    """Paddle spells a DenseTensor as `eval("data", {"data": array})`."""
    if expression != "data" or not names:
        raise pickle.UnpicklingError("it asks for code to be run")
    return names["data"]


def _ordered_dict(pairs: Iterable[Any] = ()) -> OrderedDict[Any, Any]:
    """Python 2 gave the items as lists. Keys in those are not metered, so they must be plain."""
    if not all(len(pair) == 2 and is_plain(pair[0]) for pair in pairs):
        raise pickle.UnpicklingError("it makes an OrderedDict of something other than named items")
    return OrderedDict(pairs)


_GLOBALS: dict[str, Any] = {
    "_codecs.encode": _encode,
    "builtins.bytes": lambda: b"",
    "builtins.complex": complex,
    "builtins.eval": _evaluate,
    "builtins.frozenset": frozenset,
    "builtins.set": set,
    "builtins.tuple": tuple,
    "collections.OrderedDict": _ordered_dict,
    "numpy._core.multiarray._reconstruct": _Array,
    "numpy._core.multiarray.scalar": _scalar,
    "numpy._core.numeric._frombuffer": _from_buffer,
    "numpy.dtype": _NumpyDType,
    "numpy.ndarray": _Array,
    "paddle.dtype": _PaddleDType,
}
_RENAMED = {
    "__builtin__": "builtins",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
}


class _Opcodes(dict[int, Any]):
    def __missing__(self, opcode: int) -> Any:
        raise pickle.UnpicklingError(
            f"it is damaged, or not a pickle of protocol 2 to 5 (byte {opcode:#04x})"
        )


def _metered(opcode: bytes, hashed: slice = slice(0), copied: slice = slice(0)) -> dict[int, Any]:
    """An opcode that first pays for the items of the stack that it hashes, or whose members it may copy."""
    load: Any = pickle._Unpickler.dispatch[opcode[0]]

    def metered(reader: _Reader) -> None:
        reader.pay(sum(reader.extent(key)[0] for key in reader.stack[hashed]))
        for arguments in reader.stack[copied]:
            reader.pay_for_copies(arguments)
        load(reader)
        reader.note(reader.stack[-1])

    return {opcode[0]: metered}


class _Reader(pickle._Unpickler):
    """A few bytes can refer to one object again and again, so work is counted against the file's size."""

    stack: list[Any]

    def __init__(self, source: Source) -> None:
        super().__init__(source, encoding="latin1")
        self._allowance = _WORK_PER_BYTE * source.remaining + _FREE_WORK
        self._tuples: dict[int, tuple[int, int, object]] = {}  # it keeps them alive, so ids stay unique

    def pay(self, work: int) -> None:
        self._allowance -= work
        if self._allowance < 0:
            raise pickle.UnpicklingError(f"it expands to more than {_WORK_PER_BYTE} times its size")

    def pay_for_copies(self, arguments: Iterable[Any]) -> None:
        for argument in arguments:
            if isinstance(argument, str | bytes):
                self.pay(1 + len(argument))
            else:
                members = argument if isinstance(argument, list | tuple | set | frozenset | dict) else ()
                self.pay(1 + sum(self.extent(member)[0] for member in members))

    def extent(self, item: object) -> tuple[int, int]:
        """The steps that hashing `item` takes, and how deep they go."""
        return self._tuples.get(id(item), (1, 0))[:2]

    def note(self, item: object) -> None:
        """Hashing a tuple recurses in C with no check, so a deep one would overflow the stack."""
        if isinstance(item, tuple) and item:
            steps, depths = zip(*map(self.extent, item))
            if max(depths) >= DEEPEST_TUPLE:
                raise pickle.UnpicklingError(f"its tuples are nested more than {DEEPEST_TUPLE} deep")
            self._tuples[id(item)] = 1 + sum(steps), 1 + max(depths), item

    def find_class(self, module: str, name: str) -> Any:
        path = f"{_RENAMED.get(module, module)}.{name}"
        if path not in _GLOBALS:
            raise pickle.UnpicklingError(f"it refers to {path:.80}, and loading that could run code")
        return _GLOBALS[path]

    def load_build(self) -> None:
        state = self.stack.pop()
        if not isinstance(self.stack[-1], _StandIn):
            raise pickle.UnpicklingError("it sets attributes of an object, which plain data has none of")
        self.pay_for_copies(state if isinstance(state, Iterable) else ())
        self.stack[-1].build(state)

    dispatch = _Opcodes({**pickle._Unpickler.dispatch, pickle.BUILD[0]: load_build})
    for opcode in pickle.TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3:
        dispatch |= _metered(opcode)
    for opcode in pickle.REDUCE, pickle.NEWOBJ:
        dispatch |= _metered(opcode, copied=slice(-1, None))
    for opcode in pickle.ADDITEMS, pickle.FROZENSET:
        dispatch |= _metered(opcode, hashed=slice(None))
    for opcode in pickle.SETITEMS, pickle.DICT:
        dispatch |= _metered(opcode, hashed=slice(None, None, 2))
    dispatch |= _metered(pickle.SETITEM, hashed=slice(-2, -1))
    dispatch[pickle.BYTEARRAY8[0]] = dispatch[pickle.BINBYTES8[0]]  # which reads before it allocates
    for opcode in pickle.INST, pickle.OBJ, pickle.NEWOBJ_EX, pickle.READONLY_BUFFER:  # plain data needs none
        del dispatch[opcode[0]]


def read_pickle(source: Source) -> Any:
    return map_leaves(_Reader(source).load(), _resolve)


def _resolve(leaf: Any) -> Any:
    return leaf.value if isinstance(leaf, _StandIn) else leaf
