"""The legacy ops of quantised models."""

from __future__ import annotations

from paddlewheel.formats.legacy.call import LegacyCall, LegacyTranslation, renamed

_STATISTICS = "Out OutScale OutState OutAccum"
_AT_INFERENCE = {"is_test": True}


def _qmax(call: LegacyCall) -> object:
    """Older files give only the number of bits."""
    return call.get("qmax", 2 ** (min(call.get("bit_length", 8), 16) - 1) - 1)


def _qmin(call: LegacyCall) -> object:
    return call.get("qmin", -(2 ** (min(call.get("bit_length", 8), 16) - 1)))


QUANTIZATION_OPS: dict[str, LegacyTranslation] = {
    **{
        f"fake_{name}_abs_max": renamed(f"fake_{name}_abs_max", "X", "Out OutScale")
        for name in (
            "quantize",
            "quantize_dequantize",
            "channel_wise_quantize",
            "channel_wise_quantize_dequantize",
        )
    },
    **{
        name: renamed(name, "X InScale InAccum InState", _STATISTICS, _AT_INFERENCE)
        for name in (
            "fake_quantize_moving_average_abs_max",
            "fake_quantize_dequantize_moving_average_abs_max",
        )
    },
    **{
        name: renamed(
            name, "X Scale ZeroPoint InAccum InState", "Y OutState OutAccum OutScale", qmin=_qmin, qmax=_qmax
        )
        for name in ("quantize_linear", "dequantize_linear")
    },
    "fake_quantize_range_abs_max": renamed(
        "fake_quantize_range_abs_max", "X InScale Iter", "Out OutScale OutScales", _AT_INFERENCE
    ),
    "moving_average_abs_max_scale": renamed(
        "moving_average_abs_max_scale", "X InAccum InState", _STATISTICS, _AT_INFERENCE
    ),
    "fake_dequantize_max_abs": renamed("fake_dequantize_max_abs", "X Scale"),
    "fake_channel_wise_dequantize_max_abs": renamed("fake_channel_wise_dequantize_max_abs", "X Scales*"),
}
