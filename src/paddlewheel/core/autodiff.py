"""Reverse-mode differentiation over the tape, for eager and symbolic tensors alike."""

from __future__ import annotations

import heapq
import itertools
import operator
import weakref
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from paddlewheel.core.context import context, silenced
from paddlewheel.core.devices import CPU, on_device
from paddlewheel.core.observers import announce, observed_pass, observers
from paddlewheel.core.tensor import OPS, Tensor, alias, beside, is_symbolic, storage_of, wrap, wrap_value

if TYPE_CHECKING:
    from paddlewheel.core.views import Step

Hook: TypeAlias = Callable[[Tensor], Tensor | None]

_births = itertools.count()
_NONES = itertools.repeat(None)


class Node:
    """One step of a computation. It points at its inputs' nodes only, so a graph has no cycles to collect."""

    hooks: dict[int, dict[int, Hook]] | None = None
    """By result: functions that see its gradient, and may replace it."""
    receivers: dict[int, weakref.ref[Tensor]] | None = None
    """By result: the tensor whose `grad` collects its gradient."""

    def __init__(self, edges: Sequence[Edge | None], result_count: int) -> None:
        self.edges = edges
        self.result_count = result_count
        self.birth = next(_births)  # later than all its inputs', which orders the backward pass

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        """A gradient for each edge that is `wanted`, from those of the results."""
        raise NotImplementedError

    def release(self) -> None:
        """Drop what was saved for `backward`."""


Edge: TypeAlias = tuple[Node, int]


class Junction(Node):
    """Passes a gradient on unchanged, so that a tensor has hooks and receivers of its own."""

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        return [None if gradient is None else lend(gradient) for gradient in gradients]


def junction_to(edge: Edge | None) -> Edge:
    return Junction([edge], 1), 0


class Cutout(Node):
    """An eager view of part of a tensor.

    The gradients of all parts are added into one total, where each would otherwise fill the whole shape.
    """

    def __init__(self, whole: Tensor, step: Step) -> None:
        super().__init__([edge_of(whole)], 1)
        self.type, self.step, self.device = whole.tensor_type, step, whole._data.device

    def zeros(self) -> Tensor:
        with context.using(device=self.device):
            return OPS["full"](self.type.dims, 0, self.type.dtype)

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        op, attributes = self.step
        assert op.scatter is not None
        return [op.scatter(self.zeros(), gradients[0], *attributes)]

    def add_into(self, total: Tensor, gradient: Tensor) -> None:
        op, attributes = self.step
        part = op(total, *attributes)
        if self.device == CPU:
            silenced().run(np.add, part._data, gradient._data, out=part._data)
        else:
            np.copyto(part._data, (part + gradient)._data)


class Transfer(Node):
    """A copy on another device, whose gradient goes back to `source`."""

    def __init__(self, edge: Edge | None, source: str) -> None:
        super().__init__([edge], 1)
        self.source = source

    def backward(self, gradients: list[Tensor | None], wanted: tuple[bool, ...]) -> Sequence[Tensor | None]:
        return [
            None if gradient is None else to_device(lend(gradient), self.source) for gradient in gradients
        ]


def to_device(tensor: Tensor, device: str) -> Tensor:
    """The tensor itself if it is there or is being recorded; else a copy that gradients flow through."""
    if context.recorder is not None or is_symbolic(tensor) or tensor._data.device == device:
        return tensor
    moved = wrap(on_device(tensor._data, device))
    if context.grad_enabled and not tensor.stop_gradient:
        attach(moved, (Transfer(edge_of(tensor), tensor._data.device), 0))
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


def _touch_tape() -> None:
    if context.recorder is not None:
        context.recorder.touch_tape()


def retain_gradient(tensor: Tensor) -> None:
    """Have backward passes fill `tensor._grad`, as they do for a leaf."""
    _touch_tape()
    if edge := edge_of(tensor):
        node, index = edge
        node.receivers = {**(node.receivers or {}), index: weakref.ref(tensor)}


def add_hook(edge: Edge, hook: Hook) -> Callable[[], bool]:
    """Register a hook. Returns a function that removes it, and tells whether it was still there."""
    _touch_tape()
    node, index = edge
    node.hooks = node.hooks or {}
    hooks, key = node.hooks.setdefault(index, {}), next(_births)
    hooks[key] = hook
    return lambda: hooks.pop(key, None) is not None


def gradient_of(tensor: Tensor) -> Tensor | None:
    """What backward passes have added up for `tensor`."""
    _touch_tape()
    if tensor._grad is None and tensor._grad_is_zero:
        with beside(tensor):
            tensor._grad = OPS["full"](tensor.dims, 0, tensor.dtype)
    return tensor._grad


def clear_gradient(tensor: Tensor, to_zero: bool) -> None:
    """Forget the gradient. With `to_zero`, one that existed reads as zeros from now on."""
    _touch_tape()
    tensor._grad_is_zero = to_zero and (tensor._grad is not None or tensor._grad_is_zero)
    if tensor._grad is not None and (held := _take_gradient(tensor)) is not None and to_zero:
        with beside(held):
            _overwrite(held, OPS["full"](held.dims, 0, held.dtype))


def _take_gradient(tensor: Tensor) -> Tensor | None:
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


def _overwrite(gradient: Tensor, value: Tensor) -> None:
    np.copyto(gradient._data, value._data)
    storage_of(gradient).mark_written()


def backpropagate(
    roots: Sequence[Tensor],
    seeds: Sequence[Tensor],
    sources: Sequence[Tensor] | None = None,
    *,
    retain_graph: bool = True,
    create_graph: bool = False,
    barriers: Iterable[Tensor] = (),
) -> list[Tensor | None]:
    """Send `seeds` backward from `roots`, and return the gradients of `sources`; None where none arrives.

    Without `sources`, the gradients are added to the leaves' `_grad`. Nothing flows on past `barriers`.
    """
    if sources is None:
        _touch_tape()
    elif (recorder := context.recorder) is not None:  # a parameter's history is that of its capture
        recorder.differentiates = True
        roots, sources, barriers = (
            [x if is_symbolic(x) and not x.persistable else recorder.symbolic(x) for x in tensors]
            for tensors in (roots, sources, barriers)
        )
    targets = [edge_of(source) for source in sources or ()]
    found: dict[Edge | None, Tensor | None] = dict.fromkeys(targets)
    blocked = {edge_of(tensor) for tensor in barriers}
    starts = [edge_of(root) for root in roots]
    relevant = None if sources is None else _leading_to(found, starts)
    is_observed = sources is None and bool(observers)
    is_plain = sources is None and not observers
    turns = _earliest_turns(starts) if is_observed else {}
    pending: dict[Node, list[Tensor | None]] = {}
    queue: list[tuple[int, int, Node]] = []

    writable: set[Edge] = set()  # their pending gradients were made here, and nobody else has seen them

    def gradients_at(node: Node) -> list[Tensor | None]:
        gradients = pending.get(node)
        if gradients is None:
            gradients = pending[node] = [None] * node.result_count
            heapq.heappush(queue, (-turns.get(node, node.birth), -node.birth, node))
        return gradients

    def send(edge: Edge, gradient: Tensor) -> None:
        node, index = edge
        if (
            is_plain and not (node.edges or node.hooks) and node.receivers
        ):  # nobody waits for this leaf's total
            _accumulate(node.receivers, [gradient])
            return
        gradients = gradients_at(node)
        earlier = gradients[index]
        gradients[index] = gradient if earlier is None else earlier + gradient

    def send_part(edge: Edge, cutout: Cutout, gradient: Tensor) -> None:
        gradients, index = gradients_at(edge[0]), edge[1]
        total = gradients[index]
        if total is None or edge not in writable:
            total = gradients[index] = cutout.zeros() if total is None else OPS["assign"](total)
            writable.add(edge)
        cutout.add_into(total, gradient)

    observing = observed_pass() if is_observed else nullcontext()
    with context.using(grad_enabled=create_graph, autocast=None), observing:
        for start, seed in zip(starts, seeds):
            if start is not None:
                send(start, lend(seed))
        while queue:
            node = heapq.heappop(queue)[-1]
            gradients = pending.pop(node)
            if relevant is None or node.edges:  # as in Paddle, only filling its `grad` runs a leaf's hooks
                if node.hooks:
                    _run_hooks(node.hooks, gradients)
                if node.receivers:
                    (_keep if node.edges else _accumulate)(node.receivers, gradients)
            if relevant is None:
                wanted = tuple(map(bool, node.edges))
            else:
                for index, gradient in enumerate(gradients):
                    if gradient is not None and (node, index) in found:
                        found[node, index] = own(gradient)
                    if (node, index) in blocked:
                        gradients[index] = None
                wanted = tuple([bool(edge and (edge in found or edge[0] in relevant)) for edge in node.edges])
            if type(node) is Cutout and wanted[0] and not create_graph:
                if (edge := node.edges[0]) and (gradient := gradients[0]) is not None:
                    send_part(edge, node, gradient)
            elif True in wanted and any(map(operator.is_not, gradients, _NONES)):
                for edge, is_wanted, gradient in zip(node.edges, wanted, node.backward(gradients, wanted)):
                    if edge and is_wanted and gradient is not None:
                        send(edge, gradient)
                if not retain_graph:
                    node.release()
    return [found[target] for target in targets]


def _earliest_turns(starts: Iterable[Edge | None]) -> dict[Node, int]:
    """For each leaf, the birth of its oldest user, after which its gradient is whole.

    By their own births, parameters would all come last.
    """
    stack = list({edge[0] for edge in starts if edge})
    reached, turns = set(stack), dict[Node, int]()
    while stack:
        user = stack.pop()
        for node, _ in filter(None, user.edges):
            if not node.edges:
                turns[node] = min(turns.get(node, user.birth), user.birth)
            elif node not in reached:
                reached.add(node)
                stack.append(node)
    return turns


def _leading_to(targets: Collection[Edge | None], starts: Iterable[Edge | None]) -> set[Node]:
    """The nodes behind `starts` that pass a gradient on to one of `targets`."""
    oldest = min((edge[0].birth for edge in targets if edge), default=0)
    stack = [edge[0] for edge in starts if edge]
    reached = set(stack)
    while stack:
        for edge in stack.pop().edges:
            if edge and edge[0].birth > oldest and edge[0] not in reached:
                reached.add(edge[0])
                stack.append(edge[0])
    leading: set[Node] = set()
    for node in sorted(reached, key=lambda node: node.birth):
        if any(edge and (edge in targets or edge[0] in leading) for edge in node.edges):
            leading.add(node)
    return leading


def _run_hooks(hooks: dict[int, dict[int, Hook]], gradients: list[Tensor | None]) -> None:
    for index, functions in hooks.items():
        for hook in list(functions.values()):
            if (gradient := gradients[index]) is not None:
                gradient = own(gradient)
                replacement = hook(gradient)
                gradients[index] = lend(gradient if replacement is None else replacement)


def _accumulate(receivers: dict[int, weakref.ref[Tensor]], gradients: list[Tensor | None]) -> None:
    """Add to a leaf's `_grad`, even if it has stopped its gradient since the forward pass."""
    for index, reference in receivers.items():
        tensor, gradient = reference(), gradients[index]
        if tensor is None or gradient is None or tensor._edge is None:
            continue
        if tensor._grad is None:
            tensor._grad = own(gradient)
        else:
            total = tensor._grad + gradient
            if (held := _take_gradient(tensor)) is not None and held.dtype is total.dtype:
                _overwrite(held, total)
                total = held
            tensor._grad = total
        if observers:
            announce(tensor)


def _keep(receivers: dict[int, weakref.ref[Tensor]], gradients: list[Tensor | None]) -> None:
    """As in Paddle, a tensor that is no leaf retains the gradient of the latest pass alone."""
    for index, reference in receivers.items():
        tensor, gradient = reference(), gradients[index]
        if tensor is not None and gradient is not None and not is_symbolic(gradient):
            tensor._grad = OPS["assign"](gradient)


def lend(tensor: Tensor) -> Tensor:
    """A tensor that someone else holds, as a gradient in flight."""
    lent = snapshot(tensor)
    lent._borrowed = not is_symbolic(tensor)
    return lent


def own(gradient: Tensor) -> Tensor:
    """A gradient in flight, as a tensor that users may keep and write."""
    if is_symbolic(gradient):
        return snapshot(gradient)
    return OPS["assign"](gradient) if gradient._borrowed else gradient
