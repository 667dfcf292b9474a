"""The tables in which a layer keeps its parameters, buffers, sublayers and hooks."""

from __future__ import annotations

import weakref
from collections import OrderedDict, UserDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

Member = TypeVar("Member")


class Members(UserDict[str, Member]):
    """One kind of member, by name.

    Each entry is also put in its layer's `__dict__`, so that reading it costs what any attribute does, even
    where a library edits `layer._parameters` directly. An entry never hides a method or another attribute.
    """

    def __init__(self, owner: object, entries: Mapping[str, Member]) -> None:
        self._owner = weakref.ref(owner)  # without a cycle, weights are freed as soon as their layer is
        super().__init__(entries)

    def __setitem__(self, name: str, member: Member) -> None:
        self._withdraw(name)
        self.data[name] = member
        owner = self._owner()
        if owner is not None and not hasattr(getattr(type(owner), name, None), "__get__"):
            vars(owner).setdefault(name, member)

    def __delitem__(self, name: str) -> None:
        self._withdraw(name)
        del self.data[name]

    def copy(self) -> Any:
        return dict(self.data)

    __copy__ = copy

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.data,)

    def _withdraw(self, name: str) -> None:
        attributes = getattr(self._owner(), "__dict__", {})
        if name in self.data and name in attributes and attributes[name] is self.data[name]:
            del attributes[name]


@dataclass(frozen=True, eq=False)
class HookKey:
    """The key of a hook in its table. It carries the options, since libraries expect bare functions there."""

    with_kwargs: bool = False
    always_call: bool = False


def options_of(key: object) -> HookKey:
    """The options for a hook's key. A library may add hooks under any key; those get the defaults."""
    return key if isinstance(key, HookKey) else HookKey()


class HookRemoveHelper:
    """Registers a hook, and can take it back."""

    def __init__(self, hooks: Hooks, hook: Hook, key: object, prepend: bool = False) -> None:
        self._hooks, self._key = weakref.ref(hooks), key
        hooks[key] = hook
        hooks.move_to_end(key, last=not prepend)

    def remove(self) -> None:
        """Unregister the hook, if it still is registered."""
        if hooks := self._hooks():
            hooks.pop(self._key, None)

    def __getstate__(self) -> tuple[Hooks, object]:
        return self._hooks() or OrderedDict(), self._key

    def __setstate__(self, state: tuple[Hooks, object]) -> None:
        self._hooks, self._key = weakref.ref(state[0]), state[1]


Hook = Callable[..., Any]
Hooks = OrderedDict[object, Hook]
