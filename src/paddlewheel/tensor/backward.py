"""The backward pass: a walk over the tape, latest node first, for eager and symbolic tensors alike."""

from __future__ import annotations

import heapq
import itertools
import operator
import weakref
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext

from paddlewheel.support.tracebacks import api_boundary
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.mode import TAPE, graph_break
from paddlewheel.tensor.observers import notify_observer, observed_pass, observers
from paddlewheel.tensor.tape import (
    Edge,
    Hook,
    Node,
    SliceNode,
    as_borrowed,
    as_owned,
    edge_of,
    overwrite_gradient,
    take_gradient,
)
from paddlewheel.tensor.tensor import Tensor, is_symbolic

_NONES = itertools.repeat(None)


@api_boundary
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
        graph_break(TAPE)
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
    ready_at = _leaf_ready_times(starts) if is_observed else {}
    pending: dict[Node, list[Tensor | None]] = {}
    queue: list[tuple[int, int, Node]] = []

    writable: set[Edge] = set()  # edges whose pending gradient is ours alone, to add into

    def gradients_at(node: Node) -> list[Tensor | None]:
        gradients = pending.get(node)
        if gradients is None:
            gradients = pending[node] = [None] * node.result_count
            heapq.heappush(queue, (-ready_at.get(node, node.sequence_number), -node.sequence_number, node))
        return gradients

    def send(edge: Edge, gradient: Tensor) -> None:
        node, index = edge
        if is_plain and not (node.edges or node.hooks) and node.receivers:
            # No hook or observer needs this leaf's total, so each part goes straight to its `grad`.
            _accumulate(node.receivers, [gradient])
            return
        gradients = gradients_at(node)
        earlier = gradients[index]
        gradients[index] = gradient if earlier is None else earlier + gradient

    def send_slice(edge: Edge, slice_node: SliceNode, gradient: Tensor) -> None:
        gradients, index = gradients_at(edge[0]), edge[1]
        total = gradients[index]
        if total is None or edge not in writable:
            total = gradients[index] = slice_node.zeros() if total is None else core_ops.assign(total)
            writable.add(edge)
        slice_node.add_into(total, gradient)

    observing = observed_pass() if is_observed else nullcontext()
    with context.using(grad_enabled=create_graph, autocast=None), observing:
        for start, seed in zip(starts, seeds):
            if start is not None:
                send(start, as_borrowed(seed))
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
                        found[node, index] = as_owned(gradient)
                    if (node, index) in blocked:
                        gradients[index] = None
                wanted = tuple([bool(edge and (edge in found or edge[0] in relevant)) for edge in node.edges])
            if type(node) is SliceNode and wanted[0] and not create_graph:
                if (edge := node.edges[0]) and (gradient := gradients[0]) is not None:
                    send_slice(edge, node, gradient)
            elif True in wanted and any(map(operator.is_not, gradients, _NONES)):
                for edge, is_wanted, gradient in zip(node.edges, wanted, node.backward(gradients, wanted)):
                    if edge and is_wanted and gradient is not None:
                        send(edge, gradient)
                if not retain_graph:
                    node.release()
    return [found[target] for target in targets]


def _leaf_ready_times(starts: Iterable[Edge | None]) -> dict[Node, int]:
    """For each leaf, the sequence number of its earliest user, after which its gradient is complete.

    Parameters are older than all other nodes, so they would be visited last. Visiting each as soon as it is
    complete lets an observer exchange its gradient while the pass goes on.
    """
    stack = list({edge[0] for edge in starts if edge})
    reached, ready_at = set(stack), dict[Node, int]()
    while stack:
        user = stack.pop()
        for node, _ in filter(None, user.edges):
            if not node.edges:
                ready_at[node] = min(ready_at.get(node, user.sequence_number), user.sequence_number)
            elif node not in reached:
                reached.add(node)
                stack.append(node)
    return ready_at


def _leading_to(targets: Collection[Edge | None], starts: Iterable[Edge | None]) -> set[Node]:
    """The nodes behind `starts` that pass a gradient on to one of `targets`."""
    oldest = min((edge[0].sequence_number for edge in targets if edge), default=0)
    stack = [edge[0] for edge in starts if edge]
    reached = set(stack)
    while stack:
        for edge in stack.pop().edges:
            if edge and edge[0].sequence_number > oldest and edge[0] not in reached:
                reached.add(edge[0])
                stack.append(edge[0])
    leading: set[Node] = set()
    for node in sorted(reached, key=lambda node: node.sequence_number):
        if any(edge and (edge in targets or edge[0] in leading) for edge in node.edges):
            leading.add(node)
    return leading


def _run_hooks(hooks: dict[int, dict[int, Hook]], gradients: list[Tensor | None]) -> None:
    for index, functions in hooks.items():
        for hook in list(functions.values()):
            if (gradient := gradients[index]) is not None:
                gradient = as_owned(gradient)
                replacement = hook(gradient)
                gradients[index] = as_borrowed(gradient if replacement is None else replacement)


def _accumulate(receivers: dict[int, weakref.ref[Tensor]], gradients: list[Tensor | None]) -> None:
    """Add to a leaf's `_grad`, even if it has stopped its gradient since the forward pass."""
    for index, reference in receivers.items():
        tensor, gradient = reference(), gradients[index]
        if tensor is None or gradient is None or tensor._edge is None:
            continue
        if tensor._grad is None:
            tensor._grad = as_owned(gradient)
        else:
            total = tensor._grad + gradient
            if (held := take_gradient(tensor)) is not None and held.dtype is total.dtype:
                overwrite_gradient(held, total)
                total = held
            tensor._grad = total
        if observers:
            notify_observer(tensor)


def _keep(receivers: dict[int, weakref.ref[Tensor]], gradients: list[Tensor | None]) -> None:
    """As in Paddle, a tensor that is no leaf retains the gradient of the latest pass alone."""
    for index, reference in receivers.items():
        tensor, gradient = reference(), gradients[index]
        if tensor is not None and gradient is not None and not is_symbolic(gradient):
            tensor._grad = core_ops.assign(gradient)
