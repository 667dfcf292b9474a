"""Views and in-place writes.

A view remembers its base and the steps that made it. A write through it is scattered into the base, and
other views are derived again when next read. That turns mutation into single assignments while recording,
and gives eager tensors the right history.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.core.autodiff import attach, edge_of, is_leaf, retain_gradient, snapshot
from paddlewheel.core.context import context
from paddlewheel.core.dims import Dim, shapes_differ
from paddlewheel.core.errors import InvalidArgument, InvalidType
from paddlewheel.core.ir import substitute
from paddlewheel.core.layout import Layout
from paddlewheel.core.op import Op
from paddlewheel.core.tensor import OPS, Tensor, is_symbolic, storage_of

Step: TypeAlias = tuple[Op[..., Tensor], tuple[Any, ...]]

_STAND_IN_SIZE = 720_720  # divisible by 1 to 16


@dataclass(slots=True)
class View:
    base: Tensor
    steps: tuple[Step, ...]
    version: int
    """The version of the storage that the view's value and history belong to."""
    differentiable: bool
    """Made with gradients enabled, so it follows the history of its base."""

    def derive(self, base: Tensor) -> Tensor:
        """The same view of another tensor."""
        with context.using(grad_enabled=self.differentiable):
            for op, attributes in self.steps:
                base = op(base, *attributes)
        return base

    def refresh(self, tensor: Tensor) -> None:
        """Catch up with writes to the base."""
        version = storage_of(self.base).version
        symbolic = is_symbolic(tensor)
        if version == self.version or symbolic != (context.recorder is not None):
            return
        self.version = version
        if symbolic or (self.differentiable and not is_leaf(self.base)):
            current = self.derive(self.base)
            if symbolic:
                tensor._data = current._data
            if current._tracked:
                attach(tensor, edge_of(current))

    def scatter(self, changed: Tensor) -> Tensor:
        """The base, as it is once the view holds `changed`."""
        parents = [self.base]
        for op, attributes in self.steps[:-1]:
            parents.append(op(parents[-1], *attributes))
        for parent, (op, attributes) in zip(reversed(parents), reversed(self.steps)):
            assert op.scatter is not None
            changed = op.scatter(parent, changed, *attributes)
        return changed


def link(view: Tensor, parent: Tensor, step: Step) -> None:
    """Make `view` the view of `parent` that `step` describes."""
    storage = view._storage = storage_of(parent)
    earlier = parent._view
    if earlier is None:
        view._view = View(parent, (step,), storage.version, context.grad_enabled)
    else:
        differentiable = context.grad_enabled and earlier.differentiable
        view._view = View(earlier.base, (*earlier.steps, step), storage.version, differentiable)


def would_alias(parent: Tensor, step: Step) -> bool:
    """Whether eager mode could take this step without a copy, which a recorded program must mirror."""
    if parent._view is None:
        return True
    base = parent._view.base
    dims, steps = substitute(Dim, _stand_in, (base.dims, (*parent._view.steps, step)))
    layout: Layout | None = Layout.dense(dims, base.dtype.itemsize)
    for op, attributes in steps:
        layout = layout and op.restride(layout, *attributes)
    return layout is not None


def _stand_in(dim: Dim) -> object:
    return dim.evaluate(lambda _: _STAND_IN_SIZE)


def write(target: Tensor, value: Tensor) -> Tensor:
    """Put `value`, which has the shape and dtype of `target`, in its place. Returns `target`."""
    if shapes_differ(target.dims, value.dims):
        raise InvalidArgument(
            f"cannot write shape {list(value.dims)} in place into shape {list(target.dims)}"
        )
    if target.dtype is not value.dtype:
        raise InvalidType(f"cannot write {value.dtype.label} in place into a {target.dtype.label} tensor")
    recorder = context.recorder
    base = target
    if recorder is not None:
        base, value = recorder.symbolic(target), recorder.symbolic(value)
    view = base._view
    if view is not None and (view.differentiable or recorder is not None):
        base = view.base
    tracked = context.grad_enabled and not (base.stop_gradient and value.stop_gradient)
    if recorder is None and tracked and base._tracked and is_leaf(base):
        raise InvalidArgument(
            "Leaf Var that doesn't stop gradient can't use inplace strategy: its gradient would be that of "
            "a value that no longer exists. Write under paddle.no_grad(), or to a clone"
        )
    if view is not None and base is view.base and (tracked or recorder is not None):
        value = view.scatter(value)
    elif recorder is None:
        base = target
    if recorder is None:
        np.copyto(base._data, value._data)
    else:
        recorder.rebind(base, value._data)
    storage_of(base).mark_written()
    if tracked:
        _inherit_history(base, value)
    return target


def _inherit_history(tensor: Tensor, value: Tensor) -> None:
    receivers = tensor._edge[0].receivers if tensor._edge and not is_leaf(tensor) else None
    retained = tensor._edge and receivers and receivers.pop(tensor._edge[1], None)
    # A leaf's node delivers to the leaf, so the written tensor needs a node of its own in between.
    attach(tensor, edge_of(OPS["assign"](value) if value._tracked and is_leaf(value) else value))
    if retained:
        retain_gradient(tensor)


def in_place(function: Callable[..., Tensor], target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`target[...] = function(target, ...)`: the in-place form of any function."""

    def preserved(arg: Any) -> Any:
        """The backward pass may need the old value of what is about to be overwritten."""
        if not isinstance(arg, Tensor) or storage_of(arg) is not storage_of(target):
            return arg
        return snapshot(arg) if is_symbolic(arg) else OPS["assign"](arg)

    operands = [target, *args]
    tensors = [arg for arg in (*operands, *kwargs.values()) if isinstance(arg, Tensor)]
    if context.grad_enabled and not all(tensor.stop_gradient for tensor in tensors):
        operands = [preserved(arg) for arg in operands]
        kwargs = {name: preserved(arg) for name, arg in kwargs.items()}
    return write(target, function(*operands, **kwargs))
