"""Where the variables of static programs keep their data between runs, and access to that data."""

from __future__ import annotations

import threading
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidType, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import on_device
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, is_symbolic, read, storage_of, wrap

second_names: dict[str, str] = {}
"""For a name that Paddle gives a variable and toolkits look it up by, the name that it is saved under."""


def _fill(tensor: Tensor, array: Any) -> None:
    """Give `tensor` a copy of `array`: in place if the type is the same, so that state dicts see it too."""
    array = np.asarray(array)
    copy = wrap(np.array(array, from_numpy(array.dtype).numpy))
    if tensor.tensor_type == copy.tensor_type:
        np.copyto(tensor._data, on_device(copy._data, tensor._data.device))
        storage_of(tensor).mark_written()
    else:
        tensor._data, tensor._storage = copy._data, None


class _CallableShape(list[int]):
    def __call__(self) -> list[int]:
        return list(self)


class DenseTensor(Tensor):
    """A Tensor that also has the methods of what Paddle's Executor and `Program.state_dict` give."""

    def __init__(self) -> None:
        self._data = np.zeros(0, np.float32)

    def set(self, array: Any, place: object = None) -> None:
        """Hold a copy of `array`."""
        _fill(self, array)

    @classmethod
    def over(cls, array: Array) -> Tensor:
        """A tensor that shares the memory of `array`."""
        return cls.made_from(wrap(array))

    @classmethod
    def made_from(cls, tensor: Tensor) -> Tensor:
        """`tensor` itself, with its class changed to this one."""
        tensor.__class__ = cls
        return tensor

    @property
    def shape(self) -> Any:
        """A list, which may also be called."""
        return _CallableShape(self._data.shape)

    def lod(self) -> list[list[int]]:
        """Empty: tensors have no levels of sequence offsets."""
        return []


class ScopeVariable:
    """One named entry. It also serves as the dense tensor that `get_tensor` gives in Paddle."""

    def __init__(self) -> None:
        self.tensor: Tensor | None = None

    def get_tensor(self) -> ScopeVariable:
        return self

    def set(self, array: Any, place: object = None) -> None:
        """Replace the data with a copy of `array`."""
        if self.tensor is None:
            self.hold(np.zeros(0))
        _fill(cast(Tensor, self.tensor), array)

    def hold(self, array: Array) -> None:
        """Take `array` itself as the data, without a copy."""
        self.tensor = wrap(array)
        self.tensor.persistable = True

    def shape(self) -> list[int]:
        return [] if self.tensor is None else list(self.tensor._data.shape)

    _get_dims = shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self.tensor is None:
            raise PreconditionNotMet("the variable holds no data; run the startup program first")
        return np.array(self.tensor._data, dtype, order="C")


class Scope:
    """Variables by name. One from `new_scope` also sees those of its parent."""

    def __init__(self) -> None:
        self._variables: ChainMap[str, ScopeVariable] = ChainMap()

    def new_scope(self) -> Scope:
        """A scope inside this one."""
        child = Scope()
        child._variables = self._variables.new_child()
        return child

    def var(self, name: str) -> ScopeVariable:
        """This scope's own variable of that name, created if there is none."""
        return self._variables.maps[0].setdefault(name, ScopeVariable())

    def find_var(self, name: str) -> ScopeVariable | None:
        """The variable of that name, here or in a scope around this one, or None."""
        return self._variables.get(name) or self._variables.get(second_names.get(name, name))

    def local_var_names(self) -> list[str]:
        """The names of this scope's own variables."""
        return list(self._variables.maps[0])

    def size(self) -> int:
        """How many variables of its own it has."""
        return len(self._variables.maps[0])

    def erase(self, names: Iterable[str]) -> None:
        """Drop those of its own variables that have these names."""
        for name in names:
            self._variables.pop(name, None)

    def entry(self, name: str) -> ScopeVariable:
        """The variable that a program uses under that name."""
        return self._variables.get(name) or self.var(name)

    def data_of(self, variable: Tensor, is_read: bool = True, device: str | None = None) -> Tensor:
        """The data of a tensor that a program uses: its own, or what is kept here under its name.

        What is kept here moves to `device` for good.
        """
        if not is_symbolic(variable):
            return variable
        entry = self.entry(variable.name)
        held = entry.tensor
        if held is not None and held.tensor_type == variable.tensor_type:
            if device is not None and held._data.device != device:
                entry.hold(on_device(held._data, device))
            return cast(Tensor, entry.tensor)
        if is_read:
            found = "no data" if held is None else f"{held.dtype.label}{list(held.dims)}"
            raise PreconditionNotMet(
                f"variable {variable.name!r} is {variable.dtype.label}{list(variable.dims)}, "
                f"but the scope holds {found} for it; run the startup program first"
            )
        entry.set(np.zeros(variable._data.shape, variable._data.dtype))
        return self.data_of(variable, device=device)


class _Guards(threading.local):
    innermost: Scope | None = None


_guards = _Guards()
_scopes = {object(): Scope()}
"""The first scope, then those of all threads' open guards. A thread outside any guard uses the last."""


def global_scope() -> Scope:
    """The scope that an Executor uses unless it is given another."""
    return _guards.innermost or [*_scopes.values()][-1]


@contextmanager
def scope_guard(scope: Scope) -> Iterator[None]:
    """Make `scope` the global one for the length of a `with` block."""
    if not isinstance(scope, Scope):
        raise InvalidType(f"needs a Scope, but got {type(scope).__name__}", "scope_guard")
    key, before = object(), _guards.innermost
    _scopes[key] = _guards.innermost = scope
    try:
        yield
    finally:
        _guards.innermost = before
        del _scopes[key]


def stored_array(tensor: Tensor) -> Array:
    """The elements of `tensor`; those of a static variable are in the global scope."""
    if is_symbolic(tensor) and tensor.persistable:
        return np.asarray(global_scope().entry(tensor.name))
    return read(tensor)


def array_for(variable: Tensor, value: Any) -> Array:
    """An entry of a state dict as an array, which must have the dtype of `variable`."""
    array = stored_array(value) if isinstance(value, Tensor) else np.asarray(value)
    if array.dtype == np.uint16 and variable.dtype is DType.BFLOAT16:
        array = array.view(variable.dtype.numpy)
    if array.dtype.name != variable.dtype.label:
        raise InvalidType(
            f"{variable.name} is {variable.dtype.label}, but the state holds {array.dtype.name} for it",
            "set_state_dict",
        )
    return array.astype(variable.dtype.numpy, copy=False)


def store(variable: Tensor, array: Array) -> None:
    """Copy `array` into `variable` now, whatever is being recorded."""
    if is_symbolic(variable):
        global_scope().entry(variable.name).set(array)
    else:
        with context.using(recorder=None, grad_enabled=False):
            write(variable, wrap(array))
