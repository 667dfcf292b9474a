"""The recorder that a converted function runs under."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from paddlewheel.capture.effects import profiled, watcher
from paddlewheel.capture.reach import Untraceable
from paddlewheel.capture.structure import Arguments
from paddlewheel.core.errors import NeedsData
from paddlewheel.core.op import Op
from paddlewheel.core.recorder import Recorder
from paddlewheel.core.tensor import Tensor, is_symbolic


class Tracer(Recorder):
    """The function gets its real arguments, which are captured like any other tensor from outside.

    So `is`, `isinstance` and attributes mean in a trace what they mean in eager mode.
    """

    def __init__(self) -> None:
        super().__init__(lowers=True)
        self._arguments: set[int] = set()
        self._refusal: BaseException | None = None
        self._is_watching = False

    def run(self, function: Callable[..., Any], arguments: Arguments) -> Any:
        """Call `function`, recording."""
        self._arguments, self._is_watching = set(map(id, arguments.tensors)), True
        try:
            with self.active(), profiled(watcher(lambda: self._refuse(Untraceable()))):
                result = function(*arguments.args, **arguments.kwargs)
        except NeedsData:
            raise
        except Exception as error:  # if the fault is the function's own, an eager call meets it again
            raise Untraceable from error
        finally:
            self._is_watching = False
        if self._refusal is not None:  # the function caught it, and so took a path that eager mode does not
            raise self._refusal
        return result

    def call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if not self._is_watching:
            return super().call(op, args)
        self._is_watching = False
        try:
            with profiled(None):  # nearly all of a trace's time is spent in here
                return super().call(op, args)
        except NeedsData as error:
            self._refuse(error)
        finally:
            self._is_watching = True

    def observe(self, tensor: Tensor) -> None:
        if is_symbolic(tensor) or id(tensor) in self._arguments:
            self._refuse(
                NeedsData(
                    "Python reads or branches on a tensor whose data differs from call to call. "
                    "Use paddle.where, or give full_graph=False to run such calls eagerly"
                )
            )
        try:
            super().observe(tensor)
        except NeedsData as error:
            self._refuse(error)

    def touch_tape(self) -> NoReturn:
        self._refuse(Untraceable())

    def _refuse(self, reason: BaseException) -> NoReturn:
        self._refusal = reason
        raise reason
