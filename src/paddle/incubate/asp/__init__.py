"""Automatic sparsity: pruning weights to `n` zeros in every `m`, and keeping them so in training."""

from paddle.incubate.asp.pruning import (
    add_supported_layer,
    prune_model,
    reset_excluded_layers,
    set_excluded_layers,
)
from paddle.incubate.asp.training import decorate
from paddle.incubate.asp.utils import (
    CheckMethod,
    MaskAlgo,
    calculate_density,
    check_mask_1d,
    check_mask_2d,
    check_sparsity,
    create_mask,
    get_mask_1d,
    get_mask_2d_best,
    get_mask_2d_greedy,
)

__all__ = [
    "add_supported_layer",
    "calculate_density",
    "decorate",
    "prune_model",
    "reset_excluded_layers",
    "set_excluded_layers",
]
