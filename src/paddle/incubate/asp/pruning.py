"""Which parameters are pruned, and pruning them."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from paddle._arguments import as_list
from paddle.base.mode import default_main_program
from paddle.base.program import Program
from paddle.base.scope import store, stored_array
from paddle.incubate.asp.utils import MaskAlgo, create_mask
from paddle.nn import Layer
from paddle.nn.layer.layers import name_scope_of
from paddle.static import create_global_var
from paddle.tensor import ones_like
from paddlewheel.ir.graph import Array
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidType, PreconditionNotMet
from paddlewheel.tensor.tensor import Tensor, is_symbolic

Pruner = Callable[[Array, int, int, MaskAlgo, str], tuple[Array, Array]]


def _prune_inputs(weight: Array, m: int, n: int, algorithm: MaskAlgo, name: str) -> tuple[Array, Array]:
    """The pruned weight and its mask. Runs lie along the inputs, over which a product sums."""
    if weight.ndim in (2, 4) and weight.shape[weight.ndim == 4] < m:
        warnings.warn(f"{name} is not pruned, as it has fewer than {m} inputs", stacklevel=3)
        return weight, np.ones_like(weight)
    mask = create_mask(weight.T, algorithm, n, m).T
    return weight * mask, mask


_pruners: dict[str, Pruner] = dict.fromkeys(("fc", "linear", "conv2d"), _prune_inputs)
_excluded: WeakKeyDictionary[Program, set[str]] = WeakKeyDictionary()


def add_supported_layer(layer: str | Layer | type[Layer], pruning_func: Pruner | None = None) -> None:
    """Have the weights of a kind of layer pruned, or those of a layer or parameter of this name.

    `pruning_func(weight, m, n, algorithm, name)` gives the pruned array and its mask.
    """
    if not isinstance(layer, str):
        kind = layer if isinstance(layer, type) else type(layer)
        if not issubclass(kind, Layer):
            raise InvalidType(f"needs a name, a Layer or its class, but got {layer!r}", "add_supported_layer")
        layer = name_scope_of(kind)
    _pruners[layer] = pruning_func or _prune_inputs


def set_excluded_layers(param_names: Sequence[str], main_program: Program | None = None) -> None:
    """Spare the parameters or layers of these names. Eager layers count as part of the default program."""
    _excluded.setdefault(main_program or default_main_program(), set()).update(as_list(param_names))


def reset_excluded_layers(main_program: Program | None = None) -> None:
    """Undo `set_excluded_layers` for one program, or by default for all."""
    if main_program is None:
        _excluded.clear()
    else:
        _excluded.pop(main_program, None)


def pruner_of(parameter: Tensor, program: Program) -> Pruner | None:
    """What prunes a parameter, if anything does. Its automatic name, like `linear_0.w_0`, tells its layer."""
    layer, _, role = parameter.name.partition(".")
    if {parameter.name, layer} & _excluded.get(program, set()):
        return None
    names = (
        [parameter.name, layer, re.sub(r"_\d+$", "", layer)] if role.startswith("w_") else [parameter.name]
    )
    return next((_pruners[name] for name in names if name in _pruners), None)


def mask_of(parameter: Tensor) -> Tensor | None:
    return getattr(parameter, "_sparsity_mask", None)


def ensure_mask(parameter: Tensor) -> Tensor:
    """The parameter's mask, which starts as ones."""
    mask = mask_of(parameter)
    if mask is None:
        if is_symbolic(parameter):
            mask = create_global_var(parameter.shape, 1, parameter.dtype, True, name=mask_name(parameter))
        else:
            mask = ones_like(parameter)
        vars(parameter)["_sparsity_mask"] = mask
    return mask


def mask_name(parameter: Tensor) -> str:
    return f"{parameter.name}.asp_mask"


def prune_model(
    model: Layer | Program, n: int = 2, m: int = 4, mask_algo: str = "mask_1d", with_mask: bool = True
) -> dict[str, Any]:
    """Prune the weights of linear and convolution layers, and give their masks by parameter name.

    `with_mask` keeps the masks for an optimizer from `decorate`. In a Program, that optimizer's `minimize`
    and the startup program come first.
    """
    require_choice(mask_algo, [algorithm.name.lower() for algorithm in MaskAlgo], "mask_algo")
    if isinstance(model, Layer):
        program, parameters = default_main_program(), model.parameters()
    elif isinstance(model, Program):
        program, parameters = model, model.all_parameters()
    else:
        raise InvalidType(f"needs a Layer or a Program, but got {type(model).__name__}", "prune_model")
    chosen = [(x, pruner) for x in parameters if (pruner := pruner_of(x, program))]
    if with_mask and any(is_symbolic(x) and not x.stop_gradient and mask_of(x) is None for x, _ in chosen):
        raise PreconditionNotMet(
            "`with_mask` needs `asp.decorate(optimizer).minimize(loss)` first", "prune_model"
        )
    masks = {}
    for parameter, pruner in chosen:
        weight = np.array(stored_array(parameter))
        pruned, masks[parameter.name] = pruner(weight, m, n, MaskAlgo[mask_algo.upper()], parameter.name)
        store(parameter, np.array(pruned, weight.dtype, order="C"))
        mask = ensure_mask(parameter) if with_mask and not is_symbolic(parameter) else mask_of(parameter)
        if with_mask and mask is not None:  # a Program's frozen parameter has none, and needs none
            store(mask, np.array(masks[parameter.name], weight.dtype, order="C"))
    return masks
