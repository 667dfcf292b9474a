"""Putting quanters and observers into a model, and fixing their scales afterwards."""

from __future__ import annotations

import abc
import copy

from paddle.nn import Layer
from paddle.nn.quant.format import ConvertibleQuantedLayer, LinearQuanterDequanter
from paddle.quantization._rewriting import is_leaf, replace_layers, require_layer
from paddle.quantization.base_quanter import BaseQuanter
from paddle.quantization.config import QuantConfig
from paddle.quantization.wrapper import ObserveWrapper
from paddlewheel.support.errors import FailedAssertion


def _to_change(model: Layer, inplace: bool) -> Layer:
    require_layer(model)
    return model if inplace else copy.deepcopy(model)


class Quantization(abc.ABC):
    """What `QAT` and `PTQ` share."""

    def __init__(self, config: QuantConfig) -> None:
        self._config = copy.deepcopy(config)

    @abc.abstractmethod
    def quantize(self, model: Layer, inplace: bool = False) -> Layer:
        """The model with quanters or observers in it."""

    def convert(self, model: Layer, inplace: bool = False, remain_weight: bool = False) -> Layer:
        """The model with fixed scales, for export. Weights become their levels, unless `remain_weight`."""

        def converted(layer: Layer) -> Layer | None:
            if isinstance(layer, ConvertibleQuantedLayer):
                if not layer.converted and _has_weight_scales(layer):
                    layer._convert(remain_weight=remain_weight)
                return layer
            return LinearQuanterDequanter.from_quanter(layer) if isinstance(layer, BaseQuanter) else None

        model = _to_change(model, inplace)
        replace_layers(model, converted)
        return model

    def _instrument(self, model: Layer) -> Layer:
        config = self._config
        config._specify(model)

        def quantized(layer: Layer) -> Layer | None:
            setting, target = config._get_config_by_layer(layer), config.qat_layer_mappings.get(type(layer))
            if setting is None or target is None:
                return None
            replacement: Layer = target(layer, setting)
            return replacement

        def observed(layer: Layer) -> Layer | None:
            if type(layer) in config.qat_layer_mappings.values():
                return layer
            setting = config._get_config_by_layer(layer)
            if setting and setting.activation and (is_leaf(layer) or type(layer) in config.customized_leaves):
                return ObserveWrapper(setting.activation._instance(layer), layer)
            return None

        replace_layers(model, quantized)
        replace_layers(model, observed)
        return model

    def __repr__(self) -> str:
        return self._config.details()


def _has_weight_scales(layer: ConvertibleQuantedLayer) -> bool:
    """False for a layer that calibration never reached, which then stays in floats."""
    quanters = (getattr(layer, name, None) for _, name in layer.weights_to_quanters())
    return all(quanter is None or quanter.scales() is not None for quanter in quanters)


class QAT(Quantization):
    """Quantisation-aware training: the model learns with the rounding that it will have when deployed."""

    def quantize(self, model: Layer, inplace: bool = False) -> Layer:
        """The model, which must be in training mode, with quanters in it."""
        require_layer(model)
        if not model.training:
            raise FailedAssertion("quantisation-aware training needs a model in training mode; call train()")
        return self._instrument(_to_change(model, inplace))


class PTQ(Quantization):
    """Post-training quantisation: observers choose the scales while sample batches run through the model."""

    def quantize(self, model: Layer, inplace: bool = False) -> Layer:
        """The model in evaluation mode, with observers in it."""
        model = _to_change(model, inplace)
        model.eval()
        return self._instrument(model)
