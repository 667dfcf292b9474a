"""The modes of the calling thread."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from contextlib import ContextDecorator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

if TYPE_CHECKING:
    from paddlewheel.recording.recorder import Recorder
    from paddlewheel.tensor.autocast import CastPolicy
    from paddlewheel.tensor.saved import SavedTensorHooks


class Context(threading.local):
    inherited: ClassVar[Recorder | None] = None
    """The recorder that new threads start with: as in Paddle, `enable_static` applies to them too."""

    def __init__(self) -> None:
        self.recorder: Recorder | None = Context.inherited
        """Where ops are appended; None in eager mode."""
        self.grad_enabled = True
        self.device: str | None = None
        """Where new tensors go, if not to the process's default device."""
        self.autocast: CastPolicy | None = None
        """The dtypes that mixed precision gives the operands of ops; None when it is off."""
        self.rewriter: Callable[[Any], Any] | None = None
        """While `to_static` records, it gives what to call in place of a user's function."""
        self.saved_tensor_hooks: SavedTensorHooks | None = None
        """The hooks that tensors pass through when they are saved for a backward pass."""

    def callee(self, function: Any) -> Any:
        """`function`, or its rewritten form under `to_static`. API code calls users' functions so."""
        return function if self.rewriter is None else self.rewriter(function)

    def using(self, **modes: Any) -> _Using:
        """Set some modes for the length of a `with` block, or of each call of a function."""
        return _Using(modes)


class _Using(ContextDecorator):
    """Written as a class, since `contextmanager` costs four times as much, and most calls use this."""

    _before: dict[str, Any]

    def __init__(self, modes: dict[str, Any]) -> None:
        self._modes = modes

    def _recreate_cm(self) -> _Using:
        return _Using(self._modes)

    def __enter__(self) -> None:
        current = context.__dict__
        before = self._before = {}
        for name, value in self._modes.items():
            before[name], current[name] = current[name], value

    def __exit__(self, *error: object) -> None:
        context.__dict__.update(self._before)


context = Context()

_SILENCED = contextvars.Context()
_SILENCED.run(np.seterr, all="ignore")
silenced = _SILENCED.copy
"""`silenced().run(kernel, ...)` is `np.errstate(all="ignore")` at a tenth of the cost."""
