"""The base class of all layers."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from paddle._arguments import DTypeLike, ShapeLike
from paddle.base.param_attr import ParamAttrLike
from paddle.device import PlaceLike, creating_at
from paddle.nn._parameters import parameter_of
from paddle.nn.initializer import Initializer
from paddle.nn.layer._settings import alias
from paddle.nn.layer.conversion import LayerConversion
from paddle.nn.layer.members import HookKey, HookRemoveHelper, Hooks, options_of
from paddle.nn.layer.state import LayerState
from paddle.utils import unique_name
from paddlewheel.ir.dtypes import as_dtype, default_float
from paddlewheel.support import probes
from paddlewheel.support.caching import cached_property
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.support.probes import Event
from paddlewheel.support.tracebacks import shorten_traceback
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tape import clear_gradient
from paddlewheel.tensor.tensor import Tensor, from_array

if TYPE_CHECKING:
    from paddle._compat.legacy_calls import LayerHelper

__all__ = ["Layer"]

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


def name_scope_of(kind: type) -> str:
    """How the automatic names of a kind of layer begin, such as "batch_norm2d"."""
    return _WORD_BOUNDARY.sub("_", kind.__name__).lower()


class Layer(LayerState, LayerConversion):
    """A function with parameters. Subclasses create them in `__init__`, and define `forward`."""

    _modules = alias("_sub_layers")
    _non_persistent_buffers_set = alias("_non_persistable_buffer_names_set")
    _is_unbuilt = False
    _cast_to_low_precision = True
    """Without this, `amp.decorate` leaves the layer's own tensors in float32."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._is_unbuilt = cls._build_once is not Layer._build_once

    def __init__(self, name_scope: str | None = None, dtype: DTypeLike = "float32") -> None:
        super().__init__()
        self.training = True
        self._dtype = dtype
        self._full_name = unique_name.generate(name_scope or name_scope_of(type(self)))
        self._forward_pre_hooks: Hooks = OrderedDict()
        self._forward_post_hooks: Hooks = OrderedDict()

    @cached_property
    def _helper(self) -> LayerHelper:
        from paddle._compat.legacy_calls import LayerHelper  # the op table is slow to load

        return LayerHelper(self._full_name, name=self._full_name)

    def __call__(self, /, *inputs: Any, **kwargs: Any) -> Any:
        if (probe := probes.active) and probe.wants(Event.FORWARD):
            return probe.observe(Event.FORWARD, type(self).__name__, Layer.__call__, self, *inputs, **kwargs)
        try:
            if self._forward_pre_hooks or self._forward_post_hooks or self._is_unbuilt:
                return self._call_with_hooks(inputs, kwargs)
            return context.callee(self.forward)(*inputs, **kwargs)
        except Exception as error:
            shorten_traceback(error)
            raise

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        """What the layer computes. Call the layer itself, so that its hooks run."""
        raise NotImplementedError(f"{type(self).__name__} must define `forward`")

    def backward(self, *inputs: Any) -> Any:
        """Gradients follow from `forward`; `paddle.autograd.PyLayer` is for writing them by hand."""
        raise ValueError("a Layer has no backward method; call `backward` on the loss")

    def _build_once(self, *inputs: Any, **kwargs: Any) -> None:
        """For subclasses to define: it runs before the first `forward`, with the same arguments."""

    def _call_with_hooks(self, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        pending, outputs = list(self._forward_post_hooks.items()), None

        def after(key: object, hook: Callable[..., Any]) -> Any:
            result = hook(self, inputs, *([kwargs] if options_of(key).with_kwargs else []), outputs)
            return outputs if result is None else result

        try:
            for key, hook in list(self._forward_pre_hooks.items()):
                inputs, kwargs = self._before(hook, options_of(key).with_kwargs, inputs, kwargs)
            if self._is_unbuilt:
                self._build_once(*inputs, **kwargs)
                self._is_unbuilt = False
            outputs = context.callee(self.forward)(*inputs, **kwargs)
            while pending:
                outputs = after(*pending.pop(0))
        finally:
            for key, hook in pending:  # any that are left were skipped by an exception
                if options_of(key).always_call:
                    after(key, hook)
        return outputs

    def _before(
        self, hook: Callable[..., Any], with_kwargs: bool, inputs: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Any, Any]:
        result = hook(self, inputs, *([kwargs] if with_kwargs else []))
        if result is None:
            return inputs, kwargs
        if not with_kwargs:
            return result if isinstance(result, tuple) else (result,), kwargs
        if not isinstance(result, tuple) or len(result) != 2:
            raise RuntimeError(
                f"a hook `with_kwargs` must return None or (args, kwargs), but gave {result!r}"
            )
        return result

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> HookRemoveHelper:
        """Call `hook(layer, inputs[, kwargs])` before `forward`. It may return other inputs."""
        return HookRemoveHelper(self._forward_pre_hooks, hook, HookKey(with_kwargs), prepend)

    def register_forward_post_hook(
        self,
        hook: Callable[..., Any],
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> HookRemoveHelper:
        """Call `hook(layer, inputs[, kwargs], outputs)` after `forward`. It may return other outputs.

        With `always_call` it runs after an exception too.
        """
        return HookRemoveHelper(self._forward_post_hooks, hook, HookKey(with_kwargs, always_call), prepend)

    register_forward_hook = register_forward_post_hook

    def full_name(self) -> str:
        """The unique name that this layer's parameters are named after, such as `linear_0`."""
        return self._full_name

    def create_parameter(
        self,
        shape: ShapeLike,
        attr: ParamAttrLike = None,
        dtype: DTypeLike | None = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
        device: PlaceLike = None,
    ) -> Any:
        """A new parameter named after this layer, or None if `attr` is False. Assign it to register it."""
        with creating_at(device):
            return parameter_of(
                self._full_name, shape, dtype or default_float(), attr, is_bias, default_initializer
            )

    def create_tensor(
        self, name: str | None = None, persistable: bool | None = None, dtype: DTypeLike | None = None
    ) -> Tensor:
        """An empty tensor named after this layer, to be filled by `paddle.assign`."""
        tensor = from_array(np.empty(0, as_dtype(dtype or default_float()).numpy))
        prefix = self._full_name
        tensor.name = f"{prefix}.{name}" if name else unique_name.generate(f"{prefix}._generated_var")
        tensor.persistable = bool(persistable)
        return tensor

    create_variable = create_tensor

    def train(self, mode: bool = True) -> Self:
        """Put this layer and all below it in training mode, or with False in evaluation mode."""
        if not isinstance(mode, bool):
            raise InvalidArgument(f"`mode` must be a bool, but got {mode!r}", "Layer.train")
        for layer in self.sublayers(include_self=True):
            layer.training = mode
        return self

    def eval(self) -> Self:
        """Put this layer and all below it in evaluation mode, which dropout and batch norms heed."""
        return Layer.train(self, False)  # subclasses define `train(self)`, without a mode

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Unfreeze all parameters, or with False freeze them."""
        for parameter in self.parameters():
            parameter.stop_gradient = not requires_grad
        return self

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        """Set the gradients of all parameters to zero, or to None."""
        for parameter in self.parameters():
            clear_gradient(parameter, set_to_zero)

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Set the gradients of all parameters to None, or to zero."""
        self.clear_gradients(not set_to_none)

    def _get_name(self) -> str:
        return type(self).__name__

    def extra_repr(self) -> str:
        """The settings that `repr` shows."""
        return ""

    def __repr__(self) -> str:
        lines = self.extra_repr().splitlines()
        if len(lines) <= 1 and not self._sub_layers:
            return f"{self._get_name()}({''.join(lines)})"
        lines += [f"({name}): {layer!r}" for name, layer in self._sub_layers.items()]
        body = "\n".join(lines).replace("\n", "\n  ")
        return f"{self._get_name()}(\n  {body}\n)"
