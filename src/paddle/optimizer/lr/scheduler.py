"""What all schedules have in common."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from paddle.optimizer.learning_rate import RateTensor
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["LRScheduler"]


class LRScheduler:
    """The base of all schedules. A subclass defines `get_lr`, from `base_lr` and `last_epoch`."""

    base_lr: float
    last_lr: float
    last_epoch: int
    verbose: bool
    _followers: tuple[RateTensor, ...] = ()

    def __init__(self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False) -> None:
        self._start(learning_rate, last_epoch, verbose)
        self.step()

    def _start(self, learning_rate: float, last_epoch: int, verbose: bool) -> None:
        if not isinstance(learning_rate, Real):
            raise InvalidType(f"`learning_rate` must be a number, but got {learning_rate!r}", "LRScheduler")
        self._require(learning_rate >= 0, f"`learning_rate` is {learning_rate}, but must be at least 0")
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch, self.verbose = last_epoch, verbose

    def __setattr__(self, name: str, value: Any) -> None:
        """Write a new `last_lr` to the optimizers' rate tensors, as a recorded program reads only those."""
        super().__setattr__(name, value)
        if name == "last_lr":
            for rate in self._followers:
                rate.set(value)

    def __call__(self) -> float:
        return self.last_lr

    def get_lr(self) -> float:
        """The rate for `last_epoch`."""
        raise NotImplementedError(f"{type(self).__name__} must define `get_lr`")

    def step(self, epoch: int | None = None) -> None:
        """Go on to the next epoch, or to the given one."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        # A schedule that computes each rate from the last one cannot jump to an epoch, so it may define a
        # closed form for that.
        jumps = epoch is not None and hasattr(self, "_get_closed_form_lr")
        self._change_to(self._get_closed_form_lr() if jumps else self.get_lr())  # type: ignore[attr-defined]

    def _change_to(self, rate: float) -> None:
        self.last_lr = rate
        if self.verbose:
            print(f"Epoch {self.last_epoch}: {type(self).__name__} set learning rate to {self.last_lr}.")

    def state_keys(self) -> None:
        """Set `keys` to the names of the attributes that a state dict holds."""
        self.keys = ["last_epoch", "last_lr"]

    def state_dict(self) -> dict[str, Any]:
        """What is needed to resume."""
        self.state_keys()
        state = {key: vars(self)[key] for key in self.keys if key in vars(self)}
        return {key: float(value) if isinstance(value, Tensor) else value for key, value in state.items()}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from `state_dict`."""
        own = self.state_dict()
        if missing := [key for key in own if key not in state_dict]:
            raise InvalidArgument(f"the scheduler's state lacks {missing}", "set_state_dict")
        if unused := [key for key in state_dict if key not in own]:
            warnings.warn(f"{type(self).__name__} has no use for {unused} in the state", stacklevel=2)
        for key in self.keys:
            if key in state_dict:
                setattr(self, key, state_dict[key])

    def set_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Another name for `set_state_dict`."""
        self.set_state_dict(state_dict)

    def _require(self, condition: bool, reason: str) -> None:
        if not condition:
            raise InvalidArgument(reason, type(self).__name__)

    def _require_positive(self, **numbers: float) -> None:
        for name, number in numbers.items():
            self._require(number > 0, f"`{name}` is {number}, but must be positive")

    def _require_counts(self, **counts: int) -> None:
        for name, count in counts.items():
            if not isinstance(count, Integral):
                raise InvalidType(f"`{name}` must be an integer, but got {count!r}", type(self).__name__)
        self._require_positive(**counts)

    def _require_increasing(self, name: str, epochs: Sequence[float]) -> None:
        self._require(list(epochs) == sorted(set(epochs)), f"`{name}` is {epochs}, but must be increasing")
