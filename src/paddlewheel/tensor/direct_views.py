"""Views that arrays make directly in eager mode, so that no shape or index needs a plan."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from paddlewheel.ir.graph import Array, TensorType, Value
from paddlewheel.ir.op import Op
from paddlewheel.support import probes
from paddlewheel.support.probes import Event
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.dispatch import DispatchedOp
from paddlewheel.tensor.tape import Edge, Node, SliceNode, as_borrowed, edge_of
from paddlewheel.tensor.tensor import Tensor, share, storage_of, wrap
from paddlewheel.tensor.views import DETACHED, ViewStep, link

P = ParamSpec("P")
R = TypeVar("R")

_new = object.__new__


class ViewOp(DispatchedOp[P, Tensor]):
    """An op that gives one view of its first operand, and skips dispatch where NumPy can make that."""

    array_view: Callable[..., Array | None]
    """`(array, *attributes)` to the op's result. For anything odd it raises or gives None, and the op's own
    rules decide."""
    undo: Callable[..., ViewStep] | None = None
    """If the view has every element, `(shape of the operand, *attributes)` to the step that leads back."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Tensor:
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, self.name, self, *args, **kwargs)
        if args and not kwargs and (view := direct_view(self, args[0], args[1:])) is not None:
            return view
        return super().__call__(*args, **kwargs)


def view_op(
    array_view: Callable[..., Array | None],
    undo: Callable[..., ViewStep] | None = None,
    *,
    is_composite: bool = False,
    **traits: Any,
) -> Callable[[Callable[P, TensorType | Tensor]], ViewOp[P]]:
    """As `primitive` or `composite`, for a `ViewOp`. If there is an `undo`, writes are scattered by it."""

    def scatter(base: Tensor, view: Tensor, *attributes: Any) -> Tensor:
        assert undo is not None
        op, back = undo(base.dims, *attributes)
        return op(view, *back)

    def define(function: Callable[P, TensorType | Tensor]) -> ViewOp[P]:
        traits["decomposition" if is_composite else "type_rule"] = function
        if undo is not None:
            traits["scatter"] = scatter
        op: ViewOp[P] = ViewOp(function.__name__, function, aliases=True, **traits)
        op.array_view, op.undo = array_view, undo
        return op

    return define


def direct_view(op: Any, parent: Any, attributes: tuple[Any, ...]) -> Tensor | None:
    """What `op`, which has the rules of a `ViewOp`, gives; or None if it takes dispatch to find out."""
    if not isinstance(parent, Tensor) or context.recorder is not None:
        return None
    data, storage = parent._data, parent._storage
    if type(data) is Value:
        return None
    if storage is None or storage.whole is None:
        data, storage = share(parent), parent._storage
    try:
        array = op.array_view(data, *attributes)
    except Exception:
        return None
    if array is None:
        return None
    view = _new(Tensor)
    view._data = array
    is_copy = False
    if (owner := array.base) is not data and (owner is None or owner is not data.base):
        is_copy = not np.may_share_memory(array, data)
    if not context.grad_enabled or op is core_ops.detach:
        if not is_copy:
            view._storage, view._view = storage, DETACHED
        return view
    if parent._view is not None:
        parent._view.refresh(parent)
    step = op, attributes
    if not is_copy:
        link(view, parent, step)
    if parent._tracked and (edge := edge_of(parent)):
        node = SliceNode(parent, step) if op.undo is None else ViewNode(edge, data.shape, step)
        view._edge, view._tracked = (node, 0), True
    return view


class ViewNode(Node):
    """A view that has every element of its operand. Its gradient is the view that leads back."""

    def __init__(self, edge: Edge, shape: tuple[int, ...], step: ViewStep) -> None:
        Node.__init__(self, (edge,), 1)
        self.shape, self.step = shape, step

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        (gradient,), (forward, attributes) = gradients, self.step
        assert gradient is not None and isinstance(forward, ViewOp) and forward.undo is not None
        op, attributes = step = forward.undo(self.shape, *attributes)
        data = gradient._data
        if type(data) is Value:
            return [as_borrowed(op(gradient, *attributes))]
        # Users never see this view, so the gradient can keep its private memory order.
        assert op.array_kernel is not None
        lent = wrap(op.array_kernel(data, *attributes))
        lent._borrowed = True
        if context.grad_enabled:
            lent._storage = storage_of(gradient)
            if edge := edge_of(gradient):
                lent._edge, lent._tracked = (ViewNode(edge, data.shape, step), 0), True
        return [lent]


def in_steps(op: Op[..., R], x: Tensor, *attributes: Any) -> R:
    """A composite of views. Where NumPy makes those, the composite needs no plan of its own either."""
    is_array = isinstance(x, Tensor) and type(x._data) is not Value
    if is_array and context.recorder is None and probes.active is None and op.decomposition is not None:
        try:
            return op.decomposition(x, *attributes)
        except Exception:
            pass  # dispatch raises it under the name of the op
    return op(x, *attributes)
