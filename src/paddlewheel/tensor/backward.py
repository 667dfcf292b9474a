"""The backward pass: a walk over the tape, latest node first, for eager and symbolic tensors alike."""

from __future__ import annotations

import itertools
import operator
import weakref
from collections.abc import Collection, Iterable, Sequence
from heapq import heappop, heappush

from paddlewheel.support.tracebacks import shorten_traceback
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.mode import TAPE, graph_break
from paddlewheel.tensor.observers import observed_pass, observer_of, observers
from paddlewheel.tensor.row_sparse import RowSparse, add_gradients, as_dense, copied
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


def backpropagate(
    roots: Sequence[Tensor],
    seeds: Sequence[Tensor],
    sources: Sequence[Tensor] | None = None,
    *,
    retain_graph: bool = True,
    create_graph: bool = False,
    barriers: Collection[Tensor] = (),
) -> list[Tensor | None]:
    """Send `seeds` backward from `roots`, and return the gradients of `sources`; None where none arrives.

    Without `sources`, the gradients are added to the leaves' `_grad`. Nothing flows on past `barriers`.
    """
    modes = context.__dict__  # `context.using` would cost a fifth of a short pass
    outer = modes["grad_enabled"], modes["autocast"]
    try:
        if sources is None:
            graph_break(TAPE)
        elif (recorder := modes["recorder"]) is not None:  # a parameter's history is that of its capture
            recorder.differentiates = True
            roots, sources, barriers = _captured(roots), _captured(sources), _captured(barriers)
        modes["grad_enabled"], modes["autocast"] = create_graph, None
        if sources is not None:
            return _gradients_of(sources, roots, seeds, retain_graph, create_graph, barriers)
        if not observers:
            _walk(roots, seeds, retain_graph, create_graph)
            return []
        with observed_pass():
            _walk(roots, seeds, retain_graph, create_graph, _leaf_ready_times(map(edge_of, roots)))
        return []
    except Exception as error:
        shorten_traceback(error)
        raise
    finally:
        modes["grad_enabled"], modes["autocast"] = outer


def _captured(tensors: Iterable[Tensor]) -> list[Tensor]:
    recorder = context.recorder
    assert recorder is not None
    return [x if is_symbolic(x) and not x.persistable else recorder.symbolic(x) for x in tensors]


class _Wanted(dict[Edge | None, bool]):
    """Whether an edge leads to one of `targets`. The graph is searched as far as it is asked about."""

    __slots__ = ("blocked", "oldest", "targets")
    targets: dict[Edge | None, Tensor | None]
    """With the gradient of each, once its node has been visited."""
    blocked: Collection[Edge | None]
    oldest: int | None

    def __missing__(self, start: Edge) -> bool:
        if not start[0].edges:
            return False
        if (oldest := self.oldest) is None:
            oldest = self.oldest = min([edge[0].sequence_number for edge in self.targets if edge], default=0)
        stack, undecided = [start], []
        self[start] = False
        for edge in stack:
            node = edge[0]
            if node.edges and node.sequence_number > oldest:
                undecided.append((node.sequence_number, edge))
                for earlier in node.edges:
                    if earlier is not None and earlier not in self:
                        self[earlier] = False
                        stack.append(earlier)
        undecided.sort()
        is_wanted = self.__getitem__
        for _, edge in undecided:
            self[edge] = True in map(is_wanted, edge[0].edges)
        return self[start]


def _gradients_of(
    sources: Sequence[Tensor],
    roots: Sequence[Tensor],
    seeds: Sequence[Tensor],
    retain_graph: bool,
    create_graph: bool,
    barriers: Collection[Tensor],
) -> list[Tensor | None]:
    search = _Wanted()
    found: dict[Edge | None, Tensor | None] = {}
    search.targets, search.oldest = found, None
    search.blocked = {*map(edge_of, barriers)} if barriers else ()
    targets = []
    for source in sources:
        targets.append(edge := edge_of(source))
        search[edge], found[edge] = True, None
    search[None] = False
    at_leaves = _walk(roots, seeds, retain_graph, create_graph, None, search)
    gradients = []
    for target in targets:
        gradients.append(as_owned(at_leaves[target]) if target in at_leaves else found[target])
    return gradients


def _walk(
    roots: Sequence[Tensor],
    seeds: Sequence[Tensor],
    retain_graph: bool,
    create_graph: bool,
    ready_at: dict[Node, int] | None = None,
    search: _Wanted | None = None,
) -> dict[Edge, Tensor]:
    """Visit the nodes behind `roots`. `ready_at` says when to visit leaves, if they are observed.

    A `search` for certain gradients visits no leaves, and gets back what arrived at them. So, as in Paddle,
    only filling its `grad` runs a leaf's hooks.
    """
    pending: dict[Edge, Tensor] = {}
    queue: list[tuple[int, int, Edge]] = []
    writable: set[Edge] = set()  # edges whose pending gradient is ours alone, to add into
    is_wanted = bool if search is None else search.__getitem__
    arrivals: Iterable[tuple[Edge | None, Tensor | None]] = zip(map(edge_of, roots), map(as_borrowed, seeds))
    while True:
        for edge, gradient in arrivals:
            if edge is None or gradient is None:
                continue
            if edge in pending:
                pending[edge] = add_gradients(pending[edge], gradient)
                continue
            node = edge[0]
            if node.edges or (search is None and (node.hooks or ready_at is not None or edge in writable)):
                number = node.sequence_number
                heappush(queue, (-ready_at.get(node, number) if ready_at else -number, -number, edge))
            elif search is None:  # nobody needs this leaf's total, so each part goes straight to its `grad`
                _accumulate(node.receivers or {}, [gradient])
                continue
            pending[edge] = gradient
        if not queue:
            return pending
        arrivals = ()
        edge = heappop(queue)[2]
        node = edge[0]
        gradients: list[Tensor | None]
        if node.result_count == 1:
            gradients = [pending.pop(edge)]
        elif edge in pending:
            gradients = [*map(pending.pop, _results_of(node), _NONES)]
        else:  # it was visited for another of its results
            continue
        if node.hooks:
            _run_hooks(node.hooks, gradients)
        if node.receivers:
            (_keep if node.edges else _accumulate)(node.receivers, gradients)
        if search is not None and (node.result_count > 1 or edge in search.targets or search.blocked):
            _collect(search, node, gradients)
        wanted = tuple(map(is_wanted, node.edges))
        if True not in wanted or (gradients[0] is None and not any(map(operator.is_not, gradients, _NONES))):
            continue
        if type(node) is SliceNode and not create_graph:
            arrivals = _add_slice(node, gradients, pending, writable)
            continue
        arrivals = zip(node.edges, node.backward(gradients, wanted))
        if False in wanted:
            arrivals = itertools.compress(arrivals, wanted)
        if not retain_graph:
            node.release()


def _results_of(node: Node) -> Iterable[Edge]:
    return zip(itertools.repeat(node), range(node.result_count))


def _add_slice(
    node: SliceNode, gradients: list[Tensor | None], pending: dict[Edge, Tensor], writable: set[Edge]
) -> Iterable[tuple[Edge, Tensor]]:
    """Add the gradient of a slice into that of the whole. If that is new, it is returned, to be sent on."""
    (edge,), (gradient,) = node.edges, gradients
    assert edge is not None and gradient is not None
    total = pending.get(edge)
    if total is None:
        total = node.zeros()
    elif edge not in writable:
        total = pending[edge] = core_ops.assign(as_dense(total))
    writable.add(edge)
    node.add_into(total, gradient)
    return () if edge in pending else [(edge, total)]


def _collect(search: _Wanted, node: Node, gradients: list[Tensor | None]) -> None:
    """Keep the gradients of the node's results that are targets, and drop those that are blocked."""
    for index, gradient in enumerate(gradients):
        if gradient is not None and (node, index) in search.targets:
            search.targets[node, index] = as_owned(gradient)
        if (node, index) in search.blocked:
            gradients[index] = None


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


def _run_hooks(hooks: dict[int, dict[int, Hook]], gradients: list[Tensor | None]) -> None:
    for index, functions in hooks.items():
        for hook in list(functions.values()):
            if (gradient := gradients[index]) is not None:
                gradient = as_owned(gradient)
                replacement = hook(gradient)
                gradient = gradient if replacement is None else replacement
                gradients[index] = copied(gradient) if type(gradient) is RowSparse else as_borrowed(gradient)


def _accumulate(receivers: dict[int, weakref.ref[Tensor]], gradients: list[Tensor | None]) -> None:
    """Add to a leaf's `_grad`, even if it has stopped its gradient since the forward pass."""
    for index, reference in receivers.items():
        tensor, gradient = reference(), gradients[index]
        if tensor is None or gradient is None or tensor._edge is None:
            continue
        observer = observer_of(tensor) if observers else None
        if tensor._grad is None:
            tensor._grad = as_owned(gradient)
        elif type(tensor._grad) is RowSparse:
            tensor._grad = add_gradients(tensor._grad, gradient)
        else:
            total = add_gradients(tensor._grad, gradient)
            if (held := take_gradient(tensor)) is not None and held.dtype is total.dtype:
                overwrite_gradient(held, total)
                total = held
            tensor._grad = total
        for hook in tensor._backward_hooks:
            hook()
        if observer is not None:
            observer.arrived(tensor)


def _keep(receivers: dict[int, weakref.ref[Tensor]], gradients: list[Tensor | None]) -> None:
    """As in Paddle, a tensor that is no leaf retains the gradient of the latest pass alone."""
    for index, reference in receivers.items():
        tensor, gradient = reference(), gradients[index]
        if tensor is not None and gradient is not None and not is_symbolic(gradient):
            tensor._grad = core_ops.assign(gradient)
