"""Tensors that outlive a run: parameters, running statistics and optimizer state."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager

from paddle.base.mode import default_main_program, default_startup_program, is_building_program
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import TensorType, Value
from paddlewheel.ops.casting import cast
from paddlewheel.ops.creation.constants import full
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, is_symbolic, wrap_value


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
    """A `with` block for giving `tensor` its first value: without gradients, and not in the main program."""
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
