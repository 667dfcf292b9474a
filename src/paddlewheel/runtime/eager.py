"""Eager mode: an op's first call with a new signature is recorded, and decides how all such calls run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from paddlewheel.compiler.cost import is_worth_compiling
from paddlewheel.ir.graph import Operation, find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.shape.views import extract_slice
from paddlewheel.recording.interpreter import bind_kernel, is_concrete
from paddlewheel.recording.recorder import Capture, Recorder
from paddlewheel.runtime.staging import StagedFunction
from paddlewheel.support.errors import PaddleError, PreconditionNotMet
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.devices import CPU, placement
from paddlewheel.tensor.dispatch import EagerPlan
from paddlewheel.tensor.tape import SliceNode, attach, snapshot
from paddlewheel.tensor.tensor import Tensor, is_symbolic, share, wrap
from paddlewheel.tensor.views import link


def plan_eager_call(op: Op[..., Any], args: tuple[Any, ...]) -> EagerPlan:
    """The function that runs `op` on operands like those in `args`, with the same attributes."""
    recorder = Recorder(lowers=True)
    inputs: list[Capture] = []

    def as_argument(tensor: Tensor) -> Tensor:
        if is_symbolic(tensor):
            raise PreconditionNotMet("got a static value, which has no data, in eager mode", op.name)
        current = recorder.argument(tensor.tensor_type, context.grad_enabled and tensor._tracked)
        inputs.append(Capture(tensor, snapshot(current), current))
        return current

    symbolic_args = substitute(Tensor, as_argument, args)
    with recorder.active():
        result = op(*symbolic_args)
    outputs: list[Tensor] = list(find(Tensor, [result]))
    tracked = any(output._tracked for output in outputs)
    if op.aliases and op.decomposition is not None:
        return _view_steps(op, symbolic_args)
    if op is extract_slice and tracked:
        return _slice(recorder.operations[0])
    if op.aliases:
        return _view(recorder.operations[0], StagedFunction(recorder, inputs, outputs) if tracked else None)
    is_plain = not tracked and isinstance(result, Tensor) and _stays_on_cpu(inputs)
    if is_plain and _is_one_small_kernel(recorder, inputs, result):
        return _kernel_call(recorder.operations[0])
    staged = StagedFunction(recorder, inputs, outputs, name=op.name, is_typed=True)
    if isinstance(result, Tensor):
        return lambda tensors: staged(tensors)[0]
    if result is None:
        return lambda tensors: staged(tensors) or None
    fill = _filler([result])
    return lambda tensors: fill(staged(tensors))[0]


def _filler(template: Any) -> Callable[[list[Tensor]], tuple[Any, ...]]:
    """A function that gives `template` with other tensors in it, in order."""

    def fill(tensors: list[Tensor]) -> tuple[Any, ...]:
        remaining = iter(tensors)
        return substitute(Tensor, lambda _: next(remaining), template)

    return fill


def _stays_on_cpu(inputs: list[Capture]) -> bool:
    """Whether all calls run on the CPU. An op without operands follows the device, which may change."""
    return placement.gpu is None or {capture.outer._data.device for capture in inputs} == {CPU}


def _is_one_small_kernel(recorder: Recorder, inputs: list[Capture], result: Tensor) -> bool:
    if len(recorder.operations) != 1 or any(capture.is_written for capture in inputs):
        return False
    (operation,) = recorder.operations
    return (
        operation.operands == tuple(capture.initial._data for capture in inputs)
        and operation.results == (result._data,)
        and operation.op.restride is None
        and is_concrete(operation)
        and not is_worth_compiling([operation])
    )


def _kernel_call(operation: Operation) -> EagerPlan:
    kernel = bind_kernel(operation)

    def call(tensors: list[Tensor]) -> Tensor:
        try:
            return wrap(silenced().run(kernel, *[tensor._data for tensor in tensors]))
        except PaddleError as error:
            error.op = error.op or operation.op.name
            raise

    return call


def _view(operation: Operation, staged: StagedFunction | None) -> EagerPlan:
    kernel, step = bind_kernel(operation), (operation.op, operation.args[1:])

    def call(tensors: list[Tensor]) -> Tensor:
        data: Any = share(tensors[0])
        out = wrap(kernel(data) if data.device == CPU else data.viewed(operation))
        if np.may_share_memory(out._data, data):
            link(out, tensors[0], step)
        if staged is not None:
            staged.record(tensors, [out])
        return out

    return call


def _slice(operation: Operation) -> EagerPlan:
    view, step = _view(operation, None), (operation.op, operation.args[1:])
    return lambda tensors: attach(view(tensors), (SliceNode(tensors[0], step), 0))


def _view_steps(op: Op[..., Any], args: tuple[Any, ...]) -> EagerPlan:
    """A composite view runs its steps one by one, so that each shares storage."""
    body, fill = op.decomposition, _filler(op.schema.bind(args, {}))
    assert body is not None
    return lambda tensors: body(*fill(tensors))
