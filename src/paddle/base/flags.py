"""Paddle's global flags. Two allow TF32 on a GPU, two check for NaNs, and the others are hints or fixed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from paddle.base.numerics import DebugMode, TensorChecker
from paddlewheel.backend.cuda import tf32
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented

_hints: dict[str, Any] = {
    "FLAGS_allocator_strategy": "auto_growth",
    "FLAGS_call_stack_level": 1,
    "FLAGS_conv_workspace_size_limit": 512,
    "FLAGS_cpu_deterministic": False,
    "FLAGS_cudnn_batchnorm_spatial_persistent": False,
    "FLAGS_cudnn_deterministic": False,
    "FLAGS_cudnn_exhaustive_search": False,
    "FLAGS_eager_delete_tensor_gb": 0.0,
    "FLAGS_embedding_deterministic": 0,
    "FLAGS_fraction_of_cpu_memory_to_use": 1.0,
    "FLAGS_fraction_of_gpu_memory_to_use": 0.92,
    "FLAGS_max_inplace_grad_add": 0,
    "FLAGS_paddle_num_threads": 1,
    "FLAGS_use_mkldnn": False,
    "FLAGS_use_onednn": False,
}
"""These tune Paddle's allocator and libraries. They can be set and read back."""

_FIXED: dict[str, Any] = {
    "FLAGS_enable_pir_api": True,
    "FLAGS_use_stride_kernel": True,
}
"""These cannot be changed, since another value would promise behaviour that paddlewheel does not have."""

_CHECKS, _CHECK_LEVEL = "FLAGS_check_nan_inf", "FLAGS_check_nan_inf_level"
_settings = {_CHECK_LEVEL: 0}
"""The level is the value of the `DebugMode` that the flag switches on."""


def get_flags(flags: str | Sequence[str]) -> dict[str, Any]:
    """The values of the named flags."""
    known = _hints | _FIXED | _settings | dict(zip(tf32.FLAGS, tf32.allowed))
    known[_CHECKS] = TensorChecker.current is not None
    names = [flags] if isinstance(flags, str) else flags
    for name in names:
        if name not in known:
            raise InvalidArgument(f"there is no flag {name!r}; the flags are {', '.join(known)}")
    return {name: known[name] for name in names}


def set_flags(flags: Mapping[str, Any]) -> None:
    """Set flags by name: all of them, or none if one is refused."""
    if not isinstance(flags, Mapping):
        raise InvalidType(f"needs a dict, but got {type(flags).__name__}", "set_flags")
    for name, value in get_flags(list(flags)).items():
        if name in _FIXED and flags[name] != value:
            raise Unimplemented(f"{name} is always {value}", "set_flags")
    if flags.keys() & {_CHECKS, _CHECK_LEVEL}:
        mode = DebugMode(flags.get(_CHECK_LEVEL, _settings[_CHECK_LEVEL]))
        _settings[_CHECK_LEVEL] = mode.value
        TensorChecker.use(TensorChecker(mode) if flags.get(_CHECKS, TensorChecker.current) else None)
    _hints.update({name: value for name, value in flags.items() if name in _hints})
    allowed = tf32.Allowed._make(bool(flags.get(name, now)) for name, now in zip(tf32.FLAGS, tf32.allowed))
    if allowed != tf32.allowed:
        tf32.allowed = allowed
