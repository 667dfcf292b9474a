"""Preparing models and optimizers for level "O2", in which the parameters are float16 or bfloat16."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from paddle._arguments import DTypeLike, as_list
from paddle.amp.auto_cast import as_level, as_narrow_dtype
from paddle.base.variables import retype_variable
from paddle.nn import Layer, LayerNorm
from paddle.nn.layer.channel_norm import _InstanceNormBase
from paddle.nn.layer.conversion import retype
from paddle.nn.layer.norm import _RunningStatistics
from paddle.optimizer import Optimizer
from paddle.optimizer.wrapper import innermost
from paddlewheel.ir.dtypes import DType, Kind, as_dtype
from paddlewheel.ops.casting import as_type, cast
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.sparse import elements_of
from paddlewheel.tensor.tape import hook_leaf
from paddlewheel.tensor.tensor import Tensor, is_symbolic

__all__ = ["amp_decorate", "decorate"]

_NORM_LAYERS = (_RunningStatistics, _InstanceNormBase, LayerNorm)


def decorate(
    models: Any,
    optimizers: Any = None,
    level: str = "O1",
    dtype: DTypeLike = "float16",
    master_weight: bool | None = None,
    save_dtype: DTypeLike | None = None,
    master_grad: bool = False,
    excluded_layers: Layer | type[Layer] | Iterable[Layer | type[Layer]] | None = None,
) -> Any:
    """At level "O2", convert the models to `dtype` in place. Returns them, and the optimizers if given.

    Norm layers and `excluded_layers` stay float32. Unless `master_weight` is False, the optimizers update
    float32 copies. With `master_grad`, gradients add up in float32. State dicts come in `save_dtype`.
    """
    level, narrow = as_level(level, "decorate"), as_narrow_dtype(dtype, "decorate")
    roots, optimizer_list = (
        _as_checked_list(models, Layer, "models"),
        _as_checked_list([*map(innermost, as_list(optimizers))], Optimizer, "optimizers"),
    )
    excluded = _as_checked_list(excluded_layers, Layer | type, "excluded_layers")
    saved = None if save_dtype is None else as_dtype(save_dtype)
    if saved is not None and saved.kind is not Kind.FLOAT:
        raise InvalidArgument(f"`save_dtype` is {saved.label}, but must be a float type", "decorate")
    if level == "O2":
        for tensor in _cast_layers(roots, narrow, excluded):
            if master_grad and not is_symbolic(tensor):
                widen_gradients(tensor)
        for optimizer in optimizer_list:
            optimizer._multi_precision = master_weight is not False
            _add_master_weights(optimizer)
        if saved is not None:
            for root in roots:
                root.register_state_dict_hook(partial(_as_saved, saved))
    return models if optimizers is None else (models, optimizers)


amp_decorate = decorate


def _as_checked_list(given: Any, kind: Any, name: str) -> list[Any]:
    items = as_list(given)
    for item in items:
        if not isinstance(item, kind):
            raise InvalidType(f"`{name}` cannot have a {type(item).__name__}", "decorate")
    return items


def _cast_layers(roots: list[Layer], dtype: DType, excluded: list[Any]) -> list[Tensor]:
    """Cast the layers' float32 tensors to `dtype` in place, and return all those that then have it.

    A tensor that is shared with an excluded layer stays float32.
    """
    classes = (*_NORM_LAYERS, *(item for item in excluded if isinstance(item, type)))
    layers = [layer for root in roots for layer in root.sublayers(include_self=True)]
    kept = {
        inner
        for layer in layers
        if isinstance(layer, classes) or layer in excluded
        for inner in layer.sublayers(include_self=True)
    }
    kept.update(layer for layer in layers if not layer._cast_to_low_precision)
    wide = set(_tensors_of(kept))
    tensors = [x for x in _tensors_of(layers) if x not in wide and x.dtype in (DType.FLOAT32, dtype)]
    for tensor in tensors:
        if tensor.dtype is not dtype:
            (retype_variable if is_symbolic(tensor) else retype)(tensor, dtype)
    for layer in set(layers) - kept:
        layer._dtype = dtype.label
    return tensors


def _tensors_of(layers: Iterable[Layer]) -> Iterable[Tensor]:
    members = (x for layer in layers for x in (*layer.parameters(False), *layer.buffers(False)))
    return dict.fromkeys(map(elements_of, members))


def _add_master_weights(optimizer: Optimizer) -> None:
    """Move any state that an optimizer has already, from steps or from a load, onto new master weights."""
    for parameter in optimizer._stateful_parameters():
        if optimizer._multi_precision and parameter.dtype.is_narrow and parameter not in optimizer._masters:
            optimizer._move_state(parameter, parameter)


def widen_gradients(tensor: Tensor) -> None:
    """Hook `tensor` so that its gradients are cast to float32 before they are accumulated."""
    hook_leaf(tensor, partial(as_type, dtype=DType.FLOAT32))


def _as_saved(dtype: DType, state: dict[str, Tensor]) -> None:
    """The state dict hook that casts floats to `dtype`. Pickles of decorated layers refer to it by name."""
    for key, tensor in state.items():
        if tensor.dtype.kind is Kind.FLOAT and tensor.dtype is not dtype:
            with context.using(grad_enabled=False):
                state[key] = cast(tensor, dtype)
            state[key].name = tensor.name
