"""The settings of `ImperativePTQ`."""

from __future__ import annotations

import copy

from paddle.quantization.imperative.ptq_quantizer import (
    SUPPORT_ACT_QUANTIZERS,
    SUPPORT_WT_QUANTIZERS,
    BaseQuantizer,
    KLQuantizer,
    PerChannelAbsmaxQuantizer,
)
from paddlewheel.ops.rules import require_choice


class PTQConfig:
    """How the scales of activations and of weights are chosen."""

    def __init__(self, activation_quantizer: BaseQuantizer, weight_quantizer: BaseQuantizer) -> None:
        require_choice(type(activation_quantizer), SUPPORT_ACT_QUANTIZERS, "activation_quantizer")
        require_choice(type(weight_quantizer), SUPPORT_WT_QUANTIZERS, "weight_quantizer")
        self.in_act_quantizer = copy.deepcopy(activation_quantizer)
        self.wt_quantizer = copy.deepcopy(weight_quantizer)


default_ptq_config = PTQConfig(KLQuantizer(), PerChannelAbsmaxQuantizer())
