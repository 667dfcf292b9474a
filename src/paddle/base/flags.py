"""Paddle's global flags. Two allow TF32 on a GPU, and each of the others is a hint or is fixed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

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
    "FLAGS_check_nan_inf": False,
    "FLAGS_enable_pir_api": True,
    "FLAGS_use_stride_kernel": True,
}
"""These cannot be changed, since another value would promise behaviour that paddlewheel does not have."""


def get_flags(flags: str | Sequence[str]) -> dict[str, Any]:
    """The values of the named flags."""
    known = _hints | _FIXED | dict(zip(tf32.FLAGS, tf32.allowed))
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
    _hints.update({name: value for name, value in flags.items() if name in _hints})
    allowed = tf32.Allowed._make(bool(flags.get(name, now)) for name, now in zip(tf32.FLAGS, tf32.allowed))
    if allowed != tf32.allowed:
        tf32.allowed = allowed
