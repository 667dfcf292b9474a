"""Converting functions, methods and layers."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle.jit.specification import Specification
from paddlewheel.capture.cache import TraceCache
from paddlewheel.capture.rewrite import converted
from paddlewheel.core.context import context
from paddlewheel.core.dims import Dims
from paddlewheel.core.errors import InvalidType

__all__ = ["StaticFunction", "enable_to_static", "not_to_static", "to_static"]

_is_enabled = True


class StaticFunction:
    """A function that runs as compiled graphs, and gives what it would give in eager mode."""

    def __init__(
        self, function: Callable[..., Any], input_spec: Sequence[Any] | None, full_graph: bool
    ) -> None:
        for name in ("__name__", "__qualname__", "__doc__", "__module__"):
            setattr(self, name, getattr(function, name, type(function).__name__))
        self.dygraph_function = function
        self.input_spec, self.full_graph = input_spec, full_graph
        self._specification = None if input_spec is None else Specification(function, input_spec)
        self._cache = TraceCache()

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        return self.dygraph_function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(None, args, kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else StaticMethod(self, instance)

    def get_traced_count(self) -> int:
        """How many graphs are held."""
        return self._cache.trace_count()

    def _call(self, instance: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = self.dygraph_function
        if not _is_enabled or getattr(function, "_not_to_static", False):
            return function(*args, **kwargs)
        if context.recorder is not None:
            return converted(function)(*args, **kwargs)
        general: dict[int, Dims] = {}
        if self._specification is not None:
            args, kwargs, general = self._specification.apply(args, kwargs)
        return self._cache_for(instance).call(function, args, kwargs, self.full_graph, general)

    def _cache_for(self, instance: object) -> TraceCache:
        """Traces refer to their instance, so they are kept on it, and go when it does."""
        attributes = getattr(instance, "__dict__", None)
        if not isinstance(attributes, dict):
            return self._cache
        name = f"_traces of {self.__module__}.{self.__qualname__}"  # type: ignore[attr-defined]
        return attributes.get(name) or attributes.setdefault(name, TraceCache())


class StaticMethod:
    """A `StaticFunction` from a class body, bound to an instance."""

    def __init__(self, function: StaticFunction, instance: object) -> None:
        self.__func__, self.__self__ = function, instance

    @property
    def dygraph_function(self) -> Callable[..., Any]:
        return types.MethodType(self.__func__.dygraph_function, self.__self__)

    __wrapped__ = dygraph_function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__func__._call(self.__self__, (self.__self__, *args), kwargs)

    def get_traced_count(self) -> int:
        """How many graphs are held for this instance."""
        return self.__func__._cache_for(self.__self__).trace_count()

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.__self__, self.__func__.__name__)  # type: ignore[attr-defined]


def to_static(
    function: Any = None,
    input_spec: Sequence[Any] | None = None,
    build_strategy: object = None,
    backend: str | None = "CINN",
    **kwargs: Any,
) -> Any:
    """Compile a function, or a Layer's `forward` in place. Also a decorator, with or without arguments.

    Each new kind of call is traced at its own shapes; `input_spec` says which calls are valid. A call in
    which Python reads tensor data runs eagerly, or with `full_graph=True` raises. A call with side effects
    in Python always runs eagerly. `build_strategy` and `backend` are hints.
    """
    if unknown := kwargs.keys() - {"full_graph"}:
        raise InvalidType(f"takes no argument named {min(unknown)!r}", "to_static")
    if function is None:
        return functools.partial(to_static, input_spec=input_spec, **kwargs)
    if not callable(function) or inspect.isclass(function):
        raise InvalidType(f"needs a function or a Layer, but got {function!r}", "to_static")
    if not inspect.isroutine(function) and isinstance(function, paddle.nn.Layer):
        function.forward = to_static(function.forward, input_spec, **kwargs)
        return function
    if isinstance(function, StaticFunction | StaticMethod):
        earlier = function if isinstance(function, StaticFunction) else function.__func__
        function, input_spec = function.dygraph_function, input_spec or earlier.input_spec
        kwargs.setdefault("full_graph", earlier.full_graph)
    return StaticFunction(function, input_spec, bool(kwargs.get("full_graph")))


def not_to_static(func: Any = None) -> Any:
    """Have `to_static` leave `func` as it is. Inside a converted function, its ops join the graph."""
    if func is None:
        return not_to_static
    getattr(func, "__func__", func)._not_to_static = True
    return func


def enable_to_static(enable_to_static_bool: bool) -> None:
    """Switch conversion on or off for all functions; when it is off they run eagerly."""
    global _is_enabled
    if not isinstance(enable_to_static_bool, bool):
        raise InvalidType(f"needs a bool, but got {type(enable_to_static_bool).__name__}", "enable_to_static")
    _is_enabled = enable_to_static_bool
