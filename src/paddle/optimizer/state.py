"""What an optimizer keeps for each parameter, and its form in a state dict."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from paddle.base.program import is_building_program
from paddle.base.variables import array_for, create_variable, store, stored_array
from paddle.nn.initializer import Constant
from paddle.optimizer.renumbering import renumbered
from paddle.utils import unique_name
from paddlewheel.core.dims import Dims
from paddlewheel.core.dtypes import DType
from paddlewheel.core.errors import InvalidArgument, PreconditionNotMet
from paddlewheel.core.ir import Array, TensorType
from paddlewheel.core.tensor import Tensor, beside
from paddlewheel.core.views import write
from paddlewheel.ops.elementwise import cast

_MASTERS = "master_weights"


class Accumulator(NamedTuple):
    """Describes a tensor of the state."""

    name: str
    dims: Dims
    dtype: DType
    initial: float = 0.0


def wide_dtype(parameter: Tensor) -> DType:
    """The dtype in which its updates are computed."""
    return DType.FLOAT32 if parameter.dtype.is_narrow else parameter.dtype


def per_element(parameter: Tensor, *names: str, initial: float = 0.0) -> list[Accumulator]:
    """Accumulators of the parameter's shape."""
    return [Accumulator(name, parameter.dims, wide_dtype(parameter), initial) for name in names]


class ParameterState(NamedTuple):
    master: Tensor | None
    """A float32 copy of a float16 or bfloat16 parameter, which keeps updates that the latter would lose."""
    accumulators: tuple[Tensor, ...]

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return self.accumulators if self.master is None else (*self.accumulators, self.master)


def create_state(parameter: Tensor, accumulators: Iterable[Accumulator], has_master: bool) -> ParameterState:
    def variable(stem: str, dims: Dims, dtype: DType, initialise: Callable[[Tensor], object]) -> Tensor:
        # Only in a scope must names differ between optimizers. Elsewhere, constant ones resume more often.
        name = unique_name.generate(stem) if is_building_program() else f"{stem}_0"
        with beside(parameter):
            return create_variable(name, TensorType(dims, dtype), initialise)

    master, owner = None, parameter.name
    if has_master:
        master = variable(f"{owner}_fp32_master", parameter.dims, DType.FLOAT32, partial(_copy, parameter))
        owner = master.name
    tensors = (variable(f"{owner}_{a.name}", a.dims, a.dtype, Constant(a.initial)) for a in accumulators)
    return ParameterState(master, tuple(tensors))


def _copy(source: Tensor, target: Tensor) -> None:
    write(target, cast(source, target.dtype))


def as_state_dict(states: Mapping[Tensor, ParameterState]) -> dict[str, Any]:
    _require_distinct_names(states)
    saved: dict[str, Any] = {x.name: x for state in states.values() for x in state.accumulators}
    masters = {
        parameter.name: state.master for parameter, state in states.items() if state.master is not None
    }
    return saved | {_MASTERS: masters} if masters else saved


def restore(
    saved: Mapping[str, Any],
    parameters: Iterable[Tensor],
    state_of: Callable[[Tensor], ParameterState],
    accumulators_of: Callable[[Tensor], Iterable[Accumulator]],
) -> None:
    """Load all of `saved` or nothing. A parameter that it does not mention has not been updated yet."""
    entries = {_stem(key): value for key, value in saved.items() if key != _MASTERS}
    entries |= {f"{name}_fp32_master": value for name, value in saved.get(_MASTERS, {}).items()}
    states = {parameter: state_of(parameter) for parameter in parameters}
    _require_distinct_names(states)
    entries = _under_own_names(entries, states)
    arrays: list[tuple[Tensor, Array]] = []
    for parameter, (master, accumulators) in states.items():
        tensors = states[parameter].tensors
        if any(_stem(tensor.name) in entries for tensor in tensors):
            arrays += [(tensor, _take(entries, tensor)) for tensor in tensors]
            continue
        for tensor, accumulator in zip(accumulators, accumulators_of(parameter)):
            arrays.append((tensor, np.full(tensor._data.shape, accumulator.initial, tensor.dtype.numpy)))
        if master is not None:
            arrays.append((master, stored_array(parameter).astype(np.float32)))
    if entries:
        raise InvalidArgument(
            f"the state has {next(iter(entries))!r} and {len(entries) - 1} more entries that this optimizer "
            "has no use for. They are keyed by parameter names, so build the same optimizer and the same "
            "model as when it was saved",
            "set_state_dict",
        )
    for tensor, array in arrays:
        store(tensor, array)


def _under_own_names(entries: dict[str, Any], states: Mapping[Tensor, ParameterState]) -> dict[str, Any]:
    own = {_stem(x.name): x.dims for state in states.values() for x in state.tensors}
    trained = {
        _stem(x.name) for owner, state in states.items() if not owner.stop_gradient for x in state.tensors
    }
    names = renumbered({name: tuple(np.shape(value)) for name, value in entries.items()}, own, trained)
    return {names[name]: value for name, value in entries.items()}


def _stem(name: str) -> str:
    """`name` without the numbers that tell apart the optimizers of one parameter."""
    return re.sub(r"(?<=_fp32_master)_\d+|_\d+$", "", name)


def _take(entries: dict[str, Any], tensor: Tensor) -> Array:
    if _stem(tensor.name) not in entries:
        raise InvalidArgument(f"the state has no entry {tensor.name!r}", "set_state_dict")
    array = array_for(tensor, entries.pop(_stem(tensor.name)))
    if array.shape != tensor.dims:
        raise InvalidArgument(
            f"{tensor.name!r} has shape {list(array.shape)} in the state, but must have {list(tensor.dims)}",
            "set_state_dict",
        )
    return array


def _require_distinct_names(states: Mapping[Tensor, ParameterState]) -> None:
    names = set()
    for parameter, state in states.items():
        if parameter.name in names and (state.accumulators or state.master is not None):
            raise PreconditionNotMet(
                f"two parameters are named {parameter.name!r}, so their entries would be confused",
                "state_dict",
            )
        names.add(parameter.name)
