"""What an optimizer keeps for each parameter, and its form in a state dict."""

from __future__ import annotations

import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from paddle._arguments import DTypeLike
from paddle.base.mode import is_building_program
from paddle.base.scope import array_for, store, stored_array
from paddle.base.variables import create_variable
from paddle.nn.initializer import Constant
from paddle.optimizer.renumbering import renumbered
from paddle.utils import unique_name
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import cast
from paddlewheel.support.errors import InvalidArgument, NotFound, PreconditionNotMet
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, on_device_of

if TYPE_CHECKING:
    from paddle.distributed.checkpoint.sharded_weight import ShardedStateDict

_MASTERS, _MASTER = "master_weights", "_fp32_master"
_KEYED_BY_NAME = (
    "A state is keyed by parameter names, so build the same optimizer and the same model as when it was saved"
)


class Accumulator(NamedTuple):
    """The name, type and initial value of one state tensor, such as a moment."""

    name: str
    dims: Dims
    dtype: DType
    initial: float = 0.0


def per_element(parameter: Tensor, *names: str, initial: float = 0.0) -> list[Accumulator]:
    """Accumulators of the parameter's shape."""
    return [Accumulator(name, parameter.dims, parameter.dtype.wide, initial) for name in names]


class Accumulators:
    """The part of an optimizer that holds its tensors. Subclasses written for Paddle use these methods.

    A master weight is a float32 copy of a float16 or bfloat16 parameter, which keeps updates that are too
    small for the parameter. If there is one, the accumulators belong to it and not to the parameter.
    """

    _multi_precision = False
    _spans: Mapping[Tensor, tuple[Tensor, slice]] = {}
    """For each parameter that is a range of a flattened one, under sharding: that one, and the range."""

    def __init__(self, name: str | None) -> None:
        self._name = name
        # Tensors are found by identity, since two parameters may have one name.
        self._masters: dict[Tensor, Tensor] = {}
        self._mastered: dict[Tensor, Tensor] = {}
        self._owned: dict[Tensor, dict[str, Tensor]] = {}
        self._initial_values: dict[Tensor, float] = {}
        self._prepared: set[Tensor] = set()
        self._unsaved_masters: set[Tensor] = set()
        """Parameters whose master weight a loaded state lacked. It is copied from them at their next step."""
        self._step_operands: dict[Tensor, tuple[Any, ...]] = {}
        # The same tensors keyed by name, which is how subclasses written for Paddle look them up.
        self._master_weights: dict[str, Tensor] = {}
        self._accumulators: dict[str, dict[str, Tensor]] = defaultdict(dict)
        self._already_create_accumulator: set[str] = set()
        self._accumulators_holder: dict[str, Any] = {}
        """Loaded entries that no accumulator has asked for yet."""

    def _state_layout(self, parameter: Tensor) -> list[Accumulator]:
        """The state that a built-in optimizer's rule takes."""
        return []

    def _is_dtype_fp16_or_bf16(self, dtype: DTypeLike) -> bool:
        return as_dtype(dtype).is_narrow

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        """Give their state to those of `parameters` that have none yet."""
        for parameter in parameters:
            if parameter not in self._prepared:
                has_master = self._multi_precision and parameter.dtype.is_narrow
                self._add_moments_pows(self._create_master_weight(parameter) if has_master else parameter)
                self._prepared.add(parameter)
                self._already_create_accumulator.add(parameter.name)
            if parameter in self._unsaved_masters:  # the model may have been loaded after the optimizer
                self._unsaved_masters.remove(parameter)
                _copy(parameter, self._masters[parameter])

    def _add_moments_pows(self, p: Tensor) -> None:
        """Add the accumulators of one parameter or master weight."""
        for name, dims, dtype, initial in self._state_layout(self._mastered.get(p, p)):
            self._add_accumulator(name, p, dtype, initial, dims)

    def _create_master_weight(self, param: Tensor) -> Tensor:
        if param not in self._masters:
            type = TensorType(param.dims, DType.FLOAT32)
            master = self._create_variable(param, "fp32_master", type, partial(_copy, param))
            self._masters[param] = self._master_weights[param.name] = master
            self._mastered[master] = param
        return self._masters[param]

    def _add_accumulator(
        self,
        name: str,
        param: Tensor,
        dtype: DTypeLike | None = None,
        fill_value: float = 0.0,
        shape: Sequence[Any] | None = None,
        type: object = None,
        device: object = None,
    ) -> Tensor:
        """The accumulator `name` of `param`, made if need be. It is always dense, and on the same device."""
        if name not in self._owned.get(param, ()):
            full_name = f"{self._name}_{name}" if self._name else name
            dims = param.dims if shape is None else tuple(shape)
            kind = TensorType(dims, param.dtype if dtype is None else as_dtype(dtype))
            tensor = self._create_variable(param, full_name, kind, Constant(float(fill_value)))
            self._owned.setdefault(param, {})[name] = self._accumulators[full_name][param.name] = tensor
            self._initial_values[tensor] = float(fill_value)
        return self._owned[param][name]

    def _create_variable(
        self, owner: Tensor, suffix: str, type: TensorType, initialise: Callable[[Tensor], object]
    ) -> Tensor:
        # Names must differ between optimizers only in a static scope. In eager mode the name is fixed, so
        # that a saved state is more likely to match it.
        stem = f"{owner.name}_{suffix}"
        name = unique_name.generate(stem) if is_building_program() else f"{stem}_0"
        with on_device_of(owner):
            variable = create_variable(name, type, initialise)
        if (held := self._accumulators_holder) and (_stem(name) in held or not stem.endswith(_MASTER)):
            store(variable, _pop_entry(held, variable))
        return variable

    def _get_accumulator(self, name: str, param: Tensor) -> Tensor:
        if name not in self._owned.get(param, ()):
            raise NotFound(f"{param.name} has no accumulator {name!r}", type(self).__name__)
        return self._owned[param][name]

    def _get_accumulator_master(self, name: str, param: Tensor) -> Tensor:
        """The accumulator of the parameter's master weight if it has one, and else its own."""
        return self._get_accumulator(name, self._masters.get(param, param))

    def _state_operands(self, parameter: Tensor) -> tuple[Any, ...]:
        """The master weight or None, then the state that the rule takes."""
        if parameter not in self._step_operands:
            Accumulators._create_accumulators(self, None, [parameter])
            state = (self._get_accumulator_master(a.name, parameter) for a in self._state_layout(parameter))
            self._step_operands[parameter] = self._masters.get(parameter), *state
        return self._step_operands[parameter]

    def _tensors_of(self, parameter: Tensor) -> list[Tensor]:
        master = self._masters.get(parameter)
        if master is None:
            return list(self._owned.get(parameter, {}).values())
        return [*self._owned.get(parameter, {}).values(), *self._owned.get(master, {}).values(), master]

    def _elementwise_state(self, parameter: Tensor) -> list[Tensor]:
        """The state that has an element for each of the parameter's, and so is split like it."""
        whole = self._spans[parameter][0] if parameter in self._spans else parameter
        owned = self._owned.get(self._masters.get(parameter, parameter), {})
        counters = {owned.get(kind.name) for kind in self._state_layout(whole) if kind.dims != whole.dims}
        return [x for x in self._tensors_of(parameter) if x.dims == parameter.dims and x not in counters]

    def _stateful_parameters(self) -> list[Tensor]:
        return list(dict.fromkeys([*(self._mastered.get(x, x) for x in self._owned), *self._masters]))

    def _drop_state(self, parameter: Tensor) -> None:
        for owner in (parameter, self._masters.pop(parameter, parameter)):
            self._mastered.pop(owner, None)
            for tensor in self._owned.pop(owner, {}).values():
                del self._initial_values[tensor]
            for by_owner in self._accumulators.values():
                by_owner.pop(owner.name, None)
        self._master_weights.pop(parameter.name, None)
        self._step_operands.pop(parameter, None)
        self._prepared.discard(parameter)
        self._unsaved_masters.discard(parameter)
        self._already_create_accumulator.discard(parameter.name)

    def _sharded_tensors(self, model_sharded_state_dict: ShardedStateDict) -> ShardedStateDict:
        from paddle.distributed.checkpoint.sharded_weight import make_replicated_sharded_weight

        self._require_distinct_names()
        # By name, since a trainer may have wrapped the model's tensors. Of tied keys, the least wins.
        keys = {x.local_tensor.name: key for key, x in sorted(model_sharded_state_dict.items(), reverse=True)}
        state = {}
        for parameter in self._stateful_parameters():
            if parameter.name not in keys:
                raise NotFound(
                    f"the model's state lacks the parameter {parameter.name!r}", "sharded_state_dict"
                )
            weight, master = model_sharded_state_dict[keys[parameter.name]], self._masters.get(parameter)
            if parameter in self._spans:
                span = self._spans[parameter][1]
                weight = dataclasses.replace(weight, is_flattened=True, flattened_range=span)
            tensors = self._owned.get(parameter if master is None else master, {})
            elementwise = set(self._elementwise_state(parameter))
            for name, tensor in (tensors if master is None else tensors | {"w": master}).items():
                key = f"{keys[parameter.name]}.{name}_0"
                if tensor in elementwise:
                    state[key] = dataclasses.replace(weight, key=key, local_tensor=tensor)
                else:
                    state[key] = make_replicated_sharded_weight(key, tensor)
        return state

    def _saved_tensors(self) -> dict[str, Any]:
        self._require_distinct_names()
        saved: dict[str, Any] = {x.name: x for kind in self._accumulators.values() for x in kind.values()}
        saved = saved or dict(self._accumulators_holder)
        return saved | {_MASTERS: dict(self._master_weights)} if self._master_weights else saved

    def _restore_tensors(self, saved: Mapping[str, Any], create_all: Callable[[], None]) -> None:
        """Load `saved`, or raise and change nothing. A parameter that it does not mention starts afresh."""
        entries = {_stem(key): value for key, value in saved.items() if key != _MASTERS}
        entries |= {name + _MASTER: value for name, value in saved.get(_MASTERS, {}).items()}
        earlier, held = set(self._stateful_parameters()), self._accumulators_holder
        kept, self._accumulators_holder = earlier, {}
        try:
            create_all()
            self._require_distinct_names()
            arrays, mentioned, held = self._matched(entries, earlier)
            kept = earlier | mentioned
        finally:
            self._accumulators_holder = held
            for parameter in self._stateful_parameters():
                if parameter not in kept and not is_building_program():  # frozen ones need no memory
                    self._drop_state(parameter)
        for tensor, array in arrays:
            store(tensor, array)
        loaded = {tensor for tensor, _ in arrays}
        unsaved = {parameter for parameter, master in self._masters.items() if master not in loaded}
        for parameter in unsaved:
            store(self._masters[parameter], stored_array(parameter).astype(np.float32))
            self._step_operands.pop(parameter, None)
        self._unsaved_masters = set() if is_building_program() else unsaved

    def _matched(
        self, entries: dict[str, Any], earlier: set[Tensor]
    ) -> tuple[list[tuple[Tensor, Array]], set[Tensor], dict[str, Any]]:
        """Match saved entries to state tensors.

        Returns each tensor with its new value, the parameters that `entries` mention, and the unused entries.
        """
        states = {parameter: self._tensors_of(parameter) for parameter in self._stateful_parameters()}
        entries = _under_own_names(entries, states)
        for parameter, (whole, span) in self._spans.items():  # the state may be that of the whole model
            for name in (_stem(x.name) for x in self._elementwise_state(parameter)):
                if name in entries and tuple(np.shape(entries[name])) == whole.dims:
                    entries[name] = entries[name].reshape([-1])[span]
        mentioned = {key for key, state in states.items() if any(_stem(x.name) in entries for x in state)}
        arrays = [
            (x, _pop_entry(entries, x))
            for key in states
            if key in mentioned
            for x in states[key]
            if x not in self._mastered or _stem(x.name) in entries
        ]
        for parameter in mentioned:  # one that is float32 here has no use for a master weight
            entries.pop(parameter.name + _MASTER, None)
        if entries and states and (not mentioned or earlier - mentioned):
            raise InvalidArgument(
                f"the state has {next(iter(entries))!r} and {len(entries) - 1} more entries that this "
                f"optimizer has no use for, and lacks others. {_KEYED_BY_NAME}",
                "set_state_dict",
            )
        for parameter in earlier - mentioned:
            for x in states[parameter]:
                if x not in self._mastered:
                    arrays.append((x, np.full(x._data.shape, self._initial_values[x], x.dtype.numpy)))
        return arrays, mentioned, entries

    def _require_distinct_names(self) -> None:
        names = set()
        for parameter in self._stateful_parameters():
            if parameter.name in names:
                raise PreconditionNotMet(
                    f"two parameters are named {parameter.name!r}, so their entries would be confused",
                    "state_dict",
                )
            names.add(parameter.name)


def _copy(source: Tensor, target: Tensor) -> None:
    write(target, cast(source, target.dtype))


def _under_own_names(entries: dict[str, Any], states: Mapping[Tensor, Iterable[Tensor]]) -> dict[str, Any]:
    own = {_stem(x.name): x.dims for state in states.values() for x in state}
    trained = {_stem(x.name) for owner, state in states.items() if not owner.stop_gradient for x in state}
    names = renumbered({name: tuple(np.shape(value)) for name, value in entries.items()}, own, trained)
    return {names[name]: value for name, value in entries.items()}


def _stem(name: str) -> str:
    """`name` as it would be for any optimizer of its parameter, with master weights or without."""
    return re.sub(rf"{_MASTER}_\d+(?=_)|_\d+$", "", name)


def _pop_entry(entries: dict[str, Any], tensor: Tensor) -> Array:
    if _stem(tensor.name) not in entries:
        raise InvalidArgument(f"the state has no entry {tensor.name!r}. {_KEYED_BY_NAME}", "set_state_dict")
    array = array_for(tensor, entries.pop(_stem(tensor.name)))
    if array.shape != tensor.dims:
        raise InvalidArgument(
            f"{tensor.name!r} has shape {list(array.shape)} in the state, but must have {list(tensor.dims)}",
            "set_state_dict",
        )
    return array
