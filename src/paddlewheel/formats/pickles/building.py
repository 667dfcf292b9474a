"""Making the objects that a pickle describes."""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from typing import Any

from paddlewheel.formats.files import Source
from paddlewheel.formats.pickles import stand_ins
from paddlewheel.formats.pickles.arrays import ARRAYS, NUMPY_NAMES, NUMPY_VALUES
from paddlewheel.formats.pickles.graph import Blob, Call, Name, read_graph
from paddlewheel.formats.pickles.stand_ins import ObjectStandIn, Recipe, StandIn, TupleStandIn
from paddlewheel.formats.pickles.values import CONTAINERS, NAMES, VALUES, NotPlain

DEEPEST_TUPLE = 100
_WORK_PER_BYTE, _FREE_WORK = 16, 1 << 20
_WORK_PER_CLASS = 256

_VALUES, _NAMES = VALUES | NUMPY_VALUES, NAMES | NUMPY_NAMES
_ENCODE, _BYTEARRAY = Name("_codecs", "encode"), Name("builtins", "bytearray")
_GETATTR, _TUPLE = Name("builtins", "getattr"), Name("builtins", "tuple")


class _Meter:
    """A few bytes can refer to one object again and again, so work is counted against the file's size."""

    def __init__(self, size: int) -> None:
        self._allowance = _WORK_PER_BYTE * size + _FREE_WORK
        self._extents: dict[int, tuple[int, int, object]] = {}  # it keeps them alive, so ids stay unique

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
        return self._extents.get(id(item), (1, 0))[:2]

    def note(self, item: Any) -> None:
        """Hashing a tuple recurses in C with no check, so a deep one would overflow the stack."""
        if isinstance(item, tuple | frozenset) and item:
            steps, depths = zip(*map(self.extent, item))
            if max(depths) >= DEEPEST_TUPLE:
                raise pickle.UnpicklingError(f"its tuples are nested more than {DEEPEST_TUPLE} deep")
            self._extents[id(item)] = 1 + sum(steps), 1 + max(depths), item


class _Builder:
    def __init__(self, size: int) -> None:
        self._meter = _Meter(size)
        self._built: dict[int, Any] = {}  # what is shared stays shared
        self._classes: dict[tuple[Name, type], type[StandIn]] = {}

    def build(self, node: Any) -> Any:
        kind = type(node)
        if kind is Name:
            return _NAMES[str(node)] if str(node) in _NAMES else self._class(node)
        if kind not in (list, tuple, Call, Blob):
            return node
        if id(node) not in self._built:
            if kind is list:
                self._keep(node, []).extend(map(self.build, node))
            elif kind is tuple:
                self._keep(node, tuple(map(self.build, node)))
            elif kind is Blob:
                self._keep(node, node.as_value())
            else:
                self._call(node)
        return self._built[id(node)]

    def _keep(self, node: Any, value: Any) -> Any:
        """If `node` holds itself, it was made on the way already, and that one counts."""
        if id(node) not in self._built:
            self._meter.note(value)
        return self._built.setdefault(id(node), value)

    def _call(self, node: Call) -> None:
        if type(node.args) is not tuple:
            raise pickle.UnpicklingError("the arguments of an object are no tuple")
        path = str(node.function) if type(node.function) is Name and node.kwargs is None else ""
        self._meter.pay(len(path) // 64)
        try:
            if path in ARRAYS:
                state = node.state and self._arguments(node.state, with_buffers=True)
                self._keep(node, ARRAYS[path](state, *self._arguments(node.args, with_buffers=True)))
            elif path in _VALUES:
                state = self.build(node.state)
                self._meter.pay_for_copies(state if type(state) is tuple else [state])
                self._keep(node, _VALUES[path](state, *self._arguments(node.args)))
            elif path in CONTAINERS:
                self._fill(node, CONTAINERS[path](*self._arguments(node.args)))
            else:
                raise NotPlain
        except NotPlain:
            self._stand_in(node)

    def _arguments(self, nodes: tuple[Any, ...], with_buffers: bool = False) -> tuple[Any, ...]:
        arguments = tuple(map(self._buffer if with_buffers else self.build, nodes))
        self._meter.pay_for_copies(arguments)
        return arguments

    def _buffer(self, node: Any) -> Any:
        """Bytes as memory that an array may keep, and anything else as it is built."""
        blob = node
        if type(node) is Call and node.function in (_ENCODE, _BYTEARRAY) and node.args:
            blob = node.args[0]
        if type(blob) is not Blob:
            built = self.build(node)
            return bytes(built) if type(built) is bytearray else built
        buffer, was_taken, blob.is_taken = blob.as_buffer(), blob.is_taken, True
        self._meter.pay(len(buffer))
        return buffer.copy() if was_taken else buffer

    def _fill(self, node: Call, target: Any) -> None:
        if self._keep(node, target) is not target:
            return
        for key, value in node.items:
            target[self._key(key)] = self.build(value)
        for member in node.members:
            target.add(self._key(member)) if type(target) is set else target.append(self.build(member))
        if node.state is not None:
            state = self.build(node.state)
            self._meter.pay_for_copies(state if type(state) is tuple else [state])
            if isinstance(target, StandIn):
                stand_ins.set_state(target, state)
            elif type(state) is dict:
                vars(target).update(state)
            else:
                raise pickle.UnpicklingError(f"the state of a {type(target).__name__} is no dict")

    def _key(self, node: Any) -> Any:
        key = self.build(node)
        self._meter.pay(self._meter.extent(key)[0])
        if isinstance(key, tuple):
            try:
                hash(key)
            except TypeError:  # a tensor, which is saved as a tuple with an array
                return self._instance(_TUPLE, ObjectStandIn, Recipe(tuple, (key,)))
        return key

    def _stand_in(self, node: Call) -> None:
        args, kwargs = self._arguments(node.args), self.build(node.kwargs)
        if type(node.function) is not Name:  # the result of a call is called in turn
            function = self.build(node.function)
            if node.is_new or not isinstance(function, StandIn):
                raise pickle.UnpicklingError("it calls something that is no function")
            self._fill(node, self._instance(type(function)._stands_for, _base(node), Recipe(function, args)))
            return
        name = node.function
        self._meter.pay(len(str(name)))
        if (member := _enum_member(node, args)) is not None:
            self._keep(node, member)
        elif (base := _base(node)) is TupleStandIn:
            self._keep(node, tuple.__new__(self._class(name, base), args))  # type: ignore[type-var]
        else:
            recipe = Recipe(None if node.is_new else self._class(name), args, kwargs)
            self._fill(node, self._instance(name, base, recipe))

    def _instance(self, name: Name, base: Any, recipe: Recipe) -> Any:
        instance = base.__new__(self._class(name, base))
        instance._recipe = recipe
        return instance

    def _class(self, name: Name, base: type[StandIn] = ObjectStandIn) -> type[StandIn]:
        if (name, base) not in self._classes:
            self._meter.pay(_WORK_PER_CLASS)
            self._classes[name, base] = stand_ins.stand_in_class(name, base)
        return self._classes[name, base]


def _enum_member(node: Call, args: tuple[Any, ...]) -> Any:
    if len(args) == 2 and node.function == _GETATTR and type(node.args[0]) is Name:
        return stand_ins.imported_member(node.args[0], args[1], by_name=True)
    return stand_ins.imported_member(node.function, args[0]) if len(args) == 1 else None


def _base(node: Call) -> type[StandIn]:
    """The kind of stand-in, as far as the file or a class that is imported already tells."""
    real = (stand_ins.imported_class(node.function) if type(node.function) is Name else None) or object
    if node.items or issubclass(real, dict):
        return stand_ins.DictStandIn
    if node.members or issubclass(real, list):
        return stand_ins.ListStandIn
    is_bare = node.is_new and node.state is None and node.kwargs is None
    if is_bare and (len(node.args) > 1 or stand_ins.fields_of(node.function)):
        return TupleStandIn
    return ObjectStandIn


def read_pickle(source: Source) -> Any:
    """The next object of `source`. A file that is nothing but unknown code is refused."""
    builder, graph = _Builder(source.remaining), read_graph(source)
    value = builder.build(graph)
    is_call = isinstance(value, ObjectStandIn) and not graph.is_new and graph.state is None
    if is_call or (isinstance(value, type) and issubclass(value, StandIn)):
        raise pickle.UnpicklingError(f"it holds only {value._stands_for!s:.80}, and that could run code")
    return value
