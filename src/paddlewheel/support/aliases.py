"""An import finder that serves modules and names under other paths than those where they are defined.

A table maps each such module path to a `SameModule`, a `VirtualModule` or `ExtraNames`. The last two take a
dict from a home module to the names that come from it, with spaces between them:

    "gradients"                  that name
    "Parameter=EagerParamBase"   `EagerParamBase` under the name `Parameter`
    "*"                          every name of the home that does not begin with an underscore

A home is imported when one of its names is first used. A module in the table is also an attribute of its
package, which must be real or have a row of its own.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class SameModule:
    """A second path to the module `home`, and to its submodules."""

    def __init__(self, home: str) -> None:
        self.home = home


class _Names:
    def __init__(self, homes: Mapping[str, str]) -> None:
        self.listed: dict[str, tuple[str, str]] = {}
        """For each name, its home and the name that it has there."""
        self.wildcard_homes: list[str] = []
        for home, names in homes.items():
            for entry in names.split():
                if entry == "*":
                    self.wildcard_homes.append(home)
                else:
                    name, _, original = entry.partition("=")
                    self.listed[name] = home, original or name


class VirtualModule(_Names):
    """A module that has no file. It is a package if the table has rows below it."""


class ExtraNames(_Names):
    """Names that a real module has besides its own, which win. `import *` leaves them out."""


Alias = SameModule | VirtualModule | ExtraNames


class AliasFinder:
    """The entry of `sys.meta_path` for one table."""

    def __init__(self, table: Mapping[str, Alias]) -> None:
        self._table = table
        self._same = {path: row.home for path, row in table.items() if isinstance(row, SameModule)}
        self._submodules: dict[str, list[str]] = {}
        """For each package, its submodules that exist only through the table."""
        for path, row in table.items():
            if not isinstance(row, ExtraNames):
                package, _, leaf = path.rpartition(".")
                self._submodules.setdefault(package, []).append(leaf)

    def install(self) -> None:
        """Serve the table from now on, also on the modules that are imported already."""
        sys.meta_path.insert(0, self)  # ahead of the finders of files, since it extends what they load
        for path in {*self._table, *self._submodules} & set(sys.modules):
            self.extend(sys.modules[path])

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        row = self._table.get(fullname)
        if isinstance(row, SameModule):
            return _spec(fullname, _SameModuleLoader(row.home))
        if isinstance(row, VirtualModule):
            return _spec(fullname, _VirtualLoader(self), is_package=fullname in self._submodules)
        if row is not None or fullname in self._submodules:
            spec = _first_spec(sys.meta_path[sys.meta_path.index(self) + 1 :], fullname, path)
            if spec is not None and spec.loader is not None:
                spec.loader = _ExtendingLoader(self, spec.loader)  # type: ignore[assignment]
            return spec
        # Left to Python, a submodule of a `SameModule` would run its file a second time.
        for alias, home in self._same.items():
            if fullname.startswith(f"{alias}."):
                real = home + fullname.removeprefix(alias)
                if _first_spec(sys.meta_path, real, path):
                    return _spec(fullname, _SameModuleLoader(real))
        return None

    def extend(self, module: ModuleType) -> None:
        """Give a module the `__getattr__` and `__dir__` (PEP 562) that serve its part of the table."""
        path, namespace = module.__name__, vars(module)
        row = self._table.get(path)
        names = row if isinstance(row, _Names) else _Names({})
        submodules = self._submodules.get(path, [])
        own_getattr, own_dir = namespace.get("__getattr__"), namespace.get("__dir__", namespace.keys)

        def served() -> list[str]:
            found = [*names.listed, *submodules]
            for home in names.wildcard_homes if isinstance(row, VirtualModule) else ():
                found += _public_names(importlib.import_module(home))
            return found

        def find(name: str) -> Any:
            if name in names.listed:
                home, original = names.listed[name]
                return namespace.setdefault(name, getattr(importlib.import_module(home), original))
            if name in submodules:
                return importlib.import_module(f"{path}.{name}")
            if name == "__all__" and isinstance(row, VirtualModule):
                return sorted({x for x in served() if not x.startswith("_")})
            if own_getattr is not None:
                with suppress(AttributeError):
                    return own_getattr(name)
            for home in () if name.startswith("_") else names.wildcard_homes:
                with suppress(AttributeError):
                    return getattr(importlib.import_module(home), name)
            raise AttributeError(f"module {path!r} has no attribute {name!r}")

        namespace.update(__getattr__=find, __dir__=lambda: sorted({*own_dir(), *served()}))


def _spec(fullname: str, loader: Any, is_package: bool = False) -> ModuleSpec:
    """The loaders here do not derive from `importlib.abc.Loader`, whose module is slow to import."""
    return ModuleSpec(fullname, loader, is_package=is_package)


def _first_spec(finders: Sequence[Any], fullname: str, path: Sequence[str] | None) -> ModuleSpec | None:
    specs = (finder.find_spec(fullname, path) for finder in finders if hasattr(finder, "find_spec"))
    return next(filter(None, specs), None)


def _public_names(module: ModuleType) -> Sequence[str]:
    return getattr(module, "__all__", None) or [name for name in dir(module) if not name.startswith("_")]


class _SameModuleLoader:
    def __init__(self, home: str) -> None:
        self._home = home

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes a placeholder. If it got the home itself, it would overwrite that one's `__spec__`."""
        importlib.import_module(self._home)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = sys.modules[self._home]  # an import gives what it then finds there


class _VirtualLoader:
    def __init__(self, finder: AliasFinder) -> None:
        self._finder = finder

    def create_module(self, spec: ModuleSpec) -> None:
        """An ordinary module will do."""

    def exec_module(self, module: ModuleType) -> None:
        self._finder.extend(module)


class _ExtendingLoader:
    """Wraps a real module's loader until the module runs, and then extends the module."""

    def __init__(self, finder: AliasFinder, loader: Any) -> None:
        self._finder, self._loader = finder, loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._finder.extend(module)
