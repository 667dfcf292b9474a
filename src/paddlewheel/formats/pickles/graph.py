"""A pickle as a description of its objects. Reading one calls nothing that it names, and hashes nothing.

The reader is pickle's Python class, because the C one allocates whatever a damaged length asks for and does
not let a single opcode be replaced.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from paddlewheel.formats.files import BoundedReader
from paddlewheel.formats.mapping import MappedReader

_CHUNK = 1 << 18
_LONG_TEXT = 1 << 10
_RENAMED_MODULES = {
    "__builtin__": "builtins",
    "copy_reg": "copyreg",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
    "pathlib._local": "pathlib",
}
_RENAMED_BUILTINS = {"long": "int", "unicode": "str", "xrange": "range"}


@dataclass(frozen=True)
class GlobalName:
    """A class or a function, as a GLOBAL opcode names it."""

    module: str
    name: str

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


@dataclass(eq=False, repr=False, slots=True)
class ObjectNode:
    """An object: the call that makes it, and the state, members and items that are then put into it."""

    function: Any
    args: Any = ()
    kwargs: Any = None
    is_new: bool = False
    """Whether `function` is a class whose `__new__` alone is called."""
    state: Any = None
    members: list[Any] = field(default_factory=list)
    items: list[tuple[Any, Any]] = field(default_factory=list)

    def append(self, member: Any) -> None:
        self.members.append(member)

    add = append

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items.append((key, value))


@dataclass(eq=False, repr=False, slots=True)
class Blob:
    """Bytes or long text. The first array that is made of it takes its memory, so nothing is held twice."""

    data: bytearray | memoryview | str
    is_text: bool = False
    is_taken: bool = False

    def as_buffer(self) -> bytearray | memoryview:
        if isinstance(self.data, str):  # protocol 2 spells bytes as Latin-1 text
            self.data = bytearray(self.data, "latin1")
        return self.data

    def as_value(self) -> bytes | str:
        if isinstance(self.data, str):
            return self.data
        return str(self.data, "latin1") if self.is_text else bytes(self.data)


_DICT, _SET, _FROZENSET = (GlobalName("builtins", name) for name in ("dict", "set", "frozenset"))


class _Opcodes(dict[int, Any]):
    def __missing__(self, opcode: int) -> Any:
        raise pickle.UnpicklingError(
            f"it is damaged, or not a pickle of protocol 2 to 5 (byte {opcode:#04x})"
        )


def _stack_opcode(count: int, make: Callable[..., Any]) -> Callable[[_GraphUnpickler], None]:
    """The action of an opcode that pops `count` objects from the stack, and pushes `make(*objects)`."""

    def load(reader: _GraphUnpickler) -> None:
        operands = [reader.stack.pop() for _ in range(count)]
        reader.stack.append(make(*reversed(operands)))

    return load


def _with_state(target: Any, state: Any) -> ObjectNode:
    if not isinstance(target, ObjectNode):
        raise pickle.UnpicklingError("it sets the state of something that has none")
    target.state = state
    return target


class _GraphUnpickler(pickle._Unpickler):
    stack: list[Any]
    read: Callable[[int], bytes]
    pop_mark: Callable[[], list[Any]]
    _unframer: Any

    def __init__(self, source: BoundedReader) -> None:
        super().__init__(source, encoding="latin1")
        self._source, self._size = source, source.remaining

    def find_class(self, module: str, name: str) -> GlobalName:
        name = _RENAMED_BUILTINS.get(name, name) if module == "__builtin__" else name
        return GlobalName(_RENAMED_MODULES.get(module, module), name)

    def read_buffer(self, width: int) -> bytearray | memoryview:
        count = int.from_bytes(self.read(width), "little")
        if count > self._size:
            raise EOFError(
                f"it ends too early: {count} more bytes are needed, but it has {self._size} in all"
            )
        if isinstance(self._source, MappedReader) and self._unframer.current_frame is None:
            return self._source.view(count)  # pickle writes large objects outside its frames
        buffer = bytearray(count)
        with memoryview(buffer) as view:
            for start in range(0, count, _CHUNK):
                view[start : start + _CHUNK] = self.read(min(_CHUNK, count - start))
        return buffer

    def load_text(self) -> None:
        text = str(self.read_buffer(4), "utf-8", "surrogatepass")
        self.stack.append(Blob(text, is_text=True) if len(text) >= _LONG_TEXT else text)

    def load_dict(self) -> None:
        flat = self.pop_mark()
        self.stack.append(ObjectNode(_DICT, items=list(zip(flat[::2], flat[1::2], strict=True))))

    def load_frozenset(self) -> None:
        members = self.pop_mark()
        self.stack.append(ObjectNode(_FROZENSET, (members,)))

    dispatch = _Opcodes(pickle._Unpickler.dispatch)
    for opcode, action in {
        pickle.BINBYTES: lambda self: self.stack.append(Blob(self.read_buffer(4))),
        pickle.BINBYTES8: lambda self: self.stack.append(Blob(self.read_buffer(8))),
        pickle.BYTEARRAY8: lambda self: self.stack.append(
            ObjectNode(GlobalName("builtins", "bytearray"), (Blob(self.read_buffer(8)),))
        ),
        pickle.BINUNICODE: load_text,
        pickle.DICT: load_dict,
        pickle.FROZENSET: load_frozenset,
        pickle.EMPTY_DICT: _stack_opcode(0, lambda: ObjectNode(_DICT)),
        pickle.EMPTY_SET: _stack_opcode(0, lambda: ObjectNode(_SET)),
        pickle.REDUCE: _stack_opcode(2, ObjectNode),
        pickle.NEWOBJ: _stack_opcode(2, lambda cls, args: ObjectNode(cls, args, is_new=True)),
        pickle.NEWOBJ_EX: _stack_opcode(
            3, lambda cls, args, kwargs: ObjectNode(cls, args, kwargs, is_new=True)
        ),
        pickle.BUILD: _stack_opcode(2, _with_state),
    }.items():
        dispatch[opcode[0]] = action
    for opcode in pickle.INST, pickle.OBJ, pickle.EXT1, pickle.EXT2, pickle.EXT4, pickle.READONLY_BUFFER:
        del dispatch[opcode[0]]


def read_graph(source: BoundedReader) -> Any:
    """Read one pickle without making its objects.

    Numbers, short text, lists and tuples come as themselves, and all else as a `GlobalName`, an `ObjectNode`
    or a `Blob`.
    """
    return _GraphUnpickler(source).load()
