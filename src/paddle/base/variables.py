"""Tensors that outlive a run: parameters, running statistics and optimizer state."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from paddle.base.program import default_main_program, default_startup_program, is_building_program
from paddle.base.scope import global_scope
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType, Value
from paddlewheel.ops.casting import cast
from paddlewheel.ops.creation.constants import full
from paddlewheel.support.errors import InvalidType, PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, is_symbolic, read, wrap, wrap_value
from paddlewheel.tensor.views import write


def create_variable(name: str, type: TensorType, initialise: Callable[[Tensor], object]) -> Tensor:
    """A persistent tensor, which `initialise` fills in place.

    In static mode it has no data of its own: the startup program fills a scope's entry of that name,
    and every program that uses the tensor reads that entry.
    """
    static = is_building_program()
    recorder = default_startup_program().recorder if static else None
    with context.using(recorder=recorder, grad_enabled=False, autocast=None):
        variable = wrap_value(Value(type)) if static else full(type.dims, 0, type.dtype)
        variable.name, variable.persistable = name, True
        initialise(variable)
    if static:
        default_main_program().variables[name] = default_startup_program().variables[name] = variable
    return variable


def initialising(tensor: Tensor) -> AbstractContextManager[None]:
    """The modes in which `tensor` gets its first value, so that a main program does not repeat that."""
    if not is_building_program() or (is_symbolic(tensor) and not tensor.persistable):
        return context.using(grad_enabled=False, autocast=None)
    recorder = default_startup_program().recorder if is_symbolic(tensor) else None
    return context.using(recorder=recorder, grad_enabled=False, autocast=None)


def retype_variable(variable: Tensor, dtype: DType) -> None:
    """Give another dtype to a static variable that no op uses yet. The startup program casts its value."""
    startup = default_startup_program().recorder
    if id(variable) in default_main_program().recorder.captures or id(variable) not in startup.captures:
        raise PreconditionNotMet(
            f"{variable.name} can change its dtype only in the programs that it was created in, "
            "and before any op uses it"
        )
    with initialising(variable):
        value = cast(variable, dtype)
        former = startup.captures.pop(id(variable)).initial._data
        startup.writes = [earlier for earlier in startup.writes if earlier.target is not former]
        variable._data = Value(value.tensor_type)
        write(variable, value)


def stored_array(tensor: Tensor) -> Array:
    """The elements of `tensor`; those of a static variable are in the global scope."""
    if is_symbolic(tensor) and tensor.persistable:
        return np.asarray(_scope_entry(tensor))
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
        _scope_entry(variable).set(array)
    else:
        with context.using(recorder=None, grad_enabled=False):
            write(variable, wrap(array))


def _scope_entry(variable: Tensor) -> Any:
    return global_scope().entry(variable.name)
