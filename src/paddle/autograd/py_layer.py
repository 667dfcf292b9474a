"""Operations whose gradient is written by hand."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from paddle.autograd.backward_mode import as_gradient, as_operands
from paddlewheel.capture.custom_results import with_custom_gradient
from paddlewheel.capture.structure import tree_leaves, tree_map, unflatten_node
from paddlewheel.ir.graph import TensorType, find
from paddlewheel.ops.control.control_flow import Gradients
from paddlewheel.ops.creation.constants import full
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tape import attach, is_leaf, snapshot
from paddlewheel.tensor.tensor import Tensor, storage_of

__all__ = ["Function", "PyLayer", "PyLayerContext"]


class PyLayerContext:
    """What one call of a PyLayer's `forward` passes on to its `backward`. It takes any attribute."""

    container: tuple[Any, ...] = ()
    non_differentiable: tuple[Tensor, ...] = ()
    not_inplace_tensors: tuple[Tensor, ...] = ()
    materialize_grads = True

    def save_for_backward(self, *tensors: Any) -> None:
        """Keep tensors for `saved_tensor`. The backward pass refuses any that were written to since."""
        self.container = tensors

    def saved_tensor(self) -> tuple[Any, ...]:
        """What `save_for_backward` was given."""
        return self.container

    def mark_non_differentiable(self, *args: Tensor) -> None:
        """No gradient flows through these results."""
        self.non_differentiable = args

    def mark_not_inplace(self, *args: Tensor) -> None:
        """Where `forward` writes to one of these inputs and returns it, the result is a new tensor."""
        self.not_inplace_tensors = args

    def set_materialize_grads(self, value: bool) -> None:
        """Whether `backward` gets zeros, or else None, for a result that has no gradient."""
        self.materialize_grads = value

    def set_grad_in_dtype_consistent(self, flag: bool) -> None:
        """Whether gradients are cast to their results' dtypes. Here they always have those already."""


class PyLayer:
    """Subclass it with static methods `forward(ctx, ...)` and `backward(ctx, ...)`, and call `apply`."""

    @staticmethod
    def forward(ctx: PyLayerContext, *args: Any, **kwargs: Any) -> Any:
        """Compute a tensor, or a list or tuple with tensors in it. No gradients are recorded in here."""
        raise Unimplemented("a subclass must define `forward`", "PyLayer")

    @staticmethod
    def backward(ctx: PyLayerContext, *args: Any) -> Any:
        """From a gradient for each tensor result, give one or None for each tensor argument."""
        raise Unimplemented("a subclass must define `backward`", "PyLayer")

    @classmethod
    def apply(cls, /, *args: Any, **kwargs: Any) -> Any:
        """`forward(ctx, *args, **kwargs)`, with `backward` as its gradient."""
        return apply_with_gradient(cls.__name__, cls.forward, cls.backward, args, kwargs)


Function = PyLayer


def apply_with_gradient(
    name: str,
    forward: Callable[..., Any],
    backward: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any],
) -> Any:
    """`forward(ctx, *args, **kwargs)`, whose results have `backward` as their gradient."""
    ctx, arguments = PyLayerContext(), [*args, *kwargs.values()]
    given: list[Tensor] = find(Tensor, arguments)
    is_tracked = context.grad_enabled and any(not x.stop_gradient and x.dtype.is_inexact for x in given)
    inputs = [snapshot(_as_operand(x)) for x in given] if is_tracked else []
    versions = {id(x): storage_of(_as_operand(x)).version for x in given}
    with context.using(grad_enabled=False):
        result = context.callee(forward)(ctx, *args, **kwargs)
    returned = list(result) if isinstance(result, list | tuple) else [result]
    values: list[Tensor] = find(Tensor, returned)
    if not values:
        raise InvalidArgument(f"`forward` must return a Tensor, but returned {type(result).__name__}", name)
    if not is_tracked:
        return result

    rule = _FlatBackward(name, backward, ctx, arguments, returned)
    saved = [leaf for leaf in tree_leaves(ctx.container) if isinstance(leaf, Tensor)]
    constant, copied = set(map(id, ctx.non_differentiable)), set(map(id, ctx.not_inplace_tensors))
    written = {id(x) for x in given if storage_of(_as_operand(x)).version != versions[id(x)]} - copied
    # As in Paddle, an input that is returned as it is takes the new history too. A leaf or a view cannot.
    returned_inputs = (
        {id(x) for x in given if _as_operand(x)._view is None and not is_leaf(_as_operand(x))}
        - written
        - copied
    )
    ctx.container = ctx.non_differentiable = ctx.not_inplace_tensors = ()

    def finish(value: Tensor, output: Tensor) -> Tensor:
        if id(value) in constant or not value.dtype.is_inexact:
            attach(output, None)
        if id(value) in returned_inputs and not output.stop_gradient:
            output = write(value, output, is_counted=False)
        return write(value, output) if id(value) in written else output

    unchanged = constant | (versions.keys() - written)
    final = with_custom_gradient(
        values, inputs, saved, rule, name, arguments=given, keep_history=unchanged, finish=finish
    )
    return _with_tensors(result, iter(final))


class _FlatBackward:
    """A user's `backward` as a function of flat lists. It keeps no tensor alive by itself."""

    def __init__(
        self, name: str, backward: Callable[..., Any], ctx: PyLayerContext, arguments: Any, returned: Any
    ) -> None:
        self._name, self._backward, self._ctx = name, backward, ctx
        self._inputs, self._results = _slots(arguments), _slots(returned)
        self._needed = max(
            (
                position + 1
                for position, slot in enumerate(self._inputs)
                if any(x.is_tracked for x in slot.members)
            ),
            default=0,
        )
        self._container = tree_map(
            lambda leaf: _SAVED_TENSOR if isinstance(leaf, Tensor) else leaf, ctx.container
        )

    def __call__(self, cotangents: Gradients, saved: Sequence[Tensor]) -> Gradients:
        ctx, gradients, kept = self._ctx, iter(cotangents), iter(saved)

        def cotangent(type: TensorType) -> Tensor | None:
            gradient = next(gradients)
            return full(type.dims, 0, type.dtype) if gradient is None and ctx.materialize_grads else gradient

        grouped = [slot.shaped([cotangent(x.type) for x in slot.members]) for slot in self._results]
        ctx.container = tree_map(lambda leaf: next(kept) if leaf is _SAVED_TENSOR else leaf, self._container)
        try:
            return self._flattened(context.callee(self._backward)(ctx, *grouped))
        finally:
            ctx.container = ()

    def _flattened(self, returned: Any) -> Gradients:
        given = list(returned) if isinstance(returned, list | tuple) else [returned]
        slots = self._inputs
        if len(slots) == 1 and slots[0].is_list and not isinstance(next(iter(given), None), list | tuple):
            given = [returned]
        if not self._needed <= len(given) <= len(slots):
            raise InvalidArgument(
                f"`backward` must return {len(slots)} gradients, one for each tensor argument of `forward`, "
                f"but returned {len(given)}",
                self._name,
            )
        flat: list[Tensor | None] = []
        for slot, entry in zip(slots, given + [None] * len(slots)):
            parts = [None] * len(slot.members) if entry is None else list(tree_leaves(entry))
            if len(parts) != len(slot.members):
                raise InvalidArgument(
                    f"`backward` returned {len(parts)} gradients for {len(slot.members)} tensors",
                    self._name,
                )
            flat += [
                as_gradient(part, x.type, self._name) if part is not None and x.is_tracked else None
                for part, x in zip(parts, slot.members)
            ]
        return flat


_SAVED_TENSOR = object()
"""Stands for a tensor in the nest that `save_for_backward` was given."""


class _Member(NamedTuple):
    type: TensorType
    is_tracked: bool


class _Slot(NamedTuple):
    """An argument or a result that has a gradient: a tensor, or a list of them."""

    members: list[_Member]
    is_list: bool

    def shaped(self, gradients: list[Tensor | None]) -> Any:
        return gradients if self.is_list else gradients[0]


def _slots(values: Sequence[Any]) -> list[_Slot]:
    slots = (
        _Slot(
            [
                _Member(x.tensor_type, x._tracked and x.dtype.is_inexact)
                for x in map(_as_operand, find(Tensor, [value]))
            ],
            not isinstance(value, Tensor),
        )
        for value in values
    )
    return [slot for slot in slots if slot.members]


def _as_operand(x: Tensor) -> Tensor:
    """`x` with its history up to date; while recording, what stands for it."""
    return as_operands(x, "PyLayer")[0]


def _with_tensors(value: Any, tensors: Iterator[Tensor]) -> Any:
    """The nest `value`, with the next of `tensors` in place of each of its own."""
    if isinstance(value, list | tuple):
        return unflatten_node(type(value), [_with_tensors(part, tensors) for part in value])
    return next(tensors) if isinstance(value, Tensor) else value
