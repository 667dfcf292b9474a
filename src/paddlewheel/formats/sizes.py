"""Tracking the shape arithmetic of a saved program.

A file computes sizes with ops on small integer tensors. Knowing their elements as expressions over the
inputs' sizes lets a plan be made from shapes alone, before any data is there.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dim, Dims, are_known, larger, product, smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, Value, find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor, item_of, wrap

_MOST_ELEMENTS = 64

_REARRANGING = {"slice", "strided_slice", "stack", "concat", "split", "split_with_num", "unbind", "unstack"}
_RESHAPING = {"assign", "cast", "reshape", "squeeze", "unsqueeze", "flatten"}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "maximum": larger,
    "minimum": smaller,
}


class SizeTracker:
    """The elements of small recorded tensors, as numbers or `Dim`s, if shapes and constants decide them."""

    def __init__(self) -> None:
        self._elements: dict[Value, Array] = {}

    def known(self, x: Tensor) -> Array | None:
        """The elements of `x` as an array of Python objects, if they follow from shapes and constants."""
        return self._elements.get(x._data)

    def as_dims(self, x: Tensor) -> Dims:
        """The elements of an integer tensor as sizes.

        Those that are not known are read from it at run time.
        """
        if (known := self.known(x)) is not None:
            return tuple(int(item) if isinstance(item, float) else item for item in known.flat)
        if not _is_small(x):
            raise InvalidArgument(f"a tensor of shape {list(x.dims)} cannot serve as a list of sizes")
        return tuple(item_of(x, index) for index in range(product(x.dims)))

    def note_constant(self, x: Tensor, elements: Array) -> None:
        """Record the elements of a constant, if it could be a list of sizes."""
        if _is_small(x) and x.dtype in (DType.INT32, DType.INT64):
            self._elements[x._data] = elements.astype(object)

    def track(self, op: Op[..., Any], args: tuple[Any, ...], results: Sequence[Tensor]) -> None:
        """Record the elements of a call's results, if they follow from what is known of its arguments."""
        if not results or not all(map(_is_small, results)):
            return
        if op.name == "full" and isinstance(args[1], int | float) and results[0].dtype.is_inexact:
            self._elements[results[0]._data] = np.full(args[0], float(args[1]), object)
        elif results[0].dtype in (DType.INT32, DType.INT64):
            for result, elements in zip(results, self._computed(op, args)):
                shaped = np.array(elements, object).ravel()
                self._elements[result._data] = np.resize(shaped, result._data.shape)

    def _computed(self, op: Op[..., Any], args: tuple[Any, ...]) -> Sequence[Any]:
        name = op.name
        if name in ("shape", "shape64", "numel"):
            return [product(args[0].dims) if name == "numel" else args[0].dims]
        if name == "full_int_array":
            return [args[0]]
        if name == "full" and not isinstance(args[1], Tensor):
            return [args[1] if isinstance(args[1], Dim) else int(args[1])]
        tensors: list[Tensor] = find(Tensor, args)
        if not tensors or any(x._data not in self._elements or x.dtype.is_inexact for x in tensors):
            return []
        operands = [self._elements[x._data] for x in tensors]
        if name == "full" or name in _RESHAPING:
            return operands
        if name in _ARITHMETIC:
            divides_by_zero = name in ("floor_divide", "remainder") and 0 in list(operands[1].flat)
            return [] if divides_by_zero else [np.frompyfunc(_ARITHMETIC[name], 2, 1)(*operands)]
        if name == "scale" and all(isinstance(x, int | float) and float(x).is_integer() for x in args[1:3]):
            scale, bias = int(args[1]), int(args[2])
            return [[x * scale + (bias if args[3] else bias * scale) for x in operands[0].flat]]
        if name == "prod" and operands[0].ndim == 1:
            return [product(operands[0])]
        if name in _REARRANGING and are_known(find((int, Dim), args)):
            return self._rearranged(op, args)
        return []

    def _rearranged(self, op: Op[..., Any], args: tuple[Any, ...]) -> list[Array]:
        """Run the op on the indices of the elements, to see where each element goes."""
        pool: list[Any] = []

        def numbered(x: Tensor) -> Tensor:
            elements = self._elements[x._data]
            pool.extend(elements.flat)
            return wrap(np.arange(len(pool) - elements.size, len(pool)).reshape(elements.shape))

        with context.using(recorder=None):
            moved = op(*substitute(Tensor, numbered, args))
        return [np.array(pool, object)[x._data] for x in find(Tensor, [moved])]


def _is_small(x: Tensor) -> bool:
    return are_known(x.dims) and product(x._data.shape) <= _MOST_ELEMENTS
