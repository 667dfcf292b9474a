"""The files of a Model in training: parameters, optimizer state and loss scale, under one prefix."""

from __future__ import annotations

import os
import warnings
from functools import partial
from typing import Any

import numpy as np

from paddle.amp import GradScaler
from paddle.base.scope import array_for
from paddle.framework.io import load, save
from paddle.nn import Layer
from paddlewheel.formats.files import replace_all
from paddlewheel.support.errors import InvalidArgument


def save_checkpoint(prefix: str, network: Layer, optimizer: Any, scaler: GradScaler) -> None:
    """Write all the files, or none.

    If a state is empty, its old file is removed, as it would not fit the new parameters.
    """
    files: dict[str, Any] = {f"{prefix}.pdparams": partial(save, network.state_dict())}
    if optimizer is not None:
        for suffix, state in ((".pdopt", optimizer.state_dict()), (".pdscaler", scaler.state_dict())):
            files[prefix + suffix] = partial(save, state) if state else None
    replace_all(files)


def load_checkpoint(
    prefix: str, network: Layer, optimizer: Any, scaler: GradScaler, skip_mismatch: bool
) -> None:
    """Load the files.

    Parameters or an optimizer state that do not fit are refused before anything changes.
    """
    stored, own = load(f"{prefix}.pdparams", return_numpy=True), network.state_dict()
    arrays = {}
    for key, tensor in own.items():
        if key in stored and np.shape(stored[key]) == tensor.dims:
            arrays[key] = array_for(tensor, stored[key])
            continue
        found = f"has shape {list(np.shape(stored[key]))}" if key in stored else "is not found"
        problem = f"{key}, of shape {tensor.shape}, {found} in {prefix}.pdparams"
        if not skip_mismatch:
            raise InvalidArgument(problem, "Model.load")
        warnings.warn(f"skipped: {problem}", stacklevel=4)
    if optimizer is not None:
        moments, scale = (
            load(p) if os.path.exists(p) else None for p in (f"{prefix}.pdopt", f"{prefix}.pdscaler")
        )
        if moments:
            optimizer.set_state_dict(moments)
        if scale:
            scaler.load_state_dict(scale)
    network.set_state_dict({**own, **arrays})
