"""The callbacks that every run has, unless the user brings one of the same kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle.hapi.callbacks.base import Callback, CallbackList
from paddle.hapi.callbacks.periodic import Folder, LRScheduler, ModelCheckpoint
from paddle.hapi.callbacks.plateaus import EarlyStopping
from paddle.hapi.callbacks.progress import ProgBarLogger


def config_callbacks(
    callbacks: Sequence[Callback] | Callback | None = None,
    model: Any = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    steps: int | None = None,
    log_freq: int = 2,
    verbose: int = 2,
    save_freq: int = 1,
    save_dir: Folder = None,
    metrics: Sequence[str] | None = None,
    mode: str = "train",
) -> CallbackList:
    """The user's callbacks, after a logger and before a checkpoint and a scheduler, ready for a run."""
    given = list(callbacks) if isinstance(callbacks, Sequence) else [callbacks] if callbacks else []

    def unless_given(*defaults: Callback) -> list[Callback]:
        return [each for each in defaults if not any(isinstance(other, type(each)) for other in given)]

    first = unless_given(ProgBarLogger(log_freq, verbose)) if verbose else []
    events = CallbackList(first + given + unless_given(ModelCheckpoint(save_freq, save_dir), LRScheduler()))
    for callback in given:
        if isinstance(callback, EarlyStopping):
            callback.save_dir = save_dir
    events.set_model(model)
    names = [] if mode == "predict" else list(metrics or ())
    events.set_params(
        {"batch_size": batch_size, "epochs": epochs, "steps": steps, "verbose": verbose, "metrics": names}
    )
    return events
