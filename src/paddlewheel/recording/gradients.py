"""The tape's nodes for recorded ops: this is where gradient rules are applied."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddlewheel.ir.dims import are_known, same_shape
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import TensorType, find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.backward import backpropagate
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.row_sparse import note_parts, noted_parts
from paddlewheel.tensor.tape import Node, attach, edge_of, identity_edge, snapshot
from paddlewheel.tensor.tensor import Tensor, wrap_value


class RuleNode(Node):
    """A recorded op. Values never change, so it keeps all operands and results at no cost."""

    def __init__(self, op: Op[..., Any], args: tuple[Any, ...], result: Any) -> None:
        self.op = op
        self.args = substitute(Tensor, snapshot, args)
        self.operands: list[Tensor] = find(Tensor, self.args)
        self.single = isinstance(result, Tensor)
        self.values = [tensor._data for tensor in find(Tensor, [result])]
        super().__init__([operand._edge for operand in self.operands], len(self.values))

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        rule = self.op.gradient_rule
        if rule is None:
            return _through_decomposition(self.op, self.args, gradients)
        results = tuple(
            attach(wrap_value(value), (self, index) if value.type.dtype.is_inexact else None)
            for index, value in enumerate(self.values)
        )
        args: tuple[Any, ...] = (gradients[0], results[0]) if self.single else (tuple(gradients), results)
        args += self.args
        given = rule(*(substitute(Tensor, _widen, args) if self.op.widens else args))
        by_argument = [given] if isinstance(given, Tensor) else list(given)
        by_operand: list[Tensor | None] = []
        for position, arg in enumerate(self.args):
            gradient = by_argument[position] if position < len(by_argument) else None
            if count := len(find(Tensor, [arg])):
                by_operand += gradient if isinstance(gradient, list | tuple) else [gradient] * count
        found = [
            _fit(gradient, operand) if gradient is not None and is_wanted else None
            for gradient, operand, is_wanted in zip(by_operand, self.operands, wanted)
        ]
        if self.op is core_ops.cast and found[0] is not None:  # mixed precision leaves a gradient row-sparse
            note_parts(found[0], noted_parts(args[0]))
        return found


def _widen(x: Tensor) -> Tensor:
    return core_ops.cast(x, DType.FLOAT32) if x.dtype.is_narrow else x


def _fit(gradient: Tensor, operand: Tensor) -> Tensor:
    """Undo the broadcasting and the promotion that `operand` went through."""
    if not same_shape(gradient.dims, operand.dims):
        gradient = core_ops.sum_to(gradient, operand.dims)
    return gradient if gradient.dtype is operand.dtype else core_ops.cast(gradient, operand.dtype)


def _through_decomposition(
    op: Op[..., Any], args: tuple[Any, ...], gradients: Sequence[Tensor | None]
) -> Sequence[Tensor | None]:
    """Differentiate a composite that was recorded whole. The compiler merges the repeated forward part."""
    operands: list[Tensor] = find(Tensor, args)
    assert context.recorder is not None and op.decomposition is not None
    if op.type_rule is not None and not are_known(size for operand in operands for size in operand.dims):
        return deferred_gradient(op, args, tuple(gradients))
    args = substitute(Tensor, as_source, args)
    start = len(context.recorder.operations)
    with context.using(grad_enabled=True):
        results = list(find(Tensor, [context.recorder.decompose(op, args)]))
    if any(operation.effects for operation in context.recorder.operations[start:]):
        raise Unimplemented("it has an effect, so it needs a gradient rule of its own", op.name)
    seeded = [(result, seed) for result, seed in zip(results, gradients) if seed is not None]
    roots, seeds = zip(*seeded)
    return backpropagate(roots, seeds, find(Tensor, args), create_graph=context.grad_enabled)


def as_source(operand: Tensor) -> Tensor:
    """The same value on a node of its own, to differentiate by. Gradients flow on to `operand`."""
    assert context.recorder is not None
    operand = context.recorder.symbolic(operand)
    source = wrap_value(operand._data)
    return attach(source, identity_edge(edge_of(operand))) if operand.dtype.is_inexact else source


@composite(internal=True)
def deferred_gradient(
    op: Op[..., Any], args: tuple[Any, ...], gradients: tuple[Tensor | None, ...]
) -> tuple[Tensor, ...]:
    """The gradient of a composite that cannot be decomposed until its sizes are known. Nor can this be."""
    found = _through_decomposition(op, args, gradients)
    return tuple(
        core_ops.full(operand.dims, 0, operand.dtype) if gradient is None else gradient
        for gradient, operand in zip(found, find(Tensor, args))
    )


@deferred_gradient.typed
def _(op: Op[..., Any], args: tuple[Any, ...], gradients: object) -> tuple[TensorType, ...]:
    return tuple(operand.tensor_type for operand in find(Tensor, args))
