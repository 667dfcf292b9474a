"""The recorder that a converted function runs under."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from paddlewheel.capture.effects import profiled, watcher
from paddlewheel.capture.guard import Guard
from paddlewheel.capture.reach import Reach, Untraceable
from paddlewheel.capture.structure import Arguments
from paddlewheel.core.context import context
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
        worldly = Untraceable("it prints, or uses files, clocks, threads or Python's random numbers")
        try:
            with self.active(), profiled(watcher(lambda: self._refuse(worldly))):
                result = function(*arguments.args, **arguments.kwargs)
        except NeedsData:
            raise
        except Exception as error:  # if the fault is the function's own, an eager call meets it again
            raise Untraceable(f"recording it raised {type(error).__name__}: {error}") from error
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
                    "Use paddle.where, paddle.static.nn.cond or paddle.static.nn.while_loop"
                )
            )
        try:
            super().observe(tensor)
        except NeedsData as error:
            self._refuse(error)

    def observe_size(self) -> NoReturn:
        self._refuse(Untraceable("it reads a `shape` or `size` that depends on data"))

    def touch_tape(self) -> NoReturn:
        self._refuse(Untraceable("it uses `backward`, `grad` or hooks of a tensor"))

    def _refuse(self, reason: BaseException) -> NoReturn:
        self._refusal = reason
        raise reason


@contextmanager
def without_side_effects(functions: Sequence[Callable[..., Any]]) -> Iterator[None]:
    """Around the recording of a region, which runs `functions` once, however often eager mode would.

    In a Program that is the rule. A converted function must not differ from eager mode, so it is refused.
    """
    recorder = context.recorder
    while recorder is not None and not isinstance(recorder, Tracer):
        recorder = recorder.parent
    if recorder is None:
        yield
        return
    with profiled(None):
        guard = Guard(Reach(functions))
    yield
    if not guard.holds():
        recorder._refuse(Untraceable("a branch or a loop body changes Python state outside it"))
