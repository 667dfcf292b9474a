"""Runs a block on the ops' array kernels. It runs what is small, and is the oracle for all else."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.ir.dims import are_known
from paddlewheel.ir.graph import Array, Block, Literal, Operation, TensorType, Value, find, substitute
from paddlewheel.ir.instances import at_sizes
from paddlewheel.ir.symbolic import deferred, signature, varies
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import arguments_of, rebuild
from paddlewheel.support.errors import PaddleError
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.tensor import Tensor, array_of, wrap

_WORTH_FREEING = 1024  # elements

_Step: TypeAlias = tuple[Callable[..., Any], int | slice, list[int], str]
"""What gathers a kernel's operands, the slots of its results, those that it frees, and the op's name."""


def is_concrete(operation: Operation) -> bool:
    """Whether everything that the operation reads has a known size."""
    return not operation.unknowns and all(are_known(value.shape) for value in operation.operands)


def is_lowered(operation: Operation) -> bool:
    """Whether the op's array kernel can take these operands as they are."""
    op = operation.op
    narrow = op.widens and any(value.type.dtype.is_narrow for value in operation.operands)
    return op.array_kernel is not None and not narrow


def _waits_for_sizes(operation: Operation) -> bool:
    return operation.op.decomposition is not None and not is_concrete(operation)


def bind_kernel(
    operation: Operation,
    prepare: Callable[[Block], Any] | None = None,
    kernel: Callable[..., Any] | None = None,
) -> Callable[..., Any]:
    """A function from the arrays of `operation.uses` to the operation's result, or a list of several.

    The kernel gets each region as a function on arrays: what `prepare` makes of it, or an interpreter.
    Another device's `kernel` may take the place of the op's own.
    """
    if not (is_concrete(operation) and is_lowered(operation)) and varies(sizes := signature()):
        return deferred(_bind_at_sizes, operation, sizes, prepare, kernel)  # it reads the IR as it runs
    as_array = np.asarray if kernel is None else lambda array: array  # NumPy gives scalars for 0-D results
    kernel = kernel or operation.op.array_kernel
    if kernel is None or not is_lowered(operation) or _waits_for_sizes(operation):
        return lambda *arrays: _lower_and_run(operation, arrays)
    runners = {region: (prepare or Interpreter)(region) for region in operation.regions}
    args, count = substitute(Block, runners.get, operation.args), len(operation.operands)
    if args and isinstance(args[0], Literal):
        args = (deferred(Literal, args[0].array),)
    if not is_concrete(operation):

        def call(*arrays: Array) -> Any:
            sized = _sized_arguments(operation, arrays)
            assert operation.op.type_rule is not None
            operation.op.type_rule(*sized)
            return kernel(*substitute((Tensor, Block), lambda x: runners.get(x) or x._data, sized))

    elif count and type(args[0]) is tuple and args[0] == operation.operands:  # one list, as in `concat`
        call = deferred(_with_list, kernel, args[1:])
    elif not all(type(arg) is Value for arg in args[:count]):
        call = deferred(_with_nested_operands, kernel, args)
    else:
        call = deferred(_with_attributes, kernel, args[count:]) if args[count:] else kernel
    if len(operation.results) != 1:
        return deferred(_followed_by, call, lambda results: [*map(as_array, results)])
    if runners:  # its kernel gives a list even of one
        return deferred(_followed_by, call, itemgetter(0))
    return call if operation.results[0].shape else deferred(_followed_by, call, as_array)


def _bind_at_sizes(operation: Operation, sizes: tuple[Any, ...], *settings: Any) -> Callable[..., Any]:
    return bind_kernel(at_sizes(operation, sizes), *settings)


def _with_attributes(kernel: Callable[..., Any], attributes: tuple[Any, ...]) -> Callable[..., Any]:
    return lambda *arrays: kernel(*arrays, *attributes)


def _with_list(kernel: Callable[..., Any], attributes: tuple[Any, ...]) -> Callable[..., Any]:
    return lambda *arrays: kernel(arrays, *attributes)


def _with_nested_operands(kernel: Callable[..., Any], args: tuple[Any, ...]) -> Callable[..., Any]:
    def call(*arrays: Array) -> Any:
        remaining = iter(arrays)
        return kernel(*substitute(Value, lambda _: next(remaining), args))

    return call


def _followed_by(call: Callable[..., Any], finish: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda *arrays: finish(call(*arrays))


def _sized_arguments(operation: Operation, arrays: Sequence[Array]) -> tuple[Any, ...]:
    with context.using(recorder=None):
        return arguments_of(operation, dict(zip(operation.uses, map(wrap, arrays))))


def _lower_and_run(operation: Operation, arrays: Sequence[Array]) -> Any:
    """Decompose and run a composite that stayed whole because its sizes were unknown."""
    args = _sized_arguments(operation, arrays)
    recorder = Recorder(lowers=True)
    recorder.origin = operation.origin
    with recorder.active(grad_enabled=False, autocast=None):
        outputs = list(find(Tensor, [operation.op(*args)]))
    captures = recorder.captures.values()
    block = recorder.block([capture.initial for capture in captures], outputs)
    results = Interpreter(block)([capture.outer._data for capture in captures])
    return results[0] if len(results) == 1 else results


class Interpreter:
    """A block, prepared for many runs. Results may share memory with inputs, constants and each other."""

    def __init__(
        self,
        block: Block,
        prepare: Callable[[Block], Any] | None = None,
        bind: Callable[..., Any] = bind_kernel,
    ) -> None:
        if not all(is_lowered(operation) or _waits_for_sizes(operation) for operation in block.operations):
            block = rebuild(block)
        slots = {value: slot for slot, value in enumerate((*block.arguments, *block.producers))}
        self._constants = tuple([value.constant for value in block.producers])
        self._results = _gatherer([slots[value] for value in block.results])
        self._steps: list[_Step] = []
        kernels = []
        alive = set(block.results)
        for operation in reversed(block.operations):
            results = operation.results
            if len(results) == 1 and results[0].constant is not None:
                continue
            dying = [value for value in dict.fromkeys(operation.uses) if value not in alive]
            alive.update(dying)
            first = slots[results[0]] if results else 0
            kernels.append(bind(operation, prepare))
            self._steps.append(
                (
                    _gatherer([slots[value] for value in operation.uses]),
                    first if len(results) == 1 else slice(first, first + len(results)),
                    [slots[value] for value in dying if _may_be_large(value.type)],
                    operation.origin,
                )
            )
        self._steps.reverse()
        self._kernels = tuple(reversed(kernels))

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        return silenced().run(self._run, self._kernels, [*inputs, *self._constants])

    def on_tensors(self) -> Callable[[Sequence[Tensor]], list[Array]]:
        """The same for tensors. Only this form serves a block with symbolic sizes."""
        return deferred(self._runner, self._kernels, self._constants)

    def _runner(self, kernels: Sequence[Any], constants: Sequence[Any]) -> Callable[..., list[Array]]:
        return lambda tensors: silenced().run(self._run, kernels, [*map(array_of, tensors), *constants])

    def _run(self, kernels: Sequence[Callable[..., Any]], slots: list[Any]) -> list[Array]:
        try:
            for kernel, (gather, destination, dying, name) in zip(kernels, self._steps):  # noqa: B007
                slots[destination] = kernel(*gather(slots))
                for slot in dying:
                    slots[slot] = None
        except PaddleError as error:
            error.op = error.op or name
            raise
        return [*self._results(slots)]


def _gatherer(slots: list[int]) -> Callable[[list[Any]], Sequence[Any]]:
    if len(slots) > 1:
        return itemgetter(*slots)
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))


def _may_be_large(type: TensorType) -> bool:
    return not are_known(type.dims) or varies(type.dims) or math.prod(type.dims) >= _WORTH_FREEING
