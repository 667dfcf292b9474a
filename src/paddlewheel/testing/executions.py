"""The executions: the ways to run a function of tensors on arrays.

No execution depends on the caller's mode or changes its arrays, and all draw the same random numbers. With
`unknown_dims`, those that record do not know the size of each input's first axis.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

import numpy as np

import paddle
from paddle.device import creating_at
from paddlewheel.compiler.settings import settings
from paddlewheel.ir.dims import UNKNOWN, shapes_differ
from paddlewheel.ir.graph import Array, Block, TensorType
from paddlewheel.recording.interpreter import Interpreter
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.verifier import verify
from paddlewheel.runtime.executable import Executable
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import GPU, on_device
from paddlewheel.tensor.generator import Generator, default_generator
from paddlewheel.tensor.tensor import Tensor, wrap, wrap_value
from paddlewheel.testing.arrays import strided

Function: TypeAlias = Callable[..., Sequence[Tensor]]

SEED = 7


class Execution(Protocol):
    __name__: str

    def __call__(
        self, function: Function, arrays: Sequence[Array], unknown_dims: bool = False
    ) -> list[Array]: ...


def eager(function: Function, arrays: Sequence[Array], unknown_dims: bool = False) -> list[Array]:
    """Op by op, on NumPy's kernels."""
    with _isolated(native_threshold=math.inf):
        return [result._data for result in function(*map(wrap, _copies(arrays)))]


def interpreted(function: Function, arrays: Sequence[Array], unknown_dims: bool = False) -> list[Array]:
    """Recorded, and run on NumPy's kernels without any pass."""
    block, captured = _record(function, arrays, unknown_dims)
    with _isolated():
        return _as_declared(block, Interpreter(block)(_copies([*arrays, *captured])))


def compiled(function: Function, arrays: Sequence[Array], unknown_dims: bool = False) -> list[Array]:
    """Recorded, and run as native code however small it is."""
    block, captured = _record(function, arrays, unknown_dims)
    with _isolated(native_threshold=0, verify=True):
        return _as_declared(block, Executable(block)(list(map(wrap, _copies([*arrays, *captured])))))


def static(function: Function, arrays: Sequence[Array], unknown_dims: bool = False) -> list[Array]:
    """As a Program, through an Executor."""
    main, startup = paddle.static.Program(), paddle.static.Program()
    main.random_seed = SEED
    feed = {f"input_{index}": array for index, array in enumerate(_copies(arrays))}
    with paddle.static.program_guard(main, startup), main.recorder.active(grad_enabled=True):
        inputs = [main.recorder.feed(name, _type_of(array, unknown_dims)) for name, array in feed.items()]
        outputs = function(*inputs)
    with _isolated(), paddle.static.scope_guard(paddle.static.Scope()):
        executor = paddle.static.Executor()
        executor.run(startup)
        return [result._data for result in executor.run(main, feed, list(outputs), return_numpy=False)]


def eager_on_gpu(function: Function, arrays: Sequence[Array], unknown_dims: bool = False) -> list[Array]:
    """Op by op, on the GPU."""
    with _isolated(), creating_at("gpu"):
        return [np.asarray(result._data) for result in function(*map(_uploaded, arrays))]


def compiled_on_gpu(function: Function, arrays: Sequence[Array], unknown_dims: bool = False) -> list[Array]:
    """Recorded, and run on the GPU until that is from a CUDA graph."""
    block, captured = _record(function, arrays, unknown_dims)
    executable = Executable(block)
    for _ in range(4):
        with _isolated(verify=True), creating_at("gpu"):
            results = list(map(np.asarray, executable(list(map(_uploaded, [*arrays, *captured])))))
    return _as_declared(block, results)


def _uploaded(array: Array) -> Tensor:
    """A copy of `array` on the GPU, with the same order of axes in memory."""
    order = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))
    dense: Any = on_device(np.asarray(array).transpose(order), GPU)
    return wrap(dense.laid_out(dense.layout.transposed(np.argsort(order).tolist()), dense.dtype))


EXECUTIONS: tuple[Execution, ...] = (eager, interpreted, compiled)


def record(function: Function, arrays: Sequence[Array], unknown_dims: bool = False) -> Block:
    """The verified block. It takes the inputs, then any tensors that `function` reads from outside."""
    return _record(function, arrays, unknown_dims)[0]


def _record(function: Function, arrays: Sequence[Array], unknown_dims: bool) -> tuple[Block, list[Array]]:
    recorder = Recorder()
    with recorder.active(grad_enabled=True):
        inputs = [recorder.argument(_type_of(array, unknown_dims)) for array in arrays]
        arguments = [wrap_value(x._data) for x in inputs]  # an in-place op rebinds the inputs themselves
        results = [recorder.symbolic(x) for x in function(*inputs)]
    captures = recorder.captures.values()
    block = recorder.block(arguments + [capture.initial for capture in captures], results)
    verify(block)
    return block, [capture.outer._data for capture in captures]


def _type_of(array: Array, unknown_dims: bool) -> TensorType:
    type = TensorType.of(array)
    return type._replace(dims=(UNKNOWN, *type.dims[1:])) if unknown_dims and type.dims else type


@contextmanager
def _isolated(**changes: Any) -> Iterator[None]:
    """Eager mode with gradients on, a freshly seeded generator, and these changes to the settings."""
    stream = Generator()
    stream.state = SEED, 0
    with (
        context.using(recorder=None, grad_enabled=True),
        default_generator.drawing_from(stream),
        settings.using(**changes),
    ):
        yield


def _copies(arrays: Sequence[Array]) -> list[Array]:
    """Copies with the same order in memory, and with gaps if there were any.

    NumPy's scalars become arrays.
    """
    return [np.array(array, order="K") if array.flags.forc else strided(array) for array in arrays]


def _as_declared(block: Block, results: list[Array]) -> list[Array]:
    """`results`, checked to have the types that `block` declares for them."""
    for value, result in zip(block.results, results, strict=True):
        if value.dtype != result.dtype or shapes_differ(value.shape, result.shape):
            raise AssertionError(f"a result was recorded as {value.type}, but is {TensorType.of(result)}")
    return results
