"""The autodiff tape: its nodes, and the history, hooks and accumulated gradient of a tensor."""

from __future__ import annotations

import itertools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from paddlewheel.ir.dtypes import from_numpy
from paddlewheel.ir.graph import Value
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.devices import CPU, on_device
from paddlewheel.tensor.mode import TAPE, graph_break
from paddlewheel.tensor.row_sparse import RowSparse
from paddlewheel.tensor.tensor import Tensor, alias, is_symbolic, on_device_of, storage_of, wrap, wrap_value

if TYPE_CHECKING:
    from paddlewheel.tensor.views import ViewStep

Hook: TypeAlias = Callable[[Tensor], Tensor | None]

_sequence_numbers = itertools.count()
_SMALL = 1 << 16  # the most elements that NumPy fills or copies sooner than a dispatched op


class Node:
    """One step of a computation. It points at its inputs' nodes only, so a graph has no cycles to collect."""

    hooks: dict[int, dict[int, Hook]] | None = None
    """By result: functions that see its gradient, and may replace it."""
    receivers: dict[int, weakref.ref[Tensor]] | None = None
    """By result: the tensor whose `grad` collects its gradient. That is a leaf, or one that retains it."""

    def __init__(self, edges: Sequence[Edge | None], result_count: int) -> None:
        self.edges = edges
        self.result_count = result_count
        self.sequence_number = next(_sequence_numbers)
        """Larger than those of its inputs' nodes, so that descending order is a topological one."""

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        """A gradient for each edge that is `wanted`, from those of the results."""
        raise NotImplementedError

    def release(self) -> None:
        """Drop what was saved for `backward`."""


Edge: TypeAlias = tuple[Node, int]
"""A node, and the number of one of its results."""


class IdentityNode(Node):
    """Passes a gradient on unchanged, so that a tensor has hooks and receivers of its own."""

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        return [None if gradient is None else as_borrowed(gradient) for gradient in gradients]


def identity_edge(edge: Edge | None) -> Edge:
    """An edge to a new node that only passes its gradient on to `edge`."""
    return IdentityNode([edge], 1), 0


class SliceNode(Node):
    """An eager slice of a tensor.

    The backward pass adds the gradients of all slices of a tensor into one total, in place. Padding each to
    the whole shape would make a loop over the rows of a tensor quadratic.
    """

    def __init__(self, whole: Tensor, step: ViewStep) -> None:
        Node.__init__(self, (edge_of(whole),), 1)
        data = whole._data
        self.shape, self.dtype, self.device, self.step = data.shape, data.dtype, data.device, step

    def zeros(self) -> Tensor:
        if self.device == CPU and math.prod(self.shape) <= _SMALL:
            return wrap(np.zeros(self.shape, self.dtype))
        with context.using(device=self.device):
            return core_ops.full(self.shape, 0, from_numpy(self.dtype))

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        op, attributes = self.step
        assert op.scatter is not None
        return [op.scatter(self.zeros(), gradients[0], *attributes)]

    def add_into(self, total: Tensor, gradient: Tensor) -> None:
        op, attributes = self.step
        if self.device == CPU:
            array = op.array_view(total._data, *attributes)  # type: ignore[attr-defined]
            silenced().run(np.add, array, gradient._data, array)
        else:
            part = op(total, *attributes)
            np.copyto(part._data, (part + gradient)._data)


class ToDeviceNode(Node):
    """A copy on another device, whose gradient goes back to `source`."""

    def __init__(self, edge: Edge | None, source: str) -> None:
        super().__init__([edge], 1)
        self.source = source

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        return [
            None if gradient is None else to_device(as_borrowed(gradient), self.source)
            for gradient in gradients
        ]


def to_device(tensor: Tensor, device: str) -> Tensor:
    """The tensor itself if it is there or is being recorded; else a copy that gradients flow through."""
    if context.recorder is not None or is_symbolic(tensor) or tensor._data.device == device:
        return tensor
    moved = wrap(on_device(tensor._data, device))
    if context.grad_enabled and not tensor.stop_gradient:
        attach(moved, (ToDeviceNode(edge_of(tensor), tensor._data.device), 0))
    return moved


def edge_of(tensor: Tensor) -> Edge | None:
    """Where the gradient of `tensor` goes, or None if it takes none."""
    if not tensor._tracked:
        return None
    if tensor._edge is None:
        if not tensor.dtype.is_inexact:
            return None
        tensor._edge = (Node((), 1), 0)
        tensor._edge[0].receivers = {0: weakref.ref(tensor)}
    return tensor._edge


def is_leaf(tensor: Tensor) -> bool:
    """Whether the tensor has no history to pass a gradient on to."""
    return tensor.stop_gradient or tensor._edge is None or not tensor._edge[0].edges


def attach(tensor: Tensor, edge: Edge | None) -> Tensor:
    """Give `tensor` the history `edge`."""
    tensor._edge, tensor._tracked = edge, edge is not None
    return tensor


def reattach(tensor: Tensor, edge: Edge | None) -> None:
    """Give `tensor` a new history. If it retained its gradient, it goes on doing so."""
    node, index = tensor._edge or (None, 0)
    retained = node and node.edges and node.receivers and node.receivers.pop(index, None)
    attach(tensor, edge)
    if retained:
        retain_gradient(tensor)


def snapshot(tensor: Tensor) -> Tensor:
    """The tensor as it is now, with its history: later in-place ops on a symbolic tensor leave it alone."""
    return attach(wrap_value(tensor._data) if is_symbolic(tensor) else alias(tensor), edge_of(tensor))


def retain_gradient(tensor: Tensor) -> None:
    """Have backward passes fill `tensor._grad`, as they do for a leaf."""
    graph_break(TAPE)
    if edge := edge_of(tensor):
        node, index = edge
        node.receivers = {**(node.receivers or {}), index: weakref.ref(tensor)}


def add_hook(edge: Edge, hook: Hook) -> Callable[[], bool]:
    """Register a hook. Returns a function that removes it, and tells whether it was still there."""
    graph_break(TAPE)
    node, index = edge
    node.hooks = node.hooks or {}
    hooks, key = node.hooks.setdefault(index, {}), next(_sequence_numbers)
    hooks[key] = hook
    return lambda: hooks.pop(key, None) is not None


def hook_leaf(tensor: Tensor, hook: Hook) -> None:
    """Hook a parameter for good, even a frozen one, which may be trained later."""
    was_tracked, tensor._tracked = tensor._tracked, True
    if edge := edge_of(tensor):
        add_hook(edge, hook)
    tensor._tracked = was_tracked


def gradient_of(tensor: Tensor) -> Tensor | None:
    """What backward passes have added up for `tensor`."""
    if context.recorder is not None:
        graph_break(TAPE)
    if tensor._grad is None and tensor._grad_is_zero:
        with on_device_of(tensor):
            tensor._grad = core_ops.full(tensor.dims, 0, tensor.dtype)
    return tensor._grad


def clear_gradient(tensor: Tensor, to_zero: bool) -> None:
    """Forget the gradient. With `to_zero`, a dense one that existed reads as zeros from now on."""
    graph_break(TAPE)
    if type(tensor._grad) is RowSparse:
        tensor._grad, tensor._grad_is_zero = None, False
        return
    tensor._grad_is_zero = to_zero and (tensor._grad is not None or tensor._grad_is_zero)
    if tensor._grad is not None and (held := take_gradient(tensor)) is not None and to_zero:
        with on_device_of(held):
            overwrite_gradient(held, core_ops.full(held.dims, 0, held.dtype))


def take_gradient(tensor: Tensor) -> Tensor | None:
    """Empty `tensor._grad`. Returns the gradient if someone else still holds it or a view of it.

    Paddle adds to a gradient and clears it in place. Only such a holder can tell, so only then do we.
    """
    gradient, tensor._grad = tensor._grad, None
    assert gradient is not None
    if gradient._storage is not None and gradient._storage.shared:
        return gradient
    reference = weakref.ref(gradient)
    del gradient
    return reference()


def overwrite_gradient(gradient: Tensor, value: Tensor) -> None:
    np.copyto(gradient._data, value._data)
    storage_of(gradient).mark_written()


def as_borrowed(tensor: Tensor) -> Tensor:
    """`tensor` as a gradient to pass on without a copy, marked so that nobody takes it as their own."""
    if type(tensor._data) is Value:
        return snapshot(tensor)
    lent = snapshot(tensor) if tensor._tracked else alias(tensor)
    lent._borrowed = True
    return lent


def as_owned(gradient: Tensor) -> Tensor:
    """`gradient` as a tensor that users may keep and write: a copy, if it is borrowed."""
    data = gradient._data
    if not gradient._borrowed:
        return snapshot(gradient) if type(data) is Value else gradient
    if type(data) is np.ndarray and data.size <= _SMALL and not gradient._tracked:
        return wrap(data.copy("K"))
    return core_ops.assign(gradient)
