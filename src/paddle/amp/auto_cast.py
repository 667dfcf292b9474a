"""Switching mixed precision on and off, for the calling thread."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import ParamSpec, TypeVar

from paddle._arguments import DTypeLike
from paddle.amp.amp_lists import DTYPES, LEVELS, cast_policy
from paddle.device import PlaceLike, as_place
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.autocast import CastPolicy
from paddlewheel.tensor.context import context

__all__ = [
    "amp_guard",
    "auto_cast",
    "autocast",
    "get_autocast_cpu_dtype",
    "get_autocast_dtype",
    "get_autocast_gpu_dtype",
    "is_autocast_enabled",
    "is_bfloat16_supported",
    "is_float16_supported",
]

P = ParamSpec("P")
R = TypeVar("R")


class _Casting:
    """The context manager and decorator that `auto_cast` returns.

    It is a class because `to_static` cannot see through a `contextmanager` that decorates a function.
    """

    def __init__(self, policy: CastPolicy | None) -> None:
        self._policy = policy
        self._outer: list[CastPolicy | None] = []

    def __enter__(self) -> None:
        self._outer.append(context.autocast)
        context.autocast = self._policy

    def __exit__(self, *exception: object) -> None:
        context.autocast = self._outer.pop()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            with context.using(autocast=self._policy):
                return function(*args, **kwargs)

        return call


def auto_cast(
    enable: bool = True,
    custom_white_list: Collection[str] | None = None,
    custom_black_list: Collection[str] | None = None,
    level: str = "O1",
    dtype: DTypeLike = "float16",
    use_promote: bool = True,
) -> _Casting:
    """A context manager and decorator in which ops cast their operands to `dtype` or to float32.

    Ops on the white list get `dtype`, and those on the level's black list get float32. Any other op gets
    float32 at level "OD". At "O1" and "O2" it gets float32 only if one of its operands is float32, and at
    "O2" without `use_promote` it always gets `dtype`.
    """
    level, narrow = as_level(level, "auto_cast"), as_narrow_dtype(dtype, "auto_cast")
    white, black = as_op_names(custom_white_list, "auto_cast"), as_op_names(custom_black_list, "auto_cast")
    is_on = enable and level != "O0"
    return _Casting(cast_policy(level, narrow, white, black, use_promote) if is_on else None)


amp_guard = auto_cast


def autocast(
    device_type: str | None, dtype: DTypeLike = "float16", enabled: bool = True, cache_enabled: bool = True
) -> _Casting:
    """`auto_cast` at level "O1". `device_type` and `cache_enabled` are hints."""
    return auto_cast(enabled, dtype=dtype)


def as_level(level: str, caller: str) -> str:
    if str(level).upper() not in ("O0", *LEVELS):
        raise InvalidArgument(f"`level` is {level!r}, but must be O0, OD, O1 or O2", caller)
    return level.upper()


def as_narrow_dtype(dtype: DTypeLike, caller: str) -> DType:
    label = dtype.lower() if isinstance(dtype, str) else as_dtype(dtype).label
    if label not in DTYPES:
        raise InvalidArgument(f"`dtype` is {dtype!r}, but must be float16 or bfloat16", caller)
    return as_dtype(label)


def as_op_names(names: Collection[str] | None, caller: str) -> frozenset[str]:
    if isinstance(names, str) or not all(isinstance(name, str) for name in names or ()):
        raise InvalidType(f"a custom list must be a collection of op names, but got {names!r}", caller)
    return frozenset(names or ())


def is_autocast_enabled(device_type: PlaceLike = None) -> bool:
    """Whether this thread's ops cast their operands. All devices share that state."""
    return context.autocast is not None


def get_autocast_dtype(device_type: PlaceLike = None) -> str:
    """The name of the narrow dtype that this thread casts to; "float16" while it does not cast."""
    return "float16" if context.autocast is None else context.autocast.dtype.label


get_autocast_cpu_dtype = get_autocast_gpu_dtype = get_autocast_dtype


def is_float16_supported(device: str | None = None) -> bool:
    """Whether `auto_cast` works in float16 on the device, as it does on every CPU."""
    return _is_available(device)


def is_bfloat16_supported(device: str | None = None) -> bool:
    """Whether `auto_cast` works in bfloat16 on the device, as it does on every CPU."""
    return _is_available(device)


def _is_available(device: PlaceLike) -> bool:
    try:
        as_place(device)
    except InvalidArgument:
        return False
    return True
