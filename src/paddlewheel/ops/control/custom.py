"""Ops that a user's code defines: a gradient written by hand, and Python functions that a graph calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Dims, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, Block, TensorType
from paddlewheel.ir.op import Effect
from paddlewheel.ops.control.control_flow import Gradients, expand_by_mask
from paddlewheel.ops.creation.constants import or_zeros
from paddlewheel.recording.replay import replay
from paddlewheel.support.errors import InvalidArgument, NeedsData
from paddlewheel.tensor.dispatch import composite, primitive_of_several
from paddlewheel.tensor.tensor import Tensor

Declared: TypeAlias = tuple[tuple[int | None, ...], DType]
"""A shape, with None for a size that is unknown, and a dtype."""
Callback: TypeAlias = Callable[..., Sequence[Any]]


@composite(internal=True)
def custom_gradient(
    values: Sequence[Tensor],
    inputs: Sequence[Tensor],
    captured: Sequence[Tensor],
    backward: Block | str,
    served: tuple[bool, ...],
) -> tuple[Tensor, ...]:
    """`values`, with a gradient that goes to `inputs` by way of the region `backward`.

    That takes the gradients of `values`, then `captured`, and gives one for each input whose flag in `served`
    is set. A string in its place tells why there is no gradient.
    """
    return tuple(values)


@custom_gradient.typed
def _(values: Sequence[Tensor], *others: object) -> tuple[TensorType, ...]:
    return tuple(value.tensor_type for value in values)


@custom_gradient.gradient
def _(
    cotangents: Gradients,
    results: Sequence[Tensor],
    values: Sequence[Tensor],
    inputs: Sequence[Tensor],
    captured: Sequence[Tensor],
    backward: Block | str,
    served: tuple[bool, ...],
) -> Any:
    if isinstance(backward, str):
        raise NeedsData(backward)
    # For a second derivative, a saved value counts as the result that it became.
    with_history = {x._data: x for x in inputs}
    with_history = {value._data: y for value, y in zip(values, results)} | with_history
    operands = [x if x._tracked else with_history.get(x._data, x) for x in captured]
    return None, expand_by_mask(replay(backward, [*map(or_zeros, cotangents, results), *operands]), served)


def declared(x: Tensor) -> Declared:
    """The type of `x`, as `py_func` takes those of its results."""
    return tuple(size if isinstance(size, int) else None for size in x.dims), x.dtype


def _dims(sizes: Sequence[int | None]) -> Dims:
    return tuple(UNKNOWN if size is None else size for size in sizes)


@primitive_of_several(internal=True, effects=Effect.STATE)
def py_func(
    x: Sequence[Tensor], types: tuple[Declared, ...], function: Callback, backward: Callback | None = None
) -> tuple[TensorType, ...]:
    """`function(*x)` on copies of the arrays. `backward` takes `x`, the results and their gradients."""
    return tuple(TensorType(_dims(sizes), dtype) for sizes, dtype in types)


@py_func.kernel
def _(x: Sequence[Array], types: tuple[Declared, ...], function: Callback, backward: object) -> Any:
    given = function(*(np.array(array, order="C") for array in x))
    if len(given) != len(types):
        raise InvalidArgument(f"the function must give {len(types)} results, but gave {len(given)}")
    results = [np.array(result, dtype.numpy) for result, (_, dtype) in zip(given, types)]
    for result, (dims, _) in zip(results, types):
        if shapes_differ(result.shape, _dims(dims)):
            raise InvalidArgument(f"the function must give shape {list(dims)}, but gave {list(result.shape)}")
    return results[0] if len(results) == 1 else results


@py_func.gradient
def _(
    cotangents: Gradients,
    results: Sequence[Tensor],
    x: Sequence[Tensor],
    types: object,
    function: Callback,
    backward: Callback | None,
) -> Any:
    if backward is None:
        raise InvalidArgument("a gradient passes through it, but it has no `backward_func`", "py_func")
    return [py_func([*x, *results, *map(or_zeros, cotangents, results)], tuple(map(declared, x)), backward)]
