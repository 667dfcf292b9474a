"""Runs a block on the ops' array kernels. It runs what is small, and is the oracle for all else."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from paddlewheel.ir.dims import are_known
from paddlewheel.ir.graph import Array, Block, Literal, Operation, Value, find, substitute
from paddlewheel.ir.instances import at_sizes
from paddlewheel.ir.symbolic import deferred, signature
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import arguments_of, rebuild
from paddlewheel.support.caching import cached_property
from paddlewheel.support.errors import PaddleError
from paddlewheel.support.generated import define
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.tensor import Tensor, wrap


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
    source = _Source(operation.uses, prepare)
    names = ", ".join(f"v{number}" for number in range(len(operation.uses)))
    call = source.call(operation, names, kernel)
    if call == f"c0({names})":
        return source.constants[0]
    return source.function([f"return lambda {names}: {call}"])


class _Source:
    """Python source that calls array kernels. Values are variables, and all other objects its parameters."""

    def __init__(self, given: Sequence[Value], prepare: Callable[[Block], Any] | None) -> None:
        self.names = {value: f"v{number}" for number, value in enumerate(given)}
        self.constants: list[Any] = []
        self._prepare = prepare

    def constant(self, anything: Any) -> str:
        self.constants.append(anything)
        return f"c{len(self.constants) - 1}"

    def call(self, operation: Operation, uses: str, kernel: Callable[..., Any] | None = None) -> str:
        """The expression for the operation's result, or for a list of several. `uses` names its uses."""
        if not (is_concrete(operation) and is_lowered(operation)):
            late = deferred(_with_late_sizes, operation, signature(), self._prepare, kernel)
            return f"{self.constant(late)}({uses})"
        function = self.constant(kernel or operation.op.array_kernel)
        operands = iter(uses.split(", "))
        text = f"{function}({', '.join([self._argument(arg, operands) for arg in operation.args])})"
        is_numpy = kernel is None  # which gives scalars for 0-D results
        if len(operation.results) != 1:
            return f"[*map(asarray, {text})]" if is_numpy else text
        if operation.regions:  # its kernel gives a list even of one
            return f"{text}[0]"
        return f"asarray({text})" if is_numpy and not operation.results[0].shape else text

    def _argument(self, arg: Any, operands: Iterator[str]) -> str:
        if isinstance(arg, Value):
            return next(operands)
        if isinstance(arg, Block):
            return self.constant((self._prepare or Interpreter)(arg))
        if isinstance(arg, Literal):
            return self.constant(deferred(Literal, arg.array))
        if isinstance(arg, tuple) and find((Value, Block), arg):
            items = "".join([self._argument(item, operands) + ", " for item in arg])
            return f"{self.constant(type(arg))}({items})" if hasattr(arg, "_make") else f"({items})"
        return self.constant(arg)

    def function(self, body: Sequence[str]) -> Callable[..., Any]:
        """What `body` returns, given the constants."""
        header = f"bind({', '.join([f'c{number}' for number in range(len(self.constants))])})"
        namespace = {"asarray": np.asarray, "silenced": silenced, "PaddleError": PaddleError}
        return deferred(define(header, body, namespace), *self.constants)


def _with_late_sizes(
    operation: Operation,
    sizes: tuple[Any, ...],
    prepare: Callable[[Block], Any] | None,
    device_kernel: Callable[..., Any] | None,
) -> Callable[..., Any]:
    """As `bind_kernel`, for an operation that has to be checked or lowered each time that it runs."""
    operation = at_sizes(operation, sizes)
    op, kernel = operation.op, device_kernel or operation.op.array_kernel
    if kernel is None or not is_lowered(operation) or _waits_for_sizes(operation):
        return lambda *arrays: _lower_and_run(operation, arrays)
    runners = {region: (prepare or Interpreter)(region) for region in operation.regions}
    as_array = np.asarray if device_kernel is None else lambda array: array

    def call(*arrays: Array) -> Any:
        sized = _sized_arguments(operation, arrays)
        assert op.type_rule is not None
        op.type_rule(*sized)
        found = kernel(*substitute((Tensor, Block), lambda x: runners.get(x) or x._data, sized))
        if len(operation.results) != 1:
            return [*map(as_array, found)]
        return found[0] if runners else as_array(found)

    return call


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
        bind: Callable[..., Any] | None = None,
    ) -> None:
        """`bind` stands in for `bind_kernel`, on another device."""
        if not all(is_lowered(operation) or _waits_for_sizes(operation) for operation in block.operations):
            block = rebuild(block)
        self._block, self._prepare, self._bind = block, prepare, bind

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        return self._on_arrays(inputs)

    @cached_property
    def _on_arrays(self) -> Callable[[Sequence[Array]], list[Array]]:
        return self._function("")

    def on_tensors(self) -> Callable[[Sequence[Tensor]], list[Array]]:
        """The same for tensors. Only this form serves a block with symbolic sizes."""
        return self._function("._data")

    def _function(self, attribute: str) -> Callable[..., list[Array]]:
        """One line for each operation, so that the line of an error tells the op's name."""
        block, source = self._block, _Source([*self._block.arguments, *self._block.producers], self._prepare)
        names, lines, origins = source.names, [], []
        last_user = {value: operation for operation in block.operations for value in operation.uses}
        for operation in block.operations:
            results = operation.results
            if len(results) == 1 and results[0].constant is not None:
                names[results[0]] = source.constant(results[0].constant)
                continue
            uses = ", ".join([names[value] for value in operation.uses])
            if self._bind is None:
                call = source.call(operation, uses)
            else:
                call = f"{source.constant(self._bind(operation, self._prepare))}({uses})"
            targets = ", ".join([names[value] for value in results])
            dying = {
                names[x]: 0 for x in operation.uses if last_user[x] is operation and _may_be_freed(x, block)
            }
            lines.append(f"{targets} = " * bool(results) + call + "".join([f"; del {x}" for x in dying]))
            origins.append(operation.origin)
        given = [f"{names[value]} = inputs[{n}]{attribute}" for n, value in enumerate(block.arguments)]
        return source.function(
            [
                "def run(inputs):",
                f" {'; '.join(given) or 'pass'}",
                " try:",
                *[f"  {line}" for line in lines],
                f"  return [{', '.join([names[value] for value in block.results])}]",
                " except PaddleError as error:",
                f"  error.op = error.op or {source.constant(origins)}[error.__traceback__.tb_lineno - 5]",
                "  raise",
                "return lambda inputs: silenced().run(run, inputs)",
            ]
        )


def _may_be_freed(value: Value, block: Block) -> bool:
    return value.constant is None and value in block.producers and value not in block.results
