"""Views.

A view remembers its base and the steps that made it. A write through it is scattered into the base, and
other views are derived again when next read. That turns mutation into single assignments while recording,
and gives eager tensors the right history.
"""

from __future__ import annotations

import math
import weakref
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from paddlewheel.ir.dims import Dim, Extent
from paddlewheel.ir.graph import substitute
from paddlewheel.ir.layout import Layout
from paddlewheel.ir.op import Op
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.tape import (
    edge_of,
    is_leaf,
    reattach,
)
from paddlewheel.tensor.tensor import Tensor, alias, is_symbolic, storage_of, wrap

ViewStep: TypeAlias = tuple[Op[..., Tensor], tuple[Any, ...]]
"""A view op and its attributes."""

_PLACEHOLDER_SIZE = 720_720  # for an unknown size; divisible by 1 to 16, so that usual reshapes succeed


class BaseRef:
    """The reference to a base that all its views share, so that `transform` can swap it for all at once."""

    __slots__ = ("__weakref__", "base")

    def __init__(self, base: Tensor) -> None:
        self.base = base


@dataclass(slots=True, eq=False, repr=False)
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
        base = self.base_ref.base
        version = (base._storage or storage_of(base)).version
        if version == self.version or not self.is_live:
            return
        if (symbolic := is_symbolic(tensor)) != (context.recorder is not None):
            return
        self.version = version
        if symbolic or (self.differentiable and not is_leaf(base)):
            current = self.derive(base)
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


DETACHED = View(BaseRef(wrap(np.empty(0))), (), 0, False)
"""Every eager view without history. Memory alone keeps it up to date, and it keeps no other tensor alive."""


def link(view: Tensor, parent: Tensor, step: ViewStep) -> None:
    """Make `view` the view of `parent` that `step` describes."""
    storage = view._storage = parent._storage or storage_of(parent)
    earlier = parent._view
    differentiable = context.grad_enabled and step[0] is not core_ops.detach
    if not differentiable and not is_symbolic(parent):
        view._view = DETACHED
        return
    if earlier is not None and (earlier.differentiable or not differentiable):
        view._view = View(earlier.base_ref, (*earlier.steps, step), storage.version, differentiable)
    else:  # a detached view has a history of its own, so it is the base of its views
        base_ref = parent._base_ref() if parent._base_ref else None
        if base_ref is None:
            base_ref = BaseRef(parent)
            parent._base_ref = weakref.ref(base_ref)
        view._view = View(base_ref, (step,), storage.version, differentiable)
    if (recorder := context.recorder) is not None and not recorder.has_live_views:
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
    owner = alias(tensor)  # an eager view without history knows no base
    owner._data = whole
    return owner


def is_untracked_array(tensor: Tensor) -> bool:
    """Whether ops on the tensor are neither recorded nor differentiated, so that NumPy can do them."""
    if context.recorder is not None or type(tensor._data) is not np.ndarray:
        return False
    return (tensor._view is None and not tensor._tracked) or not context.grad_enabled or tensor.stop_gradient


def would_alias(parent: Tensor, step: ViewStep) -> bool:
    """Whether eager mode could take this step without a copy, which a recorded program must mirror."""
    return parent._view is None or _layout(parent._view, step) is not None


def is_contiguous(tensor: Tensor) -> bool:
    """Whether users would find the elements in row-major order and without gaps, in any mode."""
    if not is_symbolic(tensor):
        return tensor._data.flags.c_contiguous or not storage_of(tensor).shared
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


_placeholders: weakref.WeakKeyDictionary[Dim, Extent] = weakref.WeakKeyDictionary()
"""Kept between calls, since each layer's sizes hold those of all layers before it."""


def _placeholder(dim: Dim) -> object:
    return dim.evaluate(lambda _: _PLACEHOLDER_SIZE, _placeholders)
