"""Making the objects that a pickle describes."""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from typing import Any

from paddlewheel.formats.files import BoundedReader
from paddlewheel.formats.pickles import stand_ins
from paddlewheel.formats.pickles.arrays import ARRAYS, NUMPY_NAMES, NUMPY_VALUES
from paddlewheel.formats.pickles.graph import Blob, GlobalName, ObjectNode, read_graph
from paddlewheel.formats.pickles.stand_ins import ObjectStandIn, Recipe, StandIn, TupleStandIn
from paddlewheel.formats.pickles.values import CONTAINERS, NAMES, VALUES, NeedsStandIn

DEEPEST_TUPLE = 100
_WORK_PER_BYTE, _FREE_WORK = 16, 1 << 20
_WORK_PER_CLASS = 256

_VALUES, _NAMES = VALUES | NUMPY_VALUES, NAMES | NUMPY_NAMES
_ENCODE, _BYTEARRAY = GlobalName("_codecs", "encode"), GlobalName("builtins", "bytearray")
_GETATTR, _TUPLE = GlobalName("builtins", "getattr"), GlobalName("builtins", "tuple")


class _WorkBudget:
    """Limits the work of loading to a multiple of the file's size.

    A few bytes can refer to one large object again and again, so a small file could otherwise take very long.
    """

    def __init__(self, size: int) -> None:
        self._allowance = _WORK_PER_BYTE * size + _FREE_WORK
        self._hash_costs: dict[int, tuple[int, int, object]] = {}  # holding the items keeps their ids unique

    def charge(self, work: int) -> None:
        self._allowance -= work
        if self._allowance < 0:
            raise pickle.UnpicklingError(f"it expands to more than {_WORK_PER_BYTE} times its size")

    def charge_for_copies(self, arguments: Iterable[Any]) -> None:
        for argument in arguments:
            if isinstance(argument, str | bytes):
                self.charge(1 + len(argument))
            else:
                members = argument if isinstance(argument, list | tuple | set | frozenset | dict) else ()
                self.charge(1 + sum(self.hash_cost(member)[0] for member in members))

    def hash_cost(self, item: object) -> tuple[int, int]:
        """The steps that hashing `item` takes, and how deep they go."""
        return self._hash_costs.get(id(item), (1, 0))[:2]

    def note_nesting(self, item: Any) -> None:
        """Record the cost of hashing a tuple or a frozenset, and refuse one that is nested too deeply.

        Hashing a tuple recurses in C with no check, so a deep one would overflow the stack.
        """
        if isinstance(item, tuple | frozenset) and item:
            steps, depths = zip(*map(self.hash_cost, item))
            if max(depths) >= DEEPEST_TUPLE:
                raise pickle.UnpicklingError(f"its tuples are nested more than {DEEPEST_TUPLE} deep")
            self._hash_costs[id(item)] = 1 + sum(steps), 1 + max(depths), item


class _ObjectBuilder:
    """Makes the objects that `read_graph` describes."""

    def __init__(self, size: int) -> None:
        self._budget = _WorkBudget(size)
        self._built: dict[int, Any] = {}  # by node, so that shared objects stay shared
        self._classes: dict[tuple[GlobalName, type], type[StandIn]] = {}

    def build(self, node: Any) -> Any:
        kind = type(node)
        if kind is GlobalName:
            return _NAMES[str(node)] if str(node) in _NAMES else self._class(node)
        if kind not in (list, tuple, ObjectNode, Blob):
            return node
        if id(node) not in self._built:
            if kind is list:
                self._memoize(node, []).extend(map(self.build, node))
            elif kind is tuple:
                self._memoize(node, tuple(map(self.build, node)))
            elif kind is Blob:
                self._memoize(node, node.as_value())
            else:
                self._call(node)
        return self._built[id(node)]

    def _memoize(self, node: Any, value: Any) -> Any:
        """Store `value` as the object for `node`, and return the stored one.

        A node in a cycle may have been built while its members were; that earlier object is kept.
        """
        if id(node) not in self._built:
            self._budget.note_nesting(value)
        return self._built.setdefault(id(node), value)

    def _call(self, node: ObjectNode) -> None:
        if type(node.args) is not tuple:
            raise pickle.UnpicklingError("the arguments of an object are no tuple")
        path = str(node.function) if type(node.function) is GlobalName and node.kwargs is None else ""
        self._budget.charge(len(path) // 64)
        try:
            if path in ARRAYS:
                state = node.state and self._arguments(node.state, with_buffers=True)
                self._memoize(node, ARRAYS[path](state, *self._arguments(node.args, with_buffers=True)))
            elif path in _VALUES:
                state = self.build(node.state)
                self._budget.charge_for_copies(state if type(state) is tuple else [state])
                self._memoize(node, _VALUES[path](state, *self._arguments(node.args)))
            elif path in CONTAINERS:
                self._fill(node, CONTAINERS[path](*self._arguments(node.args)))
            else:
                raise NeedsStandIn
        except NeedsStandIn:
            self._stand_in(node)

    def _arguments(self, nodes: tuple[Any, ...], with_buffers: bool = False) -> tuple[Any, ...]:
        arguments = tuple(map(self._buffer if with_buffers else self.build, nodes))
        self._budget.charge_for_copies(arguments)
        return arguments

    def _buffer(self, node: Any) -> Any:
        """Build an argument of an array. Bytes come as a buffer that the array may take over."""
        blob = node
        if type(node) is ObjectNode and node.function in (_ENCODE, _BYTEARRAY) and node.args:
            blob = node.args[0]
        if type(blob) is not Blob:
            built = self.build(node)
            return bytes(built) if type(built) is bytearray else built
        buffer, was_taken, blob.is_taken = blob.as_buffer(), blob.is_taken, True
        self._budget.charge(len(buffer))
        return bytearray(buffer) if was_taken else buffer

    def _fill(self, node: ObjectNode, target: Any) -> None:
        if self._memoize(node, target) is not target:
            return
        for key, value in node.items:
            target[self._key(key)] = self.build(value)
        for member in node.members:
            target.add(self._key(member)) if type(target) is set else target.append(self.build(member))
        if node.state is not None:
            state = self.build(node.state)
            self._budget.charge_for_copies(state if type(state) is tuple else [state])
            if isinstance(target, StandIn):
                stand_ins.set_state(target, state)
            elif type(state) is dict:
                vars(target).update(state)
            else:
                raise pickle.UnpicklingError(f"the state of a {type(target).__name__} is no dict")

    def _key(self, node: Any) -> Any:
        key = self.build(node)
        self._budget.charge(self._budget.hash_cost(key)[0])
        if isinstance(key, tuple):
            try:
                hash(key)
            except TypeError:  # a tensor, which is saved as a tuple with an array
                return self._instance(_TUPLE, ObjectStandIn, Recipe(tuple, (key,)))
        return key

    def _stand_in(self, node: ObjectNode) -> None:
        args, kwargs = self._arguments(node.args), self.build(node.kwargs)
        if type(node.function) is not GlobalName:  # the result of a call is called in turn
            function = self.build(node.function)
            if node.is_new or not isinstance(function, StandIn):
                raise pickle.UnpicklingError("it calls something that is no function")
            self._fill(node, self._instance(type(function)._stands_for, _base(node), Recipe(function, args)))
            return
        name = node.function
        self._budget.charge(len(str(name)))
        if (member := _enum_member(node, args)) is not None:
            self._memoize(node, member)
        elif (base := _base(node)) is TupleStandIn:
            self._memoize(node, tuple.__new__(self._class(name, base), args))  # type: ignore[type-var]
        else:
            recipe = Recipe(None if node.is_new else self._class(name), args, kwargs)
            self._fill(node, self._instance(name, base, recipe))

    def _instance(self, name: GlobalName, base: Any, recipe: Recipe) -> Any:
        instance = base.__new__(self._class(name, base))
        instance._recipe = recipe
        return instance

    def _class(self, name: GlobalName, base: type[StandIn] = ObjectStandIn) -> type[StandIn]:
        if (name, base) not in self._classes:
            self._budget.charge(_WORK_PER_CLASS)
            self._classes[name, base] = stand_ins.stand_in_class(name, base)
        return self._classes[name, base]


def _enum_member(node: ObjectNode, args: tuple[Any, ...]) -> Any:
    if len(args) == 2 and node.function == _GETATTR and type(node.args[0]) is GlobalName:
        return stand_ins.imported_member(node.args[0], args[1], by_name=True)
    return stand_ins.imported_member(node.function, args[0]) if len(args) == 1 else None


def _base(node: ObjectNode) -> type[StandIn]:
    """The base class of an object's stand-in, judged by the file, and by the real class if it is imported."""
    real = (stand_ins.imported_class(node.function) if type(node.function) is GlobalName else None) or object
    if node.items or issubclass(real, dict):
        return stand_ins.DictStandIn
    if node.members or issubclass(real, list):
        return stand_ins.ListStandIn
    is_bare = node.is_new and node.state is None and node.kwargs is None
    if is_bare and (len(node.args) > 1 or stand_ins.fields_of(node.function)):
        return TupleStandIn
    return ObjectStandIn


def read_pickle(source: BoundedReader) -> Any:
    """The next object of `source`. A pickle that holds only an unknown class, function or call is refused."""
    builder, graph = _ObjectBuilder(source.remaining), read_graph(source)
    value = builder.build(graph)
    is_call = isinstance(value, ObjectStandIn) and not graph.is_new and graph.state is None
    if is_call or (isinstance(value, type) and issubclass(value, StandIn)):
        raise pickle.UnpicklingError(f"it holds only {value._stands_for!s:.80}, and that could run code")
    return value
