"""Why a function was traced again, in words, for `PADDLEWHEEL_EXPLAIN`."""

from __future__ import annotations

import inspect
import reprlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.capture.arguments import Arguments
from paddlewheel.capture.classify import is_constant, is_strided_view, user_attributes
from paddlewheel.capture.structure import flatten_node
from paddlewheel.ir.dtypes import default_float
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import current_device
from paddlewheel.tensor.sparse import is_single_tensor
from paddlewheel.tensor.tensor import Tensor

Description: TypeAlias = dict[str, str]
"""What a call's key holds: each subject, such as "the shape of `x`", with its value."""

_MOST_CHANGES = 3


def describe_call(function: Callable[..., Any], arguments: Arguments) -> Description:
    """The arguments, under the names of their parameters, and the modes."""
    named = {f"args[{n}]": value for n, value in enumerate(arguments.args)} | arguments.kwargs
    with suppress(TypeError, ValueError):
        named = inspect.signature(function).bind(*arguments.args, **arguments.kwargs).arguments
    seen: dict[int, str] = {}
    return {
        **{subject: text for name, value in named.items() for subject, text in _facts(name, value, seen)},
        "the gradient mode": "on" if context.grad_enabled else "off",
        "mixed precision": _setting(context.autocast),
        "`saved_tensors_hooks`": _setting(context.saved_tensor_hooks),
        "the device": current_device(),
        "the default dtype": default_float().label,
        "the arguments given by keyword": str(list(arguments.kwargs)),
    }


def difference(now: Description, earlier: Iterable[Description]) -> str:
    """How a call differs from the one that is most like it. Of equals, the first counts."""
    changes = min((_changes(before, now) for before in earlier), key=len, default=[])
    more = f"; and {len(changes) - _MOST_CHANGES} more" if len(changes) > _MOST_CHANGES else ""
    return "; ".join(changes[:_MOST_CHANGES]) + more or "no trace of such a call was kept"


def _changes(before: Description, now: Description) -> list[str]:
    return [
        f"{subject} changed from {before.get(subject, 'absent')} to {now.get(subject, 'absent')}"
        for subject in now | before
        if before.get(subject) != now.get(subject)
    ]


def _setting(mode: object) -> str:
    return "off" if mode is None else f"on (setting {hash(mode) & 0xFFFF:04x})"


def _facts(path: str, value: Any, seen: dict[int, str]) -> Iterator[tuple[str, str]]:
    if is_single_tensor(value):
        yield from _tensor_facts(path, value, seen)
    elif is_constant(value):
        yield f"`{path}`", reprlib.repr(value)
    elif type(value) is np.ndarray:
        checksum = zlib.crc32(value.tobytes())
        yield f"`{path}`", f"an array of {value.dtype}{list(value.shape)} with checksum {checksum:08x}"
    elif (parts := flatten_node(value)) is None:
        yield f"`{path}`", f"a {type(value).__name__}"
    else:
        is_positional = isinstance(value, list | tuple | slice)
        items = list(enumerate(parts) if is_positional else zip(parts[::2], parts[1::2]))
        yield f"`{path}`", f"a {type(value).__name__} of {len(items)}"
        for key, item in items:
            yield from _facts(f"{path}[{reprlib.repr(key)}]", item, seen)


def _tensor_facts(path: str, tensor: Tensor, seen: dict[int, str]) -> Iterator[tuple[str, str]]:
    first = seen.setdefault(id(tensor), path)
    yield f"`{path}`", f"a {type(tensor).__name__}" if first == path else f"the same tensor as `{first}`"
    if first == path:
        yield f"the shape of `{path}`", str(list(tensor.dims))
        yield f"the dtype of `{path}`", tensor.dtype.label
        yield f"`{path}.stop_gradient`", str(tensor.stop_gradient)
        yield f"`{path}.persistable`", str(tensor.persistable)
        yield (
            f"the layout of `{path}`",
            f"byte strides {tensor._data.strides}" if is_strided_view(tensor) else "contiguous",
        )
        for name in user_attributes(tensor):
            yield from _facts(f"{path}.{name}", getattr(tensor, name), seen)
