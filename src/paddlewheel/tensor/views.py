"""Views and in-place writes.

A view remembers its base and the steps that made it. A write through it is scattered into the base, and
other views are derived again when next read. That turns mutation into single assignments while recording,
and gives eager tensors the right history.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.ir.dims import Dim, shapes_differ
from paddlewheel.ir.graph import substitute
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.op import Op
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.support.tracebacks import shorten_traceback
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.tape import (
    attach,
    edge_of,
    identity_edge,
    is_leaf,
    reattach,
    retain_gradient,
    snapshot,
)
from paddlewheel.tensor.tensor import Tensor, alias, is_symbolic, storage_of, wrap, wrap_value

ViewStep: TypeAlias = tuple[Op[..., Tensor], tuple[Any, ...]]
"""A view op and its attributes."""

_PLACEHOLDER_SIZE = 720_720  # for an unknown size; divisible by 1 to 16, so that usual reshapes succeed
_LEAF_WRITTEN = (
    "Leaf Var that doesn't stop gradient can't use inplace strategy: its gradient would be that of "
    "a value that no longer exists. Write under paddle.no_grad(), or to a clone"
)


@dataclass(slots=True, weakref_slot=True)
class BaseRef:
    """The reference to a base that all its views share, so that `transform` can swap it for all at once."""

    base: Tensor


@dataclass(slots=True)
class View:
    """How a tensor derives from its base."""

    base_ref: BaseRef
    steps: tuple[ViewStep, ...]
    version: int
    """The version of the storage that the view's value and history belong to."""
    differentiable: bool
    """It follows the history of its base: it is not detached, and was made with gradients enabled."""
    is_live: bool = True
    """False in a Program, where a view has the layout of its base, but a write to either leaves the other."""

    @property
    def base(self) -> Tensor:
        return self.base_ref.base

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
        if version == self.version or not self.is_live or symbolic != (context.recorder is not None):
            return
        self.version = version
        if symbolic or (self.differentiable and not is_leaf(self.base)):
            current = self.derive(self.base)
            if symbolic:
                tensor._data = current._data
            is_stopped = tensor._edge is not None and not tensor._tracked
            if current._tracked and not is_stopped:
                reattach(tensor, edge_of(current))

    def scatter(self, changed: Tensor) -> Tensor:
        """The base, as it is once the view holds `changed`."""
        parents = [self.base]
        for op, attributes in self.steps[:-1]:
            parents.append(op(parents[-1], *attributes))
        for parent, (op, attributes) in zip(reversed(parents), reversed(self.steps)):
            assert op.scatter is not None
            changed = op.scatter(parent, changed, *attributes)
        return changed


def link(view: Tensor, parent: Tensor, step: ViewStep) -> None:
    """Make `view` the view of `parent` that `step` describes."""
    storage = view._storage = storage_of(parent)
    earlier = parent._view
    differentiable = context.grad_enabled and step[0] is not core_ops.detach
    if not differentiable and not is_symbolic(parent):  # it must not keep the parent's history alive
        view._view = View(BaseRef(alias(parent)), (step,), storage.version, False)
    elif earlier is not None and (earlier.differentiable or not differentiable):
        view._view = View(earlier.base_ref, (*earlier.steps, step), storage.version, differentiable)
    else:  # a detached view has a history of its own, so it is the base of its views
        base_ref = parent._base_ref() if parent._base_ref else None
        if base_ref is None:
            base_ref = BaseRef(parent)
            parent._base_ref = weakref.ref(base_ref)
        view._view = View(base_ref, (step,), storage.version, differentiable)
    if context.recorder is not None and not context.recorder.has_live_views:
        view._view.is_live = step[0] is core_ops.detach and (earlier is None or earlier.is_live)


def owner_of(tensor: Tensor) -> Tensor:
    """The tensor that has all of the memory which `tensor` views, with the history that `tensor` follows."""
    view, whole = tensor._view, storage_of(tensor).whole
    if view is None:
        return tensor
    if view.differentiable:
        return owner_of(view.base)
    if whole is None:
        return core_ops.detach(owner_of(view.base))
    owner = alias(tensor)  # an eager view without history knows only its parent
    owner._data = whole
    return owner


def is_untracked_array(tensor: Tensor) -> bool:
    """Whether ops on the tensor are neither recorded nor differentiated, so that NumPy can do them."""
    if context.recorder is not None or type(tensor._data) is not np.ndarray:
        return False
    return not context.grad_enabled or tensor.stop_gradient


def would_alias(parent: Tensor, step: ViewStep) -> bool:
    """Whether eager mode could take this step without a copy, which a recorded program must mirror."""
    return parent._view is None or _layout(parent._view, step) is not None


def is_contiguous(tensor: Tensor) -> bool:
    """Whether users would find the elements in row-major order and without gaps, in any mode."""
    if not is_symbolic(tensor):
        return not storage_of(tensor).shared or tensor._data.flags.c_contiguous
    if tensor._view is None:
        return True
    layout = _layout(tensor._view)
    flat = layout and layout.reshaped((math.prod(layout.shape),))
    return flat is not None and flat.strides == (flat.itemsize,)


def _layout(view: View, *further: ViewStep) -> Layout | None:
    if view.base._view is not None:
        return _layout(view.base._view, *view.steps, *further)
    dims, steps = substitute(Dim, _placeholder, (view.base.dims, (*view.steps, *further)))
    layout: Layout | None = Layout.dense(dims, view.base.dtype.itemsize)
    for op, attributes in steps:
        layout = layout and op.restride(layout, *attributes)
    return layout


def _placeholder(dim: Dim) -> object:
    return dim.evaluate(lambda _: _PLACEHOLDER_SIZE)


@without_autocast
def write(target: Tensor, value: Tensor, is_counted: bool = True) -> Tensor:
    """Put `value`, which has the shape and dtype of `target`, in its place. Returns `target`.

    `is_counted` tells whether this adds to `Storage.inplace_version`.
    """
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
        if base._view is not None and not base._view.is_live:
            base._view = base._storage = None
    view = base._view
    if view is not None and view.differentiable:
        base = view.base
    tracked = context.grad_enabled and not (base.stop_gradient and value.stop_gradient)
    if recorder is None and tracked and base._tracked and is_leaf(base):
        raise InvalidArgument(_LEAF_WRITTEN)
    if view is not None and base is view.base and (tracked or recorder is not None):
        value = view.scatter(value)
    elif recorder is None:
        base = target
    if recorder is None:
        np.copyto(base._data, value._data)
    else:
        root, contents = base, value
        while (
            outer_view := root._view
        ) is not None:  # past a detached view, elements change but no history does
            with context.using(grad_enabled=False):
                root, contents = outer_view.base, outer_view.scatter(contents)
        recorder.rebind(root, contents._data)
    storage_of(base).mark_written(is_counted)
    if tracked and base.dtype.is_inexact:  # even a constant gets a node, which the views of `base` follow
        reattach(base, identity_edge(edge_of(value)))
    return target


@without_autocast
def in_place(function: Callable[..., Tensor], target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`target[...] = function(target, ...)`: the in-place form of any function."""

    def preserved(arg: Any) -> Any:
        """The backward pass may need the old value of what is about to be overwritten."""
        if not isinstance(arg, Tensor) or storage_of(arg) is not storage_of(target):
            return arg
        if context.recorder is None or not is_symbolic(arg):
            return core_ops.assign(arg)
        return snapshot(context.recorder.symbolic(arg))

    operands = [target, *args]
    tensors = [arg for arg in (*operands, *kwargs.values()) if isinstance(arg, Tensor)]
    if context.grad_enabled and not all(tensor.stop_gradient for tensor in tensors):
        operands = [preserved(arg) for arg in operands]
        kwargs = {name: preserved(arg) for name, arg in kwargs.items()}
    try:
        return write(target, function(*operands, **kwargs))
    except Exception as error:
        shorten_traceback(error)
        raise


def is_from_outside(tensor: Tensor) -> bool:
    """Whether a recording is under way, and `tensor` is not one that it computed."""
    recorder = context.recorder
    return recorder is not None and (
        recorder.symbolic(tensor) is not tensor
        or any(x.current is tensor for x in recorder.captures.values())
    )


def _former_self(tensor: Tensor) -> Tensor:
    former = wrap_value(tensor._data) if is_symbolic(tensor) else wrap(tensor._data)
    former._storage, former._view = storage_of(tensor), tensor._view
    former._edge, former._tracked = edge_of(tensor), tensor._tracked
    return former


def share_storage(target: Tensor, source: Tensor) -> None:
    """Make `target` a tensor over the elements of `source`, with their shape and dtype.

    It keeps its history. Its views, and what a backward pass saved of it, keep the former elements.
    """
    shared, former = core_ops.detach(source), _former_self(target)
    if base_ref := target._base_ref and target._base_ref():
        base_ref.base, former._base_ref = former, target._base_ref
    storage = storage_of(shared)
    if storage is former._storage:  # whoever remembers the storage and its version must notice the move
        storage.mark_written(is_counted=False)
    whole = storage.whole
    has_all = whole is not None and whole.nbytes == shared._data.nbytes and is_contiguous(shared)
    target._data, target._storage = shared._data, storage
    target._view, target._base_ref = None if has_all else shared._view, None
    if target.tensor_type != former.tensor_type:
        target._grad, target._grad_is_zero = None, False


def transform(function: Callable[..., Tensor], target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Turn `target` into `function(target, ...)`: the in-place form of a change of shape or dtype.

    No element is written. A stand-in takes over what `target` was, so its views and the tape see no change.
    """
    recorder = context.recorder
    if is_from_outside(target):
        raise Unimplemented("a program cannot change the shape or dtype of an outside tensor in place")
    is_source = not target.stop_gradient and is_leaf(target)
    if is_source and context.grad_enabled and recorder is None:
        raise InvalidArgument(_LEAF_WRITTEN)
    former = _former_self(target)
    with context.using(grad_enabled=context.grad_enabled or not is_source):
        result = function(former, *args, **kwargs)
    views_former = result._storage is former._storage
    if base_ref := target._base_ref and target._base_ref():
        base_ref.base = former
        if views_former and result._view is not None:
            result._view.base_ref = base_ref
        former._base_ref = target._base_ref
    elif views_former and former._view is None and not is_symbolic(target) and is_contiguous(result):
        result._view = None  # nothing else sees the former tensor, so a chain of changes leaves no trail
    edge = former._edge
    retained = edge and edge[0].receivers and edge[0].receivers.pop(edge[1], None)
    target._data, target._storage, target._view = result._data, result._storage, result._view
    target._base_ref, target._grad, target._grad_is_zero = None, None, False
    attach(target, edge_of(result))
    target._tracked |= is_source
    if retained:
        retain_gradient(target)
    return target
