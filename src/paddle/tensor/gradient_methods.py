"""The methods by which a tensor takes part in differentiation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from paddle.autograd.backward_mode import as_gradient, backward, require_eager
from paddle.tensor.methods import extends_tensor
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.support import probes
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.support.probes import Event
from paddlewheel.tensor import tape
from paddlewheel.tensor.row_sparse import RowSparse, copied, with_rows_of
from paddlewheel.tensor.tensor import Tensor


class HookHandle:
    def __init__(self, remove: Callable[[], bool]) -> None:
        self.remove = remove
        """Unregisters the hook, and tells whether it was still registered."""


@dataclass(frozen=True)
class GradNode:
    """A step of the backward pass."""

    _node: tape.Node

    def name(self) -> str:
        """The kind of step."""
        return type(self._node).__name__ if self._node.edges else "GradNodeAccumulation"

    @property
    def next_functions(self) -> list[GradNode]:
        """The steps that this one passes gradients to."""
        return [GradNode(edge[0]) for edge in self._node.edges if edge is not None]


@extends_tensor
class _Gradients(Tensor):
    @property
    def is_leaf(self) -> bool:
        """Whether the tensor has no history to pass a gradient on to."""
        return tape.is_leaf(self)

    @property
    def grad_fn(self) -> GradNode | None:
        """The step that takes this tensor's gradient, if it has one."""
        edge = None if self.stop_gradient else tape.edge_of(self)
        return None if edge is None else GradNode(edge[0])

    @property
    def requires_grad(self) -> bool:
        """The opposite of `stop_gradient`."""
        return not self.stop_gradient

    @requires_grad.setter
    def requires_grad(self, required: bool) -> None:
        self.stop_gradient = not required

    def requires_grad_(self, requires_grad: bool = True) -> Tensor:
        """Set `requires_grad`, and return the tensor."""
        self.requires_grad = requires_grad
        return self

    @property
    def grad(self) -> Tensor | None:
        """What backward passes have added up for this tensor."""
        require_eager("Tensor.grad")
        return tape.gradient_of(self)

    @grad.setter
    def grad(self, gradient: Tensor | None) -> None:
        require_eager("Tensor.grad")
        if gradient is not None:
            if self._grad is not None and isinstance(gradient, Tensor) and gradient.dims != self.dims:
                gradient = with_rows_of(self._grad, gradient)
            gradient = copied(_as_sparse_or_dense(gradient, self.tensor_type, "Tensor.grad"))
        self._grad, self._grad_is_zero = gradient, False

    grad_ = grad

    def detach_(self) -> Tensor:
        """Drop the tensor's history in place, and stop its gradient."""
        require_eager("detach_")
        if self._view is not None:
            self._view = replace(self._view, differentiable=False)
        return tape.attach(self, None)

    def gradient(self) -> Array | tuple[Array, Array] | None:
        """`grad` as a NumPy array; a row-sparse one as its values and its rows."""
        if type(grad := self.grad) is RowSparse:
            return grad.numpy(), grad._whole().rows.numpy()
        return None if grad is None else grad.numpy()

    def rows(self) -> list[int]:
        """For a row-sparse gradient, the table's row for each row of values."""
        raise PreconditionNotMet(
            "only a row-sparse gradient has rows, and this tensor is dense", "Tensor.rows"
        )

    def clear_gradient(self, set_to_zero: bool = True) -> None:
        """Reset `grad` to zeros, or to None."""
        require_eager("clear_gradient")
        tape.clear_gradient(self, set_to_zero)

    clear_grad = clear_gradient

    def backward(
        self,
        grad_tensor: Tensor | None = None,
        retain_graph: bool = False,
        *,
        dump_backward_graph_path: str | None = None,
    ) -> None:
        """Add this tensor's gradient, weighted by `grad_tensor`, to the `grad` of each leaf behind it."""
        if (probe := probes.active) and probe.wants(Event.BACKWARD):
            return probe.observe(
                Event.BACKWARD,
                "backward",
                Tensor.backward,
                self,
                grad_tensor,
                retain_graph,
                dump_backward_graph_path=dump_backward_graph_path,
            )
        backward([self], [grad_tensor], retain_graph, dump_backward_graph_path=dump_backward_graph_path)

    def retain_grads(self) -> None:
        """Have each backward pass replace `grad`, although this is not a leaf."""
        require_eager("retain_grads")
        if not self.stop_gradient:
            tape.retain_gradient(self)

    def register_hook(self, hook: tape.Hook) -> HookHandle:
        """Have `hook` see each gradient of this tensor. A tensor that it returns replaces the gradient."""
        require_eager("register_hook")
        edge = None if self.stop_gradient else tape.edge_of(self)
        if edge is None:
            raise PreconditionNotMet("Cannot register hook on a tensor that stop gradient", "register_hook")
        expected = self.tensor_type  # not `self`, which its own history must not keep alive

        def checked(gradient: Tensor) -> Tensor | None:
            replacement = hook(gradient)
            if type(gradient) is RowSparse and isinstance(replacement, Tensor):
                return _as_sparse_or_dense(with_rows_of(gradient, replacement), expected, "register_hook")
            return None if replacement is None else as_gradient(replacement, expected, "register_hook")

        return HookHandle(tape.add_hook(edge, checked))

    def _register_grad_hook(self, hook: tape.Hook) -> None:
        self.register_hook(hook)

    def _register_backward_hook(self, hook: Callable[[], object]) -> None:
        """Have `hook` called each time that a backward pass has added to this leaf's `grad`."""
        require_eager("_register_backward_hook")
        if self.stop_gradient or not self.is_leaf:
            raise PreconditionNotMet("only a leaf that takes a gradient can have a backward hook")
        self.register_hook(lambda _: None)  # so that a pass adds its whole gradient at once, not in parts
        self._backward_hooks += (hook,)

    def _apply_backward_hook(self) -> None:
        """Call those hooks, for code that has added to the gradient by itself."""
        for hook in self._backward_hooks:
            hook()

    def _grad_ivar(self) -> Tensor | None:
        return self.grad


def _as_sparse_or_dense(gradient: Tensor, of: TensorType, caller: str) -> Tensor:
    """`as_gradient`, except that a row-sparse one that fits stays so."""
    is_fitting = type(gradient) is RowSparse and gradient._dense_type == of
    return gradient if is_fitting else as_gradient(gradient, of, caller)
