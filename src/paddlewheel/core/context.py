"""The modes of the calling thread."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from paddlewheel.core.autocast import CastPolicy
    from paddlewheel.core.recorder import Recorder
    from paddlewheel.core.saved import Packing


class Context(threading.local):
    def __init__(self) -> None:
        self.recorder: Recorder | None = None
        """Where ops are appended; None in eager mode."""
        self.grad_enabled = True
        self.device: str | None = None
        """Where new tensors go, if not to the process's default device."""
        self.autocast: CastPolicy | None = None
        """The dtypes that mixed precision gives the operands of ops; None when it is off."""
        self.rewriter: Callable[[Any], Any] | None = None
        """While `to_static` records, it gives what to call in place of a user's function."""
        self.packing: Packing | None = None
        """The hooks that tensors pass through when they are saved for a backward pass."""

    def callee(self, function: Any) -> Any:
        """What library code calls in place of `function`, which may be the user's."""
        return function if self.rewriter is None else self.rewriter(function)

    @contextmanager
    def using(self, **modes: Any) -> Iterator[None]:
        """Set some modes for the length of a `with` block."""
        before = {name: getattr(self, name) for name in modes}
        vars(self).update(modes)
        try:
            yield
        finally:
            vars(self).update(before)


context = Context()

_SILENCED = contextvars.Context()
_SILENCED.run(np.seterr, all="ignore")
silenced = _SILENCED.copy
"""`silenced().run(kernel, ...)` is `np.errstate(all="ignore")` at a tenth of the cost."""
