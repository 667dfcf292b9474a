"""`paddle.device` under the names that `torch.cuda` has."""

from __future__ import annotations

from paddle._lazy import lazy_attributes
from paddle.cuda.runtime import CudaError, check_error, cudart, mem_get_info
from paddle.device import (
    Event,
    Stream,
    StreamContext,
    current_device,
    current_stream,
    device,
    device_count,
    get_device_capability,
    get_device_name,
    get_device_properties,
    get_rng_state,
    is_available,
    is_bf16_supported,
    is_current_stream_capturing,
    manual_seed,
    set_device,
    set_rng_state,
    set_stream,
    synchronize,
)
from paddle.device.constructors import *
from paddle.device.memory import *
from paddlewheel.backend.cuda import startup

manual_seed_all = manual_seed


def is_initialized() -> bool:
    """Whether this process has taken a GPU into use."""
    return startup.is_in_use()


def stream(stream: Stream | None) -> StreamContext:
    """Send new work to `stream` for the length of a `with` block."""
    return StreamContext(stream)


__getattr__ = lazy_attributes(__name__, {})
