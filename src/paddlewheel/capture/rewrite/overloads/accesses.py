"""Overloads for attributes, items and outer variables, which report each access to the journals."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from typing import Any

from paddlewheel.capture.state import access
from paddlewheel.capture.state.access import report_inplace
from paddlewheel.capture.state.journal import current, escape, read
from paddlewheel.capture.state.locations import ABSENT

_owner = object.__getattribute__


class _AccessProxy:
    """Stands for an object in one access, so that Python itself mangles names and builds slices."""

    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "owner", owner)

    def __getattribute__(self, name: str) -> Any:
        return access.get_attribute(_owner(self, "owner"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        access.set_attribute(_owner(self, "owner"), name, value)

    def __delattr__(self, name: str) -> None:
        access.set_attribute(_owner(self, "owner"), name, ABSENT)

    def __getitem__(self, key: Any) -> Any:
        return access.get_item(_owner(self, "owner"), key)

    def __setitem__(self, key: Any, value: Any) -> None:
        access.set_item(_owner(self, "owner"), key, value)

    def __delitem__(self, key: Any) -> None:
        access.set_item(_owner(self, "owner"), key, ABSENT)


class _InplaceProxy(_AccessProxy):
    """The proxy for the target of an operator such as `+=`, which may change the value itself."""

    def __getattribute__(self, name: str) -> Any:
        return report_inplace(escape(access.get_attribute(_owner(self, "owner"), name)))

    def __getitem__(self, key: Any) -> Any:
        return report_inplace(escape(access.get_item(_owner(self, "owner"), key)))


def proxy(owner: Any) -> Any:
    """What rewritten code looks into instead of `owner`, as in `proxy(a).b`."""
    return _AccessProxy(owner) if current.journals else owner


def inplace_proxy(owner: Any) -> Any:
    return _InplaceProxy(owner) if current.journals else owner


def load_outer(thunk: Callable[[], Any]) -> Any:
    """Read a global or a variable of an enclosing function, which `thunk` returns."""
    value = read(access.location_of(thunk)) if current.journals else ABSENT
    return thunk() if value is ABSENT else value


class OuterVariable:
    """A global or a variable of an enclosing function as a target: `OuterVariable(thunk).value = ...`."""

    def __init__(self, thunk: Callable[[], Any]) -> None:
        self._thunk, self._location = thunk, access.location_of(thunk)

    @property
    def value(self) -> Any:
        return report_inplace(escape(load_outer(self._thunk)))

    @value.setter
    def value(self, value: Any) -> None:
        access.report_store(self._location, value)
        self._location.set(value)

    @value.deleter
    def value(self) -> None:
        self._thunk()  # raises if it is unset
        self.value = ABSENT


def report_import(namespace: dict[str, Any], module: str, *names: str) -> None:
    """Report what `from module import names` has read."""
    source = sys.modules[importlib.util.resolve_name(module, namespace.get("__package__"))]
    for name in names if current.journals else ():
        escape(access.getattr_static(source, name))


def match_subject(subject: Any, *values: Any) -> Any:
    """Report all attributes of the subject of a `match` as read, since its patterns may read any.

    `values` are what the patterns name. They are passed only to be evaluated, which reports them.
    """
    if current.journals:
        access.read_deeply([subject], follows_paths=True)
    return subject
