"""A layer's state dict: collecting it, and loading one."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from paddle.base.parameter import EagerParamBase, forgo_initial_value
from paddle.base.scope import array_for, store, stored_array
from paddle.nn.layer.members import HookKey, HookRemoveHelper, Hooks
from paddle.nn.layer.tree import LayerTree
from paddlewheel.ir.graph import Array
from paddlewheel.ops.shape.views import detach
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor

if TYPE_CHECKING:
    from paddle.distributed.checkpoint.sharded_weight import ShardedStateDict

_MISSING = "is not found in the provided dict"


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


class LayerState(LayerTree):
    """The part of `Layer` that saves and restores its tensors."""

    def __init__(self) -> None:
        super().__init__()
        self._state_dict_hooks: Hooks = OrderedDict()

    def register_state_dict_hook(self, hook: Callable[[dict[str, Tensor]], Any]) -> HookRemoveHelper:
        """Have `hook` see each state dict; what it returns, unless None, replaces that of this layer.

        In the state dict of a layer above, only its changes in place count.
        """
        return HookRemoveHelper(self._state_dict_hooks, hook, HookKey())

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        use_hook: bool = True,
        keep_vars: bool = True,
        *,
        prefix: str = "",
    ) -> dict[str, Tensor]:
        """The parameters and persistable buffers by dotted path; detached, without `keep_vars`."""
        prefix += structured_name_prefix
        return self._collect(destination, include_sublayers, prefix, use_hook, keep_vars, all_buffers=False)

    def to_static_state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        use_hook: bool = True,
        keep_vars: bool = True,
    ) -> dict[str, Tensor]:
        """As `state_dict`, with the buffers that are not persistable too."""
        prefix = structured_name_prefix
        return self._collect(destination, include_sublayers, prefix, use_hook, keep_vars, all_buffers=True)

    def sharded_state_dict(self, structured_name_prefix: str = "") -> ShardedStateDict:
        """The state dict for a sharded checkpoint. A layer whose tensors are split overrides this."""
        from paddle.distributed.checkpoint.sharded_weight import build_sharded_state_dict

        state = build_sharded_state_dict(dict(self._own_tensors(False)), prefix=structured_name_prefix)
        for name, layer in self._sub_layers.items():
            if layer is not None:
                state.update(
                    layer.sharded_state_dict(structured_name_prefix=f"{structured_name_prefix}{name}.")
                )
        return state

    def full(
        self, aoa_config: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> Iterator[tuple[str, Tensor]]:
        """Yield each key of `sharded_state_dict` with a whole copy of its tensor. All ranks must iterate."""
        from paddle.distributed.checkpoint.gathering import full_param

        return full_param(self.sharded_state_dict(), aoa_config, **kwargs)

    def _own_tensors(self, all_buffers: bool) -> Iterator[tuple[str, Tensor]]:
        for name, tensor in (*self._parameters.items(), *self._buffers.items()):
            if tensor is not None and (all_buffers or name not in self._non_persistable_buffer_names_set):
                yield name, tensor

    def _collect(
        self, state: Any, recurse: bool, prefix: str, use_hook: bool, keep_vars: bool, all_buffers: bool
    ) -> dict[str, Tensor]:
        state = OrderedDict() if state is None else state
        for name, tensor in self._own_tensors(all_buffers):
            state[prefix + name] = tensor if keep_vars else detach(tensor)
        for name, layer in self._sub_layers.items() if recurse else ():
            if layer is not None:
                layer._collect(state, True, f"{prefix}{name}.", use_hook, keep_vars, all_buffers)
        for hook in list(self._state_dict_hooks.values()) if use_hook else ():
            replacement = hook(state)
            state = state if replacement is None else replacement
        return state

    def set_state_dict(
        self, state_dict: Mapping[str, Any], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Copy in the tensors or arrays of `state_dict`, and return the missing and the unexpected keys.

        Keys are dotted paths, or the tensors' names without `use_structured_name`. An entry that is missing
        or has another shape is skipped with a warning.
        """
        own = self._loadable(state_dict)
        if not use_structured_name:
            own = {tensor.name: tensor for tensor in own.values()}
        problems = _problems(own, state_dict)
        arrays = _arrays(own, state_dict)
        for key, problem in problems.items():
            warnings.warn(f"Skip loading for {key}: it {problem}", stacklevel=2)
        _store_all(own, arrays)
        return list(problems), [key for key in state_dict if key not in own or key in problems]

    set_dict = load_dict = set_state_dict

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> IncompatibleKeys:
        """As `set_state_dict`, but a wrong shape is an error, and with `strict` so is a key that differs.

        With `assign`, the layer takes the given tensors themselves, whatever their dtype.
        """
        if not assign and type(self).set_state_dict is not LayerState.set_state_dict:
            # A subclass's own loading may rename the entries, so only its result tells what is missing.
            keys = IncompatibleKeys(*self.set_state_dict(state_dict) or ((), ()))
            self._refuse(_differing(keys) if strict else {})
            return keys
        own = self._loadable(state_dict)
        keys = IncompatibleKeys(
            [k for k in own if k not in state_dict], [k for k in state_dict if k not in own]
        )
        misfits = {key: text for key, text in _problems(own, state_dict).items() if key in state_dict}
        self._refuse((_differing(keys) if strict else {}) | misfits)
        if assign:
            self._adopt(own, {key: state_dict[key] for key in own if _fits(own, state_dict, key)})
        else:
            _store_all(own, _arrays(own, state_dict))
        return keys

    def _refuse(self, problems: Mapping[str, str]) -> None:
        if problems:
            listing = "".join(f"\n\t{key} {problem}" for key, problem in problems.items())
            raise RuntimeError(f"Error(s) in loading state_dict for {type(self).__name__}:{listing}")

    def _loadable(self, state_dict: object) -> dict[str, Tensor]:
        if not isinstance(state_dict, Mapping):
            raise InvalidType(f"needs a dict, but got {type(state_dict).__name__}", "set_state_dict")
        own = self._collect(None, True, "", use_hook=False, keep_vars=True, all_buffers=False)
        if all(key in state_dict for key in own):
            return own
        former = dict(self._formerly_named(""))
        return former if all(key in state_dict for key in former) else own

    def _formerly_named(self, prefix: str) -> Iterator[tuple[str, Tensor]]:
        """The tensors under the keys that version 0.1.0 saved them by."""
        yield from ((prefix + name, tensor) for name, tensor in self._own_tensors(False))
        for name, layer in self._former_sublayers():
            if layer is not None:
                yield from layer._formerly_named(f"{prefix}{name}.")

    def _former_sublayers(self) -> Iterable[tuple[str, Any]]:
        return self._sub_layers.items()

    def _adopt(self, own: Mapping[str, Tensor], given: Mapping[str, Tensor]) -> None:
        if not all(isinstance(tensor, Tensor) for tensor in given.values()):
            raise InvalidType("with `assign`, every entry must be a Tensor", "load_state_dict")
        replacements = {id(own[key]): _as_replacement(own[key], tensor) for key, tensor in given.items()}
        for layer in self.sublayers(include_self=True):
            for table in (layer._parameters, layer._buffers):
                table.update({name: replacements.get(id(old), old) for name, old in table.items()})

    def get_extra_state(self) -> Any:
        """For subclasses that have state other than tensors to define."""
        raise RuntimeError(f"{type(self).__name__} defines no extra state")


def _fits(own: Mapping[str, Tensor], given: Mapping[str, Any], key: str) -> bool:
    return key in given and _shape_of(given[key]) == own[key].dims


def _problems(own: Mapping[str, Tensor], given: Mapping[str, Any]) -> dict[str, str]:
    """Why entries cannot be loaded. A wrong shape is no problem if the tensor has another key that fits."""
    served = {id(tensor) for key, tensor in own.items() if _fits(own, given, key)}
    problems = {}
    for key, tensor in own.items():
        if key not in given:
            problems[key] = _MISSING
        elif id(tensor) not in served:
            shape = list(_shape_of(given[key]))
            problems[key] = f"has shape {shape} in the provided dict, but must have {list(tensor.dims)}"
    return problems


def _differing(keys: IncompatibleKeys) -> dict[str, str]:
    return dict.fromkeys(keys.missing_keys, _MISSING) | dict.fromkeys(keys.unexpected_keys, "is unexpected")


def _arrays(own: Mapping[str, Tensor], given: Mapping[str, Any]) -> dict[str, Array]:
    """The entries that fit. All are read before any is stored, so a wrong dtype loads nothing."""
    return {key: _array_to_load(own[key], given[key]) for key in own if _fits(own, given, key)}


def _store_all(own: Mapping[str, Tensor], arrays: Mapping[str, Array]) -> None:
    for key, array in arrays.items():
        forgo_initial_value(own[key], array)
        store(own[key], array)


def _array_to_load(tensor: Tensor, value: Any) -> Array:
    """`value` as an array for `tensor`.

    A float buffer also takes integers, because version 0.1.0 saved those for a buffer that `Layer.to` makes a
    float.
    """
    if tensor.dtype.is_inexact and not isinstance(tensor, EagerParamBase):
        array = stored_array(value) if isinstance(value, Tensor) else np.asarray(value)
        if array.dtype.kind in "bi" or array.dtype == np.uint8:
            return array.astype(tensor.dtype.numpy)
    return array_for(tensor, value)


def _shape_of(value: Any) -> tuple[Any, ...]:
    return value.dims if isinstance(value, Tensor) else np.shape(value)


def _as_replacement(old: Tensor, new: Tensor) -> Tensor:
    """`new`, as a parameter with the name and settings of `old` if that is one."""
    if not isinstance(old, EagerParamBase):
        return new
    parameter = EagerParamBase(new)
    parameter._configure(old._settings() | {"name": old.name})
    return parameter
