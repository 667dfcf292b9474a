"""In-place changes of a tensor: writes to its elements, and moves to another shape, dtype or storage."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddlewheel.ir.dims import shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.op import Op
from paddlewheel.support import probes
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.support.tracebacks import shorten_traceback
from paddlewheel.tensor.autocast import without_autocast
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.copying import copy_into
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
from paddlewheel.tensor.tensor import Tensor, is_symbolic, storage_of, wrap, wrap_value
from paddlewheel.tensor.views import DETACHED, is_contiguous, is_untracked_array

_FLOAT32, _FLOAT64 = DType.FLOAT32.numpy, DType.FLOAT64.numpy
_LEAF_WRITTEN = (
    "Leaf Var that doesn't stop gradient can't use inplace strategy: its gradient would be that of "
    "a value that no longer exists. Write under paddle.no_grad(), or to a clone"
)


def write(target: Tensor, value: Tensor, is_counted: bool = True) -> Tensor:
    """Put `value`, which has the shape and dtype of `target`, in its place. Returns `target`.

    `is_counted` tells whether this adds to `Storage.inplace_version`.
    """
    array, source = target._data, value._data
    is_fitting = array.shape == source.shape and array.dtype is source.dtype
    if is_fitting and is_untracked_array(target) and is_untracked_array(value):
        copy_into(array, source)
        storage_of(target).mark_written(is_counted)
        return target
    return _write_with_history(target, value, is_counted)


@without_autocast
def _write_with_history(target: Tensor, value: Tensor, is_counted: bool) -> Tensor:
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


def update_directly(op: Op[..., Tensor], target: object, other: object) -> bool:
    """`target[...] = op(target, other)` in one pass, for an op whose kernel is a ufunc that keeps floats.

    Tells whether that was done. Gradients, promotion and errors are left to `in_place`.
    """
    if not isinstance(target, Tensor) or not is_untracked_array(target) or probes.active is not None:
        return False
    array = target._data
    if (dtype := array.dtype) is not _FLOAT32 and dtype is not _FLOAT64:
        return False
    if isinstance(other, Tensor):
        if not is_untracked_array(other) or other._data.dtype is not dtype:
            return False
        other = other._data
    elif type(other) is not float:
        return False
    assert op.array_kernel is not None
    try:
        silenced().run(op.array_kernel, array, other, array)
    except ValueError:  # the shapes do not fit, and nothing was written
        return False
    storage_of(target).mark_written()
    return True


@without_autocast
def in_place(function: Callable[..., Tensor], target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`target[...] = function(target, ...)`: the in-place form of any function."""
    operands: Sequence[Any] = (target, *args)
    if context.grad_enabled and any(map(_is_tracked, (*operands, *kwargs.values()))):
        operands = [_preserved(arg, target) for arg in operands]
        kwargs = {name: _preserved(arg, target) for name, arg in kwargs.items()}
    try:
        return write(target, function(*operands, **kwargs))
    except Exception as error:
        shorten_traceback(error)
        raise


def _is_tracked(arg: object) -> bool:
    return isinstance(arg, Tensor) and not arg.stop_gradient


def _preserved(arg: Any, target: Tensor) -> Any:
    """The backward pass may need the old value of what is about to be overwritten."""
    if not isinstance(arg, Tensor) or storage_of(arg) is not storage_of(target):
        return arg
    if context.recorder is None or not is_symbolic(arg):
        return core_ops.assign(arg)
    return snapshot(context.recorder.symbolic(arg))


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
        if views_former and result._view is not None and result._view is not DETACHED:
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
