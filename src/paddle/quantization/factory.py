"""Factories: a quanter's arguments, kept until there is a layer to make it for."""

from __future__ import annotations

import abc
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from paddle.nn import Layer

QuanterClass = TypeVar("QuanterClass", bound=type)


class QuanterFactory(abc.ABC):
    """Makes `_get_class()(layer, *args, **kwargs)` for each layer that is quantised."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args, self.kwargs = args, kwargs

    @abc.abstractmethod
    def _get_class(self) -> type: ...

    def _instance(self, layer: Layer) -> Any:
        return self._get_class()(layer, *self.args, **self.kwargs)

    def __repr__(self) -> str:
        arguments = [*map(str, self.args), *(f"{key}={value}" for key, value in self.kwargs.items())]
        return f"{type(self).__name__}({','.join(arguments)})"


ObserverFactory = QuanterFactory


def quanter(class_name: str) -> Callable[[QuanterClass], QuanterClass]:
    """Decorator for a quanter's class. It defines the factory `class_name` in the same module."""

    def define_factory(target: QuanterClass) -> QuanterClass:
        members = {"_get_class": lambda self: target, "__module__": target.__module__}
        module = sys.modules[target.__module__]
        setattr(module, class_name, type(class_name, (QuanterFactory,), members))
        if isinstance(exported := getattr(module, "__all__", None), list):
            exported.append(class_name)
        return target

    return define_factory
