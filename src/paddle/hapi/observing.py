"""Running a network once, to see what each layer takes and gives."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from numbers import Integral
from typing import Any

import paddle
from paddle.hapi.feeding import device_of_network
from paddle.hapi.static_layers import materialise
from paddle.nn import Layer
from paddle.static.input import InputSpec
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor


def observe(
    net: Layer,
    layers: Iterable[Layer],
    hook: Callable[[Layer, tuple[Any, ...], Any], None],
    args: Sequence[Any],
) -> None:
    """Call `net` in evaluation mode, with `hook` after each of `layers`. Its modes are restored."""
    materialise(net)
    with ExitStack() as undo, context.using(grad_enabled=False):
        for layer in net.sublayers(include_self=True):
            undo.callback(setattr, layer, "training", layer.training)
        for layer in layers:
            undo.callback(layer.register_forward_post_hook(hook).remove)
        net.eval()
        net(*args)


def example_inputs(net: Layer, sizes: Any, dtypes: Any = None) -> list[Any]:
    """Arguments of the shape or shapes in `sizes`, on the device of `net`.

    Floats are 1, which is a safe divisor, and integers are 0, which is a valid index.
    """
    shapes = [sizes] if _is_shape(sizes) else sizes
    if not isinstance(shapes, list | tuple):
        raise InvalidType(f"`input_size` must be a shape, an InputSpec or a list of them, but got {sizes!r}")
    dtypes = dtypes if isinstance(dtypes, list | tuple) else [dtypes] * len(shapes)
    if len(dtypes) != len(shapes):
        raise InvalidArgument(f"got {len(dtypes)} dtypes for {len(shapes)} inputs")
    with context.using(device=device_of_network(net) or context.device):
        return [
            _example(x, dtype) if _is_shape(x) else example_inputs(net, x, dtype)
            for x, dtype in zip(shapes, dtypes)
        ]


def _is_shape(sizes: Any) -> bool:
    if isinstance(sizes, list | tuple):
        return all(isinstance(size, Integral | None) for size in sizes)
    return isinstance(sizes, InputSpec | Tensor)


def _example(shape: Any, dtype: Any) -> Tensor:
    spec = InputSpec(getattr(shape, "shape", shape), dtype or getattr(shape, "dtype", None))
    if spec.shape.count(-1) > 1 or 0 in spec.shape:
        raise InvalidArgument(f"the shape {list(spec.shape)} may have one unknown size, and none of 0")
    return paddle.full([abs(size) for size in spec.shape], int(spec.dtype.is_inexact), spec.dtype)


def shapes_of(value: Any) -> Any:
    """The shape of a tensor, or lists of those of a nest."""
    if isinstance(value, Tensor):
        return list(value.shape)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return [shapes_of(item) for item in items]


def element_count(tensors: Iterable[Tensor]) -> int:
    return sum(math.prod(tensor.shape) for tensor in tensors)
