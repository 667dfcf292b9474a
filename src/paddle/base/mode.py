"""The switches between eager and static mode, and the default programs that static mode records in.

No other module of `paddle` reads `context.recorder`. Dispatch runs or records each op, so an API function
asks `in_dynamic_mode` or `is_building_program` only where Paddle's own behaviour differs by mode, or where it
needs a tensor's memory.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from paddle.base.program import Program
from paddle.device import PlaceLike, creating_at, set_device
from paddlewheel.recording.program import ProgramRecorder
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.errors import InvalidType
from paddlewheel.support.forks import ForkSafeLock
from paddlewheel.tensor.context import Context, context


def in_dynamic_mode() -> bool:
    """Whether ops run at once: False in static mode, and while `to_static` traces."""
    return context.recorder is None


def is_building_program() -> bool:
    """Whether this thread is in static mode, as opposed to running eagerly or tracing for `to_static`."""
    recorder = context.recorder
    while recorder is not None and recorder.parent is not None:
        recorder = recorder.parent
    return isinstance(recorder, ProgramRecorder)


def in_pir_mode() -> bool:
    """Whether ops are being recorded."""
    return not in_dynamic_mode()


def use_pir_api() -> bool:
    """Whether static programs are in PIR, Paddle's present IR. They always are."""
    return True


def in_dynamic_or_pir_mode() -> bool:
    """Whether Paddle's legacy static mode is off. It always is."""
    return True


class _Defaults:
    """The default programs of the process, or those of one `program_guard`."""

    def __init__(self, main: Program, startup: Program) -> None:
        self.main, self.startup = main, startup


class _Guards(threading.local):
    innermost: _Defaults | None = None


_guards = _Guards()
_open_guards = [_Defaults(Program(), Program())]
"""The process's defaults, then the open guards of all threads. A thread outside any guard uses the last."""
_switching = ForkSafeLock(delays_forks=True)
_shared_recorder = ProgramRecorder()
"""The recorder of threads outside any guard. It shares its state with that of the last main program."""


def _update_shared_recorder() -> None:
    _shared_recorder.__dict__ = vars(_open_guards[-1].main.recorder)


_update_shared_recorder()


def default_main_program() -> Program:
    """The program that ops are recorded in, in static mode."""
    return (_guards.innermost or _open_guards[-1]).main


def default_startup_program() -> Program:
    """The program that initialises the variables of the default main program."""
    return (_guards.innermost or _open_guards[-1]).startup


def _default_recorder() -> ProgramRecorder:
    """What records into this thread's default main program."""
    return _guards.innermost.main.recorder if _guards.innermost else _shared_recorder


def _choose_mode(is_static: bool) -> None:
    """Set the mode of this thread, and of the threads that have not used Paddle yet."""
    context.recorder = _default_recorder() if is_static else None
    Context.inherited = _shared_recorder if is_static else None


@contextmanager
def _in_mode(recorder: Recorder | None) -> Iterator[None]:
    """Record with `recorder`, or with None run eagerly, in a `with` block. New threads get that mode too."""
    with context.using(recorder=recorder):
        before, Context.inherited = Context.inherited, None if recorder is None else _shared_recorder
        try:
            yield
        finally:
            Context.inherited = before


def enable_static() -> None:
    """Record ops in the default main program from now on, instead of running them."""
    _choose_mode(is_static=True)


def disable_static(place: PlaceLike = None) -> None:
    """Run ops at once from now on; with `place`, on that device."""
    if place is not None:
        set_device(place)
    _choose_mode(is_static=False)


@contextmanager
def dygraph_guard(place: PlaceLike = None) -> Iterator[None]:
    """Run ops at once inside a `with` block, even in static mode."""
    with creating_at(place), _in_mode(None):
        yield


def static_guard() -> AbstractContextManager[None]:
    """Static mode inside a `with` block. A branch or a loop body of a program goes on recording."""
    return _in_mode(context.recorder if is_building_program() else _default_recorder())


@contextmanager
def for_training_only() -> Iterator[None]:
    """Mark the ops that a program records in this block, so that `clone(for_test=True)` leaves them out."""
    if (recorder := context.recorder) is None or not is_building_program():
        yield
        return
    before, recorder.training = recorder.training, True
    try:
        yield
    finally:
        recorder.training = before


def _switch(guard: _Defaults | None) -> None:
    """Make `guard` this thread's innermost one, and in static mode record in its main program."""
    _guards.innermost = guard
    _update_shared_recorder()
    if is_building_program():
        context.recorder = _default_recorder()


@contextmanager
def program_guard(main_program: Program, startup_program: Program | None = None) -> Iterator[None]:
    """Make these the default programs for the length of a `with` block."""
    for program in (main_program, startup_program or main_program):
        if not isinstance(program, Program):
            raise InvalidType(f"needs a Program, but got {type(program).__name__}", "program_guard")
    before, outer_main = _guards.innermost, default_main_program()
    region = context.recorder if context.recorder is not None and context.recorder.parent else None
    with _switching:
        _open_guards.append(guard := _Defaults(main_program, startup_program or default_startup_program()))
        _switch(guard)
    if region is not None and main_program is outer_main:  # a branch or a loop body goes on recording
        context.recorder = region
    try:
        yield
    finally:
        with _switching:
            _open_guards.remove(guard)
            _switch(before)
        context.recorder = region or context.recorder
