"""Eager mode: the first of a family of calls is recorded, and decides how all of them run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from paddlewheel.compiler.cost import is_worth_compiling
from paddlewheel.ir.graph import SEQUENCES, Operation, TensorType, find, substitute
from paddlewheel.ir.instances import at_sizes
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.op import Op
from paddlewheel.ir.symbolic import deferred, signature
from paddlewheel.ops.shape.views import extract_slice
from paddlewheel.recording.interpreter import bind_kernel, is_concrete
from paddlewheel.recording.recorder import Capture, Recorder
from paddlewheel.runtime.plan_cache import PlanCache
from paddlewheel.runtime.runner import Runner
from paddlewheel.runtime.staging import StagedFunction
from paddlewheel.runtime.symbols import PlainSizes
from paddlewheel.support.errors import PaddleError
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.devices import CPU, placement
from paddlewheel.tensor.dispatch import EagerPlan
from paddlewheel.tensor.tape import SliceNode, attach, snapshot
from paddlewheel.tensor.tensor import Tensor, array_of, share, wrap
from paddlewheel.tensor.views import ViewStep, link


def eager_plans(op: Op[..., Any]) -> PlanCache:
    return PlanCache(op.name, partial(_plan, op))


def _plan(op: Op[..., Any], sizes: PlainSizes, args: tuple[Any, ...]) -> EagerPlan:
    """The function that runs `op` on operands like those in `args`, with the same attributes."""
    recorder = Recorder(lowers=True)
    inputs: list[Capture] = []
    layouts: list[Layout] = []

    def as_argument(tensor: Tensor) -> Tensor:
        layouts.append(sizes.layout(len(layouts), tensor.dtype.itemsize))
        type = TensorType(layouts[-1].shape, tensor.dtype)
        current = recorder.argument(type, context.grad_enabled and tensor._tracked)
        inputs.append(Capture(tensor, snapshot(current), current))
        return current

    symbolic_args = list(substitute(Tensor, as_argument, args))
    for entry in range(len(inputs), len(sizes.signature)):
        symbolic_args[sizes.signature[entry][0]] = sizes.attribute(entry)
    with recorder.active():
        result = op(*symbolic_args)
    outputs: list[Tensor] = find(Tensor, [result])
    tracked = any(output._tracked for output in outputs)
    if op.aliases and op.decomposition is not None:
        return deferred(_view_steps, op.decomposition, op.schema.bind(symbolic_args, {}))
    if op.aliases:
        staged = StagedFunction(recorder, inputs, outputs) if tracked and op is not extract_slice else None
        return _view(recorder.operations[0], tracked, staged)
    is_plain = not tracked and isinstance(result, Tensor) and _stays_on_cpu(inputs)
    if is_plain and _is_one_small_kernel(recorder, inputs, result):
        return deferred(_kernel_call, bind_kernel(recorder.operations[0]), op.name)
    staged = StagedFunction(recorder, inputs, outputs, name=op.name)
    if inputs or placement.gpu is None:
        forward = staged.forward.planned([capture.outer for capture in inputs], layouts)
    else:  # it follows the current device, which is not in the key
        forward = staged.forward.bound()
    if isinstance(result, Tensor):
        if staged.is_pure:
            return deferred(_only_result, forward)
        return deferred(_staged_result, staged, forward, signature())
    return deferred(_staged_call, staged, forward, signature(), _filler(result))


def _only_result(forward: Runner) -> EagerPlan:
    return lambda tensors: wrap(forward(tensors)[0])


def _staged_result(staged: StagedFunction, forward: Runner, sizes: tuple[Any, ...]) -> EagerPlan:
    return lambda tensors: staged.run(forward, tensors, sizes)[0]


def _staged_call(
    staged: StagedFunction, forward: Runner, sizes: tuple[Any, ...], finish: Callable[[list[Tensor]], Any]
) -> EagerPlan:
    return lambda tensors: finish(staged.run(forward, tensors, sizes))


def _filler(template: Any) -> Callable[[list[Tensor]], Any]:
    """A function that gives `template` with other tensors in it, in order."""
    if template is None:
        return lambda tensors: None
    if type(template) in SEQUENCES and all(isinstance(item, Tensor) for item in template):
        return tuple

    def fill(tensors: list[Tensor]) -> Any:
        remaining = iter(tensors)
        return substitute(Tensor, lambda _: next(remaining), [template])[0]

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


def _kernel_call(kernel: Callable[..., Any], name: str) -> EagerPlan:
    def call(tensors: list[Tensor]) -> Tensor:
        try:
            return wrap(silenced().run(kernel, *map(array_of, tensors)))
        except PaddleError as error:
            error.op = error.op or name
            raise

    return call


def _view(operation: Operation, tracked: bool, staged: StagedFunction | None) -> EagerPlan:
    """Without `staged`, a tracked view is a slice, which has a node of its own."""

    def plan(kernel: Callable[..., Any], step: ViewStep, sizes: tuple[Any, ...]) -> EagerPlan:
        def call(tensors: list[Tensor]) -> Tensor:
            data: Any = share(tensors[0])
            out = wrap(kernel(data) if data.device == CPU else data.viewed(at_sizes(operation, sizes)))
            if np.may_share_memory(out._data, data):
                link(out, tensors[0], step)
            if staged is not None:
                staged.record(tensors, [out], sizes)
            elif tracked:
                attach(out, (SliceNode(tensors[0], step), 0))
            return out

        return call

    return deferred(plan, bind_kernel(operation), (operation.op, operation.args[1:]), signature())


def _view_steps(body: Callable[..., Any], args: tuple[Any, ...]) -> EagerPlan:
    """A composite view runs its steps one by one, so that each shares storage."""
    fill = _filler(args)
    return lambda tensors: body(*fill(tensors))
