"""Which layers of a model are quantised, and how."""

from __future__ import annotations

import textwrap
from typing import Any, NamedTuple

from paddle import nn
from paddle.nn import Layer
from paddle.nn.quant.qat import QuantedConv2D, QuantedLinear
from paddle.nn.quant.stub import QuanterStub, Stub
from paddle.quantization.factory import QuanterFactory
from paddlewheel.support.errors import InvalidType

DEFAULT_QAT_LAYER_MAPPINGS: dict[type, type] = {
    Stub: QuanterStub,
    nn.Linear: QuantedLinear,
    nn.Conv2D: QuantedConv2D,
}


class SingleLayerConfig(NamedTuple):
    """The factories for one layer. None leaves that tensor as it is."""

    activation: QuanterFactory | None
    weight: QuanterFactory | None

    def __str__(self) -> str:
        return f"activation: {self.activation}\nweight: {self.weight}"


def _each(given: Any, kind: type, name: str) -> list[Any]:
    items = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(item, kind) for item in items):
        raise InvalidType(f"`{name}` is {given!r}, but must be a {kind.__name__} or a list of them")
    return items


def _layer_class(given: Any, name: str) -> type:
    if not (isinstance(given, type) and issubclass(given, Layer)):
        raise InvalidType(f"`{name}` is {given!r}, but must be a subclass of Layer")
    return given


class QuantConfig:
    """The factories for a model's activations and weights.

    A layer takes the setting for its name if there is one, else that for its type, else its parent's.
    """

    def __init__(self, activation: QuanterFactory | None, weight: QuanterFactory | None) -> None:
        is_empty = activation is None and weight is None
        self._global_config = None if is_empty else SingleLayerConfig(activation, weight)
        self._prefix2config: dict[str, SingleLayerConfig] = {}
        self._type2config: dict[type, SingleLayerConfig] = {}
        self._layer2config: dict[Layer, SingleLayerConfig] = {}
        self._qat_layer_mapping = dict(DEFAULT_QAT_LAYER_MAPPINGS)
        self._customized_leaves: list[type] = []
        self._model: Layer | None = None

    def add_layer_config(
        self,
        layer: Layer | list[Layer],
        activation: QuanterFactory | None = None,
        weight: QuanterFactory | None = None,
    ) -> None:
        """Set the factories for these layers and what is inside them."""
        self.add_name_config([each.full_name() for each in _each(layer, Layer, "layer")], activation, weight)

    def add_name_config(
        self,
        layer_name: str | list[str],
        activation: QuanterFactory | None = None,
        weight: QuanterFactory | None = None,
    ) -> None:
        """Set the factories for the layers of this `full_name()`."""
        for name in _each(layer_name, str, "layer_name"):
            self._prefix2config[name] = SingleLayerConfig(activation, weight)

    def add_type_config(
        self,
        layer_type: type | list[type],
        activation: QuanterFactory | None = None,
        weight: QuanterFactory | None = None,
    ) -> None:
        """Set the factories for the layers of exactly these classes."""
        for each in _each(layer_type, type, "layer_type"):
            self._type2config[_layer_class(each, "layer_type")] = SingleLayerConfig(activation, weight)

    def add_qat_layer_mapping(self, source: type, target: type) -> None:
        """Have each layer of the class `source` replaced by `target(layer, its config)`."""
        self._qat_layer_mapping[_layer_class(source, "source")] = _layer_class(target, "target")

    def add_customized_leaf(self, layer_type: type) -> None:
        """Have layers of this class observed as a whole, even if they have sublayers."""
        self._customized_leaves.append(_layer_class(layer_type, "layer_type"))

    @property
    def customized_leaves(self) -> list[type]:
        return self._customized_leaves

    @property
    def qat_layer_mappings(self) -> dict[type, type]:
        return self._qat_layer_mapping

    @property
    def default_qat_layer_mapping(self) -> dict[type, type]:
        return DEFAULT_QAT_LAYER_MAPPINGS

    @property
    def global_config(self) -> SingleLayerConfig | None:
        return self._global_config

    def _specify(self, model: Layer) -> None:
        """Work out the setting of each layer of `model`."""
        self._model, self._layer2config = model, {}
        self._specify_children(model, self._global_config)

    def _specify_children(self, parent: Layer, inherited: SingleLayerConfig | None) -> None:
        for child in parent.children():
            config = self._prefix2config.get(child.full_name(), self._type2config.get(type(child), inherited))
            if config is not None:
                self._layer2config[child] = config
            self._specify_children(child, config)

    def _get_config_by_layer(self, layer: Layer) -> SingleLayerConfig | None:
        return self._layer2config.get(layer)

    def _is_quantifiable(self, layer: Layer) -> bool:
        return layer in self._layer2config

    def details(self) -> str:
        """The settings, for each layer if a model has been quantised with them."""
        return str(self) if self._model is None else self._details_of(self._model)

    def _details_of(self, layer: Layer) -> str:
        lines = [
            f"({name}): {self._details_of(child)}, {self._layer2config[child]}"
            for name, child in layer.named_children()
            if child in self._layer2config
        ]
        inside = "\n" + textwrap.indent("\n".join(lines), "  ") + "\n" if lines else ""
        return f"{type(layer).__name__}({inside})"

    def __str__(self) -> str:
        text = f"Global config:\n{self._global_config}\n"
        for title, table in (("type", self._type2config), ("prefix", self._prefix2config)):
            text += f"Layer {title} config:\n{table}\n" if table else ""
        return text
