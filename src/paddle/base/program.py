"""Static programs as users see them, and the default ones."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from paddlewheel.core.context import context
from paddlewheel.core.errors import InvalidType, NotFound
from paddlewheel.core.program import ProgramRecorder
from paddlewheel.core.tensor import Tensor


class Program:
    """A computation that is recorded once and run many times by an `Executor`."""

    def __init__(self) -> None:
        self.recorder = ProgramRecorder()
        self.variables: dict[str, Tensor] = {}
        """The parameters and other persistent tensors that were created for this program, by name."""
        self.random_seed = 0

    def clone(self, for_test: bool = False) -> Program:
        """A copy. `for_test` drops gradients and optimizer steps, and puts dropout and norms in test mode."""
        other = Program()
        other.recorder, other.variables = self.recorder.clone(for_test), dict(self.variables)
        other.random_seed = self.random_seed
        return other

    def global_block(self) -> Block:
        """The program's operations and named values."""
        return Block(self)

    def persistables(self) -> list[Tensor]:
        """The tensors that outlive a run: those created for this program, and those that it uses."""
        used = (capture.outer for capture in self.recorder.captures.values() if capture.outer.persistable)
        return list({id(tensor): tensor for tensor in (*self.variables.values(), *used)}.values())

    def __str__(self) -> str:
        return self.recorder.format()


class Block:
    """A live view of what a program holds."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def var(self, name: str) -> Tensor:
        """The input or the persistent tensor of that name."""
        for tensor in (*reversed(self.program.recorder.feeds.values()), *self.program.persistables()):
            if tensor.name == name:
                return tensor
        raise NotFound(f"the program has no input or variable named {name!r}")


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.main, self.startup = Program(), Program()


_defaults = _Defaults()


def default_main_program() -> Program:
    """The program that ops are recorded in, in static mode."""
    return _defaults.main


def default_startup_program() -> Program:
    """The program that initialises the variables of the default main program."""
    return _defaults.startup


def is_building_program() -> bool:
    """Whether this thread is in static mode, as opposed to running eagerly or tracing for `to_static`."""
    recorder = context.recorder
    while recorder is not None and recorder.parent is not None:
        recorder = recorder.parent
    return isinstance(recorder, ProgramRecorder)


def _switch(main: Program, startup: Program) -> None:
    _defaults.main, _defaults.startup = main, startup
    if is_building_program():
        context.recorder = main.recorder


@contextmanager
def program_guard(main_program: Program, startup_program: Program | None = None) -> Iterator[None]:
    """Make these the default programs for the length of a `with` block."""
    for program in (main_program, startup_program or main_program):
        if not isinstance(program, Program):
            raise InvalidType(f"needs a Program, but got {type(program).__name__}", "program_guard")
    before = _defaults.main, _defaults.startup
    _switch(main_program, startup_program or _defaults.startup)
    try:
        yield
    finally:
        _switch(*before)
