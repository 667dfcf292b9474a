"""Parameters: the variables that optimizers train."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np

from paddle.base.mode import default_main_program, in_dynamic_mode, is_building_program
from paddle.base.program import Block, ParameterBase
from paddle.base.variables import create_variable
from paddle.device import Place, as_place
from paddle.regularizer import WeightDecayRegularizer
from paddle.tensor.inplace import rebind
from paddle.tensor.size import Size
from paddle.utils import unique_name
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType, default_float
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import assign
from paddlewheel.support.caching import cached_property
from paddlewheel.support.errors import InvalidType
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tape import gradient_of
from paddlewheel.tensor.tensor import (
    SymbolicTensor,
    Tensor,
    is_symbolic,
    on_device_of,
    require_data,
    share,
    storage_of,
    wrap,
)

__all__ = ["EagerParamBase", "LazyGuard"]

_filling = ForkSafeLock(delays_forks=True)
_is_lazy = ContextVar("is_lazy", default=False)


class EagerParamBase(ParameterBase):
    """A tensor that a Layer registers when it is assigned to an attribute. It shares the memory of `data`."""

    persistable = True
    optimize_attr: dict[str, float]
    regularizer: WeightDecayRegularizer | None = None
    do_model_average = True
    need_clip = True
    is_distributed = False
    _has_main_grad = False
    """The gradient goes by the name `main_grad`, as `MixPrecisionLayer` arranges."""
    _init_func: Callable[[Tensor], object] | None = None
    """What is still to fill a parameter that was created under `LazyGuard`."""

    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        if data is None:
            data = wrap(np.empty(0, default_float().numpy))
        if not isinstance(data, Tensor):
            raise InvalidType(f"`data` must be a Tensor, but got {type(data).__name__}", "Parameter")
        require_data(data)
        self._data, self._storage = share(data), storage_of(data)
        self.name = unique_name.generate("_eager_param_base")
        self.trainable, self.optimize_attr = requires_grad, {"learning_rate": 1.0}

    @classmethod
    def from_tensor(cls, tensor: Tensor, **kwargs: Any) -> EagerParamBase:
        """A parameter with a copy of the elements. Keywords such as `name` and `trainable` set attributes."""
        with context.using(grad_enabled=False):
            parameter = cls(assign(tensor))
        parameter._configure(kwargs)
        return parameter

    @property
    def trainable(self) -> bool:
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self.stop_gradient = not trainable

    @property
    def grad(self) -> Tensor | None:
        """What backward passes have added up, unless that is `main_grad`."""
        return None if self._has_main_grad else super().grad

    @grad.setter
    def grad(self, gradient: Tensor | None) -> None:
        vars(Tensor)["grad"].__set__(self, gradient)

    @property
    def main_grad(self) -> Tensor | None:
        """The float32 gradient under `MixPrecisionLayer`. Otherwise, it is an attribute like any other."""
        if self._has_main_grad:
            return gradient_of(self)
        if "main_grad" not in vars(self):
            raise AttributeError("only a parameter of a MixPrecisionLayer has a `main_grad`")
        return vars(self)["main_grad"]

    @main_grad.setter
    def main_grad(self, gradient: Tensor | None) -> None:
        if self._has_main_grad:
            self._grad, self._grad_is_zero = gradient, False
        else:
            vars(self)["main_grad"] = gradient

    @property
    def block(self) -> Block:
        """What older code passes to an initializer along with the parameter."""
        return default_main_program().global_block()

    def initialize(self) -> None:
        """Fill a parameter that was created under `LazyGuard`, unless that has happened already."""
        require_data(self)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"

    __str__ = __repr__

    def __deepcopy__(self, memo: dict[int, Any]) -> EagerParamBase:
        name = self.name + unique_name.generate("_deepcopy")
        with on_device_of(self):
            other = _as_parameter(create_variable(name, self.tensor_type, lambda new: write(new, self)))
        memo[id(self)] = other
        other._configure(copy.deepcopy(self._settings(), memo))
        return other

    def _settings(self) -> dict[str, Any]:
        public = {
            key: value for key, value in vars(self).items() if not key.startswith("_") and key != "name"
        }
        return public | {"trainable": self.trainable}

    def _configure(self, settings: dict[str, Any]) -> None:
        for key, value in settings.items():
            setattr(self, key, value)


class StaticParameter(EagerParamBase, SymbolicTensor):
    """A parameter of a static program, whose data is in a scope."""


class AbsentParameter(EagerParamBase):
    """A parameter that has a type, but no elements for now. A subclass says where `_data` comes from."""

    _type: TensorType

    @property
    def tensor_type(self) -> TensorType:
        return self._type

    @property
    def dims(self) -> Dims:
        return self._type.dims

    @property
    def shape(self) -> Size:
        return Size(self.dims)

    @property
    def dtype(self) -> DType:
        return self._type.dtype

    @property
    def ndim(self) -> int:
        return len(self.dims)

    @property
    def place(self) -> Place:
        return as_place(None)

    def _is_initialized(self) -> bool:
        return False


class _PendingParameter(AbsentParameter):
    """A parameter that was never filled. The first look at its data fills it, and changes its class."""

    _init_func: Callable[[Tensor], object]

    def __init__(self, name: str, type: TensorType, initialise: Callable[[Tensor], object]) -> None:
        self.name, self._type, self._init_func = name, type, initialise

    @cached_property
    def _data(self) -> Array:
        with _filling, context.using(recorder=None):
            if "_data" not in vars(self):  # another thread may have come first
                vars(self)["_data"] = create_variable(self.name, self._type, self._init_func)._data
                del self._type, self._init_func
                self.__class__ = EagerParamBase  # type: ignore[assignment]
            return vars(self)["_data"]

    def set_value(self, value: Any) -> None:
        if isinstance(value, Tensor | np.ndarray):
            forgo_initial_value(self, value)
        Tensor.set_value(self, value)

    def copy_(self, src: Tensor, blocking: bool = True, *, non_blocking: bool = False) -> Tensor:
        if isinstance(src, Tensor):
            forgo_initial_value(self, src)
        return Tensor.copy_(self, src)

    @property
    def data(self) -> Tensor:
        return self.detach()

    @data.setter
    def data(self, value: Tensor) -> None:
        if isinstance(value, Tensor) and value is not self and in_dynamic_mode():
            self._type, self._init_func = TensorType((0,), self.dtype), _leave_zeros
        rebind(self, value)

    def __reduce_ex__(self, protocol: Any) -> Any:
        self.initialize()
        return self.__reduce_ex__(protocol)


def _leave_zeros(variable: Tensor) -> None:
    """The initializer of a parameter whose elements are about to be replaced."""


def forgo_initial_value(tensor: Tensor, replacement: Tensor | Array) -> None:
    """Spare a lazy parameter its initializer, if `replacement` fits and is about to be written over it."""
    if type(tensor) is _PendingParameter and replacement is not tensor and in_dynamic_mode():
        array = require_data(replacement) if isinstance(replacement, Tensor) else replacement
        if array.shape == tensor.dims and array.dtype == tensor.dtype.numpy:
            tensor._init_func = _leave_zeros


class LazyGuard:
    """Parameters that are created in this `with` block take no memory and draw no random numbers yet.

    Each is filled by its `initialize()`, or when its elements are first used. One that is given other
    elements before that, as by `set_state_dict`, never runs its initializer.
    """

    def __enter__(self) -> None:
        self._token = _is_lazy.set(True)

    def __exit__(self, *error: Any) -> None:
        _is_lazy.reset(self._token)


def _as_parameter(tensor: Tensor) -> Any:
    tensor.__class__ = StaticParameter if is_symbolic(tensor) else EagerParamBase
    return tensor


def new_parameter(name: str, type: TensorType, initialise: Callable[[Tensor], object]) -> EagerParamBase:
    """A parameter that `initialise` fills: now, in the startup program, or under `LazyGuard` on first use."""
    if _is_lazy.get() and not is_building_program():
        return _PendingParameter(name, type, initialise)
    return _as_parameter(create_variable(name, type, initialise))
