"""What keeps `import paddle` quick: above all, names that are imported when they are first used."""

from __future__ import annotations

import gc
import importlib
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from paddlewheel.support.forks import collector_paused


@contextmanager
def without_collections() -> Iterator[None]:
    """For imports, which make many objects and no garbage: the cycle collector need not look at them."""
    with collector_paused():
        yield
        if not gc.get_freeze_count():  # otherwise the program has frozen objects, which must stay so
            gc.freeze()
            gc.unfreeze()  # the two calls move all objects to the oldest generation


def lazy_attributes(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for `package` that finds its submodules, and each name in its home module."""

    def find(name: str) -> Any:
        if name in homes:
            found = getattr(importlib.import_module(homes[name]), name)
            setattr(sys.modules[package], name, found)
            return found
        try:
            return importlib.import_module(f"{package}.{name}")
        except ModuleNotFoundError as error:
            if error.name != f"{package}.{name}":
                raise
            raise AttributeError(f"module {package!r} has no attribute {name!r}") from None

    return find


def make_callable(module: str, function: Callable[..., Any]) -> None:
    """Let a module double as a function, as `paddle.device("cpu")` needs."""
    sys.modules[module].__class__ = type("module", (ModuleType,), {"__call__": staticmethod(function)})


class LazyMethod:
    """A class attribute that makes a method of the function `name` of the module `home`."""

    def __init__(self, home: str, name: str) -> None:
        self._home, self._name = home, name

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(importlib.import_module(self._home), self._name).__get__(instance, owner)
