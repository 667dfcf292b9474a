"""All that rewritten code calls. With plain values and no journal open, each does what its syntax would."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from typing import Any

from paddlewheel.capture.rewrite.conditions import bound, not_, truth
from paddlewheel.capture.rewrite.control import (
    among,
    and_,
    asserted,
    equal,
    for_,
    if_,
    not_among,
    or_,
    unequal,
    while_,
)
from paddlewheel.capture.rewrite.handlers import Catching, managed, pass_on_refusal
from paddlewheel.capture.rewrite.substitutes import callee
from paddlewheel.capture.state import access
from paddlewheel.capture.state.access import mutating
from paddlewheel.capture.state.journal import admit, current, read, used
from paddlewheel.capture.state.locations import ABSENT
from paddlewheel.capture.state.profiling import suspended
from paddlewheel.tensor.context import context

__all__ = [
    "Catching",
    "Outer",
    "admit",
    "among",
    "and_",
    "asserted",
    "bound",
    "callee",
    "equal",
    "for_",
    "if_",
    "imported",
    "load",
    "managed",
    "matched",
    "mutating",
    "not_",
    "not_among",
    "or_",
    "pass_on_refusal",
    "plain_callee",
    "suspended",
    "truth",
    "unequal",
    "updated",
    "used",
    "watched",
    "while_",
]

_owner = object.__getattribute__


class _Watched:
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


class _Updated(_Watched):
    """For the target of an operator such as `+=`, which may change the value itself."""

    def __getattribute__(self, name: str) -> Any:
        return mutating(used(access.get_attribute(_owner(self, "owner"), name)))

    def __getitem__(self, key: Any) -> Any:
        return mutating(used(access.get_item(_owner(self, "owner"), key)))


def watched(owner: Any) -> Any:
    return _Watched(owner) if current.journals else owner


def updated(owner: Any) -> Any:
    return _Updated(owner) if current.journals else owner


def load(probe: Callable[[], Any]) -> Any:
    """A global or a variable of an enclosing function, which `probe` returns."""
    value = read(access.variable(probe)) if current.journals else ABSENT
    return probe() if value is ABSENT else value


class Outer:
    """Such a variable as the target of an assignment."""

    def __init__(self, probe: Callable[[], Any]) -> None:
        self._probe, self._place = probe, access.variable(probe)

    @property
    def value(self) -> Any:
        return mutating(used(load(self._probe)))

    @value.setter
    def value(self, value: Any) -> None:
        access.assign(self._place, value)
        self._place.set(value)

    @value.deleter
    def value(self) -> None:
        self._probe()  # raises if it is unset
        self.value = ABSENT


def plain_callee(function: Any) -> Any:
    """For code whose control flow stays as written, and which must see recorded numbers as they are."""
    return context.callee(function)


def imported(namespace: dict[str, Any], module: str, *names: str) -> None:
    """Report what `from module import names` has read."""
    source = sys.modules[importlib.util.resolve_name(module, namespace.get("__package__"))]
    for name in names if current.journals else ():
        used(access.locate(source, name))


def matched(subject: Any, *values: Any) -> Any:
    """The patterns of a `match` may read any attribute. The `values` that they name are reported by now."""
    if current.journals:
        access.read_deeply([subject], follows_paths=True)
    return subject
