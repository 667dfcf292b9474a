"""Switching the recording of gradients on and off, for the calling thread."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any

from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.context import context


class _GradMode:
    """A context manager, and a decorator of functions and generators."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._outer: list[bool] = []

    def __enter__(self) -> None:
        self._outer.append(context.grad_enabled)
        context.grad_enabled = self.enabled

    def __exit__(self, *exception: object) -> None:
        context.grad_enabled = self._outer.pop()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with _GradMode(self.enabled):
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            """The mode holds while the generator runs, and not while its caller does."""
            generator = function(*args, **kwargs)
            resume, message = generator.send, None
            while True:
                try:
                    with _GradMode(self.enabled):
                        item = resume(message)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, message = generator.send, (yield item)
                except BaseException as error:
                    resume, message = generator.throw, error

        return functools.wraps(function)(generate if inspect.isgeneratorfunction(function) else call)


class no_grad(_GradMode):
    """Record no gradients: `with no_grad():`, `@no_grad()` or `@no_grad`."""

    def __new__(cls, func: Callable[..., Any] | None = None) -> Any:
        return super().__new__(cls) if func is None else cls()(func)

    def __init__(self) -> None:
        super().__init__(False)


class enable_grad(_GradMode):
    """Record gradients, even inside `no_grad`."""

    def __init__(self) -> None:
        super().__init__(True)


class set_grad_enabled(_GradMode):
    """Set the mode at once. In a `with` statement or as a decorator, it is restored afterwards."""

    def __init__(self, mode: bool) -> None:
        if not isinstance(mode, bool):
            raise InvalidType(f"`mode` must be a bool, but got {type(mode).__name__}", "set_grad_enabled")
        super().__init__(mode)
        super().__enter__()
        self._is_pending = True

    def __enter__(self) -> None:
        self._undo_call()
        super().__enter__()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self._undo_call()
        return super().__call__(function)

    def _undo_call(self) -> None:
        if self._is_pending:
            self._is_pending = False
            self.__exit__()


def is_grad_enabled() -> bool:
    """Whether this thread records gradients."""
    return context.grad_enabled
