"""Shape relaxation: running a saved program on inputs of other sizes than it declares, as Paddle does."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, Dim, Dims, differ, shapes_differ
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Block, Operation, TensorType, find
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import rebuild
from paddlewheel.support.errors import InvalidArgument, PaddleError
from paddlewheel.tensor.tensor import Tensor

T = TypeVar("T")
Shapes: TypeAlias = Mapping[str, Sequence[int]]
"""The shape of each input, by name. -1 is a free size."""

_SIZE_AGNOSTIC = frozenset(
    """concat conv2d conv2d_transpose conv3d conv3d_transpose depthwise_conv2d depthwise_conv2d_transpose
    flatten matmul max mean min pool2d pool3d reshape stack where""".split()  # noqa: SIM905
)
"""Ops that either do not depend on the sizes that they were recorded with, or fail for other sizes."""


def require_input_dtype(name: str, given: DType, declared: DType) -> None:
    """Refuse an input of another dtype than the declared one, unless it is a narrower integer."""
    is_narrower = given.kind is declared.kind is Kind.INTEGER and np.can_cast(given.numpy, declared.numpy)
    if given is not declared and not is_narrower:
        raise InvalidArgument(f"input {name!r} is {declared.label}, but got {given.label}")


def conformed(name: str, x: Tensor, declared: TensorType) -> Tensor:
    """`x` in the declared dtype. A single element also takes the declared rank."""
    if x.dtype is not declared.dtype:
        require_input_dtype(name, x.dtype, declared.dtype)
        x = as_type(x, declared.dtype)
    if x.ndim != len(declared.dims) and all(size == 1 for size in (*x.dims, *declared.dims)):
        return reshape_to(x, declared.dims)
    return x


class ShapeVariants(Generic[T]):
    """A cache of `prepare(block)`: for the declared shapes, and for each relaxation that inputs have needed.

    To relax a shape is to make free those of its fixed sizes that an input does not match. The block's first
    arguments are `inputs`. `reread` reads it again from its file, for other shapes.
    """

    def __init__(
        self,
        block: Block,
        inputs: Sequence[str],
        prepare: Callable[[Block], T],
        reread: Callable[[Shapes], Block] | None = None,
    ) -> None:
        self._block, self._prepare, self._reread = block, prepare, reread
        self._inputs = [(name, value.shape) for name, value in zip(inputs, block.arguments)]
        self._declared = prepare(block)
        self._relaxed: dict[object, T] = {}

    def fitting(self, tensors: Sequence[Tensor]) -> T:
        """The prepared variant that accepts the shapes of `tensors`."""
        for (name, dims), x in zip(self._inputs, tensors):
            if shapes_differ(x.dims, dims):
                try:
                    return self._relax(tensors)
                except PaddleError as error:
                    found = f"input {name!r} has shape {list(dims)}, but got {list(x.dims)}"
                    raise InvalidArgument(f"{found}: {error.args[0]}") from error
        return self._declared

    def _relax(self, tensors: Sequence[Tensor]) -> T:
        shapes = {name: _relaxed_shape(dims, x.dims) for (name, dims), x in zip(self._inputs, tensors)}
        if (key := tuple(shapes.values())) not in self._relaxed:
            block = self._reread(shapes) if self._reread else _with_free_sizes(self._block, key)
            self._relaxed[key] = self._prepare(block)
        return self._relaxed[key]


def _relaxed_shape(declared: Dims, given: Dims) -> tuple[int, ...]:
    """`declared`, with -1 for each size that is free or that `given` does not match."""
    if len(declared) != len(given):
        return (-1,) * len(given)
    return tuple(-1 if isinstance(a, Dim) or differ(a, b) else a for a, b in zip(declared, given))


def _with_free_sizes(block: Block, shapes: Sequence[Sequence[int]]) -> Block:
    """`block` replayed for inputs of `shapes`. This serves programs that paddlewheel recorded.

    In those, a fixed size may have been folded into a number, such as one that a sum is divided by. So a
    freed size is accepted only if every op passes it on to its result, as happens to a batch size.
    """
    types = [value.type for value in block.arguments]
    for index, shape in enumerate(shapes):
        if len(shape) != len(types[index].dims):
            raise InvalidArgument("the number of axes is fixed")
        types[index] = types[index]._replace(dims=tuple(UNKNOWN if size < 0 else size for size in shape))
    return rebuild(block, types, _replay_checked, Recorder())


def _replay_checked(operation: Operation, args: tuple[Any, ...]) -> Any:
    """Replay an operation, and refuse it if it may depend on the former value of a freed size."""
    op = operation.op
    freed = {
        new
        for value, x in zip(operation.operands, find(Tensor, args))
        for old, new in zip(value.shape, x.dims)
        if isinstance(old, int) and isinstance(new, Dim)
    }
    result = op(*args)
    if freed and not (op.name in _SIZE_AGNOSTIC or op.scalar_form):
        sizes = [size for x in find(Tensor, [result]) for size in x.dims if isinstance(size, Dim)]
        kept = {*sizes, *(x for size in sizes if size.function == "broadcast" for x in size.operands)}
        if operation.regions or not freed <= kept:
            raise InvalidArgument(f"the program's {op.name} may rely on that size. Declare it as -1")
    return result
