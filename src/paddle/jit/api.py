"""Converting functions, methods and layers."""

from __future__ import annotations

import functools
import inspect
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import paddle
from paddle.base.mode import in_dynamic_mode
from paddle.jit.specification import Specification
from paddlewheel.capture.cache import TraceCache
from paddlewheel.capture.rewrite import callees, converted
from paddlewheel.capture.rewrite.source import rewritten_text
from paddlewheel.capture.structure import flatten_sorted
from paddlewheel.ir.dims import Dims
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.support.tracebacks import shorten_traceback
from paddlewheel.tensor.tensor import Tensor

if TYPE_CHECKING:
    from paddle.base.program import Program
    from paddle.jit.concrete import ConcreteProgram
    from paddle.jit.recording import Call

__all__ = ["StaticFunction", "enable_to_static", "ignore_module", "not_to_static", "to_static"]

_is_enabled = True


class _Converted(ABC):
    """What a converted function and a converted method can tell about their graph."""

    dygraph_function: Any
    input_spec: Any
    is_property: bool = False
    """It gives a constant that is saved beside the model, and has no graph."""

    @abstractmethod
    def _traces(self) -> TraceCache: ...

    @abstractmethod
    def _example_call(self) -> Call | None:
        """The call that `input_spec` describes, or else the latest new kind of call."""

    def get_traced_count(self) -> int:
        """How many graphs are held."""
        return self._traces().trace_count()

    @property
    def concrete_program(self) -> ConcreteProgram:
        """The function as a static Program, for its `input_spec` or else its latest new kind of call."""
        from paddle.jit.concrete import concrete_program  # it loads static mode

        if (call := self._example_call()) is None:
            raise InvalidArgument("needs an `input_spec`, or a call of the function", "concrete_program")
        function, cache = self.dygraph_function, self._traces()
        source = self.input_spec or cache.example
        is_training = getattr(getattr(function, "__self__", None), "training", None)
        if is_training not in cache.programs or cache.programs[is_training][0] is not source:
            cache.programs[is_training] = source, concrete_program(function, call)
        return cache.programs[is_training][1]

    @property
    def main_program(self) -> Program:
        """The Program of `concrete_program`."""
        return self.concrete_program.main_program

    @property
    def inputs(self) -> list[Tensor]:
        """The inputs of `main_program`."""
        return list(self.main_program.recorder.feeds.values())

    @property
    def outputs(self) -> list[Tensor]:
        """The outputs of `main_program`."""
        return list(flatten_sorted(self.concrete_program.outputs, (Tensor,)))


class StaticFunction(_Converted):
    """A function that runs as compiled graphs, and gives what it would give in eager mode."""

    def __init__(
        self,
        function: Callable[..., Any],
        input_spec: Sequence[Any] | None,
        full_graph: bool,
        is_property: bool = False,
    ) -> None:
        for name in ("__name__", "__qualname__", "__doc__", "__module__"):
            setattr(self, name, getattr(function, name, type(function).__name__))
        self.dygraph_function = function
        self.input_spec, self.full_graph, self.is_property = input_spec, full_graph, is_property
        self._specification = None if input_spec is None else Specification(function, input_spec)
        self._cache = TraceCache()

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        return self.dygraph_function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(None, args, kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else StaticMethod(self, instance)

    def _traces(self) -> TraceCache:
        return self._cache

    def _example_call(self) -> Call | None:
        return self._cache.example if self.input_spec is None else (self.input_spec, {})

    @property
    def code(self) -> str:
        """The function's source, as it is rewritten."""
        function = inspect.unwrap(self.dygraph_function)
        return rewritten_text(getattr(function, "__func__", function)) or inspect.getsource(function)

    def rollback(self) -> Callable[..., Any]:
        """The original function. If it is a method, its instance and all sublayers get theirs back."""
        return _rolled_back(self.dygraph_function)

    def _call(self, instance: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = self.dygraph_function
        if not _is_enabled or self.is_property or getattr(function, "_not_to_static", False):
            return function(*args, **kwargs)
        if not in_dynamic_mode():  # as in Paddle, its ops join the program or trace that is being recorded
            return converted(function)(*args, **kwargs)
        dynamic_shapes: dict[int, Dims] = {}
        if self._specification is not None:
            args, kwargs, dynamic_shapes = self._specification.apply(args, kwargs)
        try:
            return self._cache_for(instance).call(function, args, kwargs, self.full_graph, dynamic_shapes)
        except Exception as error:
            shorten_traceback(error)
            raise

    def _cache_for(self, instance: object) -> TraceCache:
        """Traces refer to their instance, so they are kept on it, and go when it does."""
        attributes = getattr(instance, "__dict__", None)
        if not isinstance(attributes, dict):
            return self._cache
        name = f"_traces of {self.__module__}.{self.__qualname__}"  # type: ignore[attr-defined]
        return attributes.get(name) or attributes.setdefault(name, TraceCache())


class StaticMethod(_Converted):
    """A `StaticFunction` from a class body, bound to an instance."""

    def __init__(self, function: StaticFunction, instance: object) -> None:
        self.__func__, self.__self__, self.input_spec = function, instance, function.input_spec
        self.is_property = function.is_property

    @property
    def dygraph_function(self) -> Callable[..., Any]:
        return types.MethodType(self.__func__.dygraph_function, self.__self__)

    __wrapped__ = dygraph_function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__func__._call(self.__self__, (self.__self__, *args), kwargs)

    def _traces(self) -> TraceCache:
        return self.__func__._cache_for(self.__self__)

    def _example_call(self) -> Call | None:
        if self.input_spec is not None:
            return self.input_spec, {}
        example = self._traces().example
        return example and (example[0][1:], example[1])

    @property
    def code(self) -> str:
        """The method's source, as it is rewritten."""
        return self.__func__.code

    def rollback(self) -> Callable[..., Any]:
        """The original method, which the instance gets back, as its sublayers do theirs."""
        return _rolled_back(self.dygraph_function)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.__self__, self.__func__.__name__)  # type: ignore[attr-defined]


def _rolled_back(function: Callable[..., Any]) -> Callable[..., Any]:
    if isinstance(function, types.MethodType):
        owner = function.__self__
        setattr(owner, function.__name__, function)
        for layer in owner.sublayers() if isinstance(owner, paddle.nn.Layer) else ():
            if isinstance(layer.forward, StaticFunction | StaticMethod):
                layer.forward = layer.forward.dygraph_function
    return function


def to_static(
    function: Any = None,
    input_spec: Sequence[Any] | None = None,
    build_strategy: object = None,
    backend: str | None = "CINN",
    **kwargs: Any,
) -> Any:
    """Compile a function, or a Layer's `forward` in place. Also a decorator, with or without arguments.

    Python's `if`, `while` and `for` may depend on tensors. `input_spec` says which calls are valid, and which
    sizes one graph should leave open. A call that needs tensor data in any other way runs eagerly, or with
    `full_graph=True` raises. A call with side effects in Python always runs eagerly. `build_strategy` and
    `backend` are hints.

    `property=True` marks a method without arguments, whose result `jit.save` stores as a constant.
    """
    if unknown := kwargs.keys() - {"full_graph", "property"}:
        raise InvalidType(f"takes no argument named {min(unknown)!r}", "to_static")
    if function is None:
        return functools.partial(to_static, input_spec=input_spec, **kwargs)
    if not callable(function) or inspect.isclass(function):
        raise InvalidType(f"needs a function or a Layer, but got {function!r}", "to_static")
    if not inspect.isroutine(function) and isinstance(function, paddle.nn.Layer):
        function.forward = to_static(function.forward, input_spec, **kwargs)  # type: ignore[method-assign]
        return function
    if isinstance(function, StaticFunction | StaticMethod):
        earlier = function if isinstance(function, StaticFunction) else function.__func__
        function, input_spec = function.dygraph_function, input_spec or earlier.input_spec
        kwargs.setdefault("full_graph", earlier.full_graph)
        kwargs.setdefault("property", earlier.is_property)
    return StaticFunction(function, input_spec, bool(kwargs.get("full_graph")), bool(kwargs.get("property")))


def not_to_static(func: Any = None) -> Any:
    """Have `to_static` leave `func` as it is, unless a converted function calls it."""
    if func is None:
        return not_to_static
    getattr(func, "__func__", func)._not_to_static = True
    return func


def ignore_module(modules: Sequence[types.ModuleType]) -> None:
    """Have `to_static` call the functions of these modules, and of their submodules, as they are."""
    if not isinstance(modules, list | tuple) or not all(map(inspect.ismodule, modules)):
        raise InvalidType(f"needs a list of modules, but got {modules!r}", "ignore_module")
    callees.ignored_modules.update(module.__name__ for module in modules)


def enable_to_static(enable_to_static_bool: bool) -> None:
    """Switch conversion on or off for all functions; when it is off they run eagerly."""
    global _is_enabled
    if not isinstance(enable_to_static_bool, bool):
        raise InvalidType(f"needs a bool, but got {type(enable_to_static_bool).__name__}", "enable_to_static")
    _is_enabled = enable_to_static_bool
