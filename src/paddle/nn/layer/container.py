"""Layers that hold lists and dicts of layers or parameters."""

from __future__ import annotations

import operator
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, Self

from paddle._keywords import also_named
from paddle.base.parameter import EagerParamBase
from paddle.nn.layer.layers import Layer
from paddlewheel.support.errors import InvalidType

__all__ = ["LayerDict", "LayerList", "ParameterDict", "ParameterList", "Sequential"]


def _position(index: Any, length: int) -> int:
    index = operator.index(index)
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of range: it must be in [{-length}, {length})")
    return index % length


def _key(index: Any, length: int) -> str:
    """The name of a list's entry. As in Paddle, a string is that name already."""
    return index if isinstance(index, str) else str(_position(index, length))


def _pairs(entries: Any) -> Iterable[tuple[str, Any]]:
    return entries.items() if isinstance(entries, Mapping | LayerDict | ParameterDict) else entries


def _numbered(entries: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    return [(str(n) if name.isdigit() else name, layer) for n, (name, layer) in enumerate(entries)]


class _LayerSequence(Layer):
    """Sublayers in order. Those without a name of their own are named by their position."""

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._sub_layers.data.values())

    def _name_at(self, index: Any) -> str:
        names = self._sub_layers.data
        return index if isinstance(index, str) else list(names)[_position(index, len(names))]

    def _arrange(self, entries: list[tuple[str, Any]]) -> None:
        self._sub_layers.clear()
        self._sub_layers.update(_numbered(entries))

    def _append(self, layer: Layer) -> Self:
        position = len(self)
        while str(position) in self._sub_layers:
            position += 1
        self.add_sublayer(str(position), layer)
        return self

    def _insert(self, index: int, layer: Layer) -> Self:
        position = index if index == len(self) else _position(index, len(self))
        entries = list(self._append(layer)._sub_layers.items())
        entries.insert(position, entries.pop())
        self._arrange(entries)
        return self


class Sequential(_LayerSequence):
    """Calls its layers in turn. They are given one by one, as `(name, layer)` pairs, or as a dict."""

    def __init__(self, *layers: Any) -> None:
        super().__init__()
        for entry in layers[0].items() if len(layers) == 1 and isinstance(layers[0], Mapping) else layers:
            if isinstance(entry, list | tuple):
                if len(entry) != 2 or isinstance(entry[0], Layer):
                    raise InvalidType(
                        "takes layers or (name, layer) pairs; unpack a list with *", "Sequential"
                    )
                self.add_sublayer(*entry)
            else:
                self._append(entry)

    def forward(self, input: Any) -> Any:
        for layer in self._sub_layers.data.values():
            input = layer(input)
        return input

    def __getitem__(self, name: int | str | slice) -> Any:
        if isinstance(name, slice):
            return Sequential(*list(self)[name])
        return self._sub_layers[self._name_at(name)]

    def __setitem__(self, name: int | str, layer: Layer) -> None:
        """As in Paddle, a number is a name: one that no layer has, such as -1, adds a layer at the end."""
        self.add_sublayer(str(name), layer)

    def __delitem__(self, name: int | str | slice) -> None:
        """As in Paddle, the other layers keep their names, and so their keys in a state dict."""
        names = self._sub_layers.data
        for each in list(names)[name] if isinstance(name, slice) else [name]:
            del self._sub_layers[str(each) if str(each) in names else self._name_at(each)]

    def _former_sublayers(self) -> Iterable[tuple[str, Any]]:
        return _numbered(self._sub_layers.items())

    def append(self, module: Layer) -> Self:
        """Add a layer at the end."""
        return self._append(module)

    def insert(self, index: int, module: Layer) -> Self:
        """Add a layer before the one at `index`."""
        return self._insert(index, module)

    def extend(self, sequential: Iterable[Layer]) -> Self:
        """Add layers at the end."""
        for layer in list(sequential):
            self._append(layer)
        return self


class LayerList(_LayerSequence):
    """A list whose layers are registered."""

    @also_named(modules="sublayers")
    def __init__(self, sublayers: Iterable[Layer] | None = None) -> None:
        super().__init__()
        self.extend(() if sublayers is None else sublayers)

    def __getitem__(self, idx: int | str | slice) -> Any:
        if isinstance(idx, slice):
            return LayerList(list(self)[idx])
        return self._sub_layers[_key(idx, len(self))]

    def __setitem__(self, idx: int | str, sublayer: Layer) -> None:
        self.add_sublayer(self._name_at(idx), sublayer)

    def __delitem__(self, idx: int | str | slice) -> None:
        for name in list(self._sub_layers)[idx] if isinstance(idx, slice) else [self._name_at(idx)]:
            del self._sub_layers[name]
        self._arrange(list(self._sub_layers.items()))

    def __add__(self, other: Iterable[Layer]) -> LayerList:
        return LayerList([*self, *other])

    def __iadd__(self, modules: Iterable[Layer]) -> Self:
        return self.extend(modules)

    def append(self, sublayer: Layer) -> Self:
        """Add a layer at the end."""
        return self._append(sublayer)

    def insert(self, index: int, sublayer: Layer) -> None:
        """Add a layer before the one at `index`."""
        self._insert(index, sublayer)

    def extend(self, sublayers: Iterable[Layer]) -> Self:
        """Add layers at the end."""
        for layer in list(sublayers):
            self._append(layer)
        return self

    def pop(self, key: int | slice) -> Any:
        """Remove and return what is at `key`."""
        removed = self[key]
        del self[key]
        return removed


class LayerDict(Layer):
    """An ordered dict whose layers are registered."""

    @also_named(modules="sublayers")
    def __init__(self, sublayers: Any = None) -> None:
        super().__init__()
        self.update(() if sublayers is None else sublayers)

    def __getitem__(self, key: str) -> Any:
        return self._sub_layers[key]

    def __setitem__(self, key: str, sublayer: Layer) -> None:
        if not isinstance(key, str):
            raise InvalidType(f"a key must be a string, but got {key!r}", "LayerDict")
        self.add_sublayer(key, sublayer)

    def __delitem__(self, key: str) -> None:
        del self._sub_layers[key]

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sub_layers)

    def __contains__(self, key: object) -> bool:
        return key in self._sub_layers

    def clear(self) -> None:
        """Remove all layers."""
        self._sub_layers.clear()

    def pop(self, key: str) -> Any:
        """Remove and return a layer."""
        return self._sub_layers.pop(key)

    def keys(self) -> KeysView[str]:
        """The names."""
        return self._sub_layers.data.keys()

    def values(self) -> ValuesView[Any]:
        """The layers."""
        return self._sub_layers.data.values()

    def items(self) -> ItemsView[str, Any]:
        """The names with their layers."""
        return self._sub_layers.data.items()

    def update(self, sublayers: Any) -> None:
        """Add or replace layers from a dict, or from `(name, layer)` pairs."""
        for key, layer in _pairs(sublayers):
            self[key] = layer


class ParameterList(Layer):
    """A list whose parameters are registered."""

    def __init__(self, parameters: Iterable[EagerParamBase] | None = None) -> None:
        super().__init__()
        for parameter in () if parameters is None else parameters:
            self.append(parameter)

    def __getitem__(self, idx: int | str) -> Any:
        return self._parameters[_key(idx, len(self))]

    def __setitem__(self, idx: int | str, param: EagerParamBase) -> None:
        self.add_parameter(_key(idx, len(self)), param)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parameters.data.values())

    def append(self, parameter: EagerParamBase) -> Self:
        """Add a parameter at the end."""
        self.add_parameter(str(len(self)), parameter)
        return self


class ParameterDict(Layer):
    """An ordered dict whose parameters are registered."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self.update(() if parameters is None else parameters)

    def __getitem__(self, key: str) -> Any:
        return self._parameters[key]

    def __setitem__(self, key: str, param: EagerParamBase) -> None:
        self.add_parameter(key, param)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def keys(self) -> KeysView[str]:
        """The names."""
        return self._parameters.data.keys()

    def values(self) -> ValuesView[Any]:
        """The parameters."""
        return self._parameters.data.values()

    def items(self) -> ItemsView[str, Any]:
        """The names with their parameters."""
        return self._parameters.data.items()

    def update(self, parameters: Any) -> None:
        """Add or replace parameters from a dict, or from `(name, parameter)` pairs."""
        for key, parameter in _pairs(parameters):
            self[key] = parameter
