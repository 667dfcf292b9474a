"""BFGS and L-BFGS: one descent, and two ways to estimate the inverse Hessian from its moves."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import paddle
from paddle._arguments import require_callable, require_tensors
from paddle.autograd.autograd import gradients
from paddle.incubate.optimizer.functional.line_search import Point, strong_wolfe
from paddlewheel.capture.control_flow import tree_while_loop
from paddlewheel.ir.dims import differ, product, shapes_differ
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ops.control.assertion import assert_
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.context import context
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

Objective = Callable[[Tensor], Tensor]


class _Matrix(NamedTuple):
    """The estimate in full."""

    inverse: Tensor

    def times(self, vector: Tensor) -> Tensor:
        return self.inverse @ vector

    def after(self, move: Tensor, change: Tensor, curvature: Tensor) -> _Matrix:
        pulled = self.times(change) / curvature
        cross = paddle.outer(move, pulled)
        weight = (1 + paddle.dot(change, pulled)) / curvature
        return _Matrix(self.inverse - cross - cross.t() + weight * paddle.outer(move, move))


class _History(NamedTuple):
    """The latest moves and changes of the gradient, oldest first. Rows of zeros count for nothing."""

    moves: Tensor
    changes: Tensor
    products: Tensor
    """The upper triangle of `moves @ changes.T`, with ones on the diagonal for the rows of zeros."""
    initial: Tensor
    """The estimate before any move: a matrix, or one number for its diagonal."""

    def times(self, vector: Tensor) -> Tensor:
        """The two-loop recursion, with each loop as a triangular solve (Byrd, Nocedal and Schnabel, 1994)."""
        solve, column = paddle.linalg.triangular_solve, vector.unsqueeze(1)
        weights = solve(self.products, self.moves @ column)
        rest = column - self.changes.t() @ weights
        rest = self.initial @ rest if self.initial.ndim else self.initial * rest
        excess = self.products.diagonal().unsqueeze(1) * weights - self.changes @ rest
        return (rest + self.moves.t() @ solve(self.products, excess, transpose=True)).squeeze(1)

    def after(self, move: Tensor, change: Tensor, curvature: Tensor) -> _History:
        moves = paddle.concat([self.moves[1:], move.unsqueeze(0)])
        changes = paddle.concat([self.changes[1:], change.unsqueeze(0)])
        kept = paddle.concat([self.products[1:, 1:], paddle.zeros_like(self.products[:1, 1:])])
        column = paddle.concat([moves[:-1] @ change, curvature.unsqueeze(0)])
        return _History(moves, changes, paddle.concat([kept, column.unsqueeze(1)], 1), self.initial)


def _check(
    caller: str, objective: Objective, position: Tensor, estimate: Tensor | None, search: str, dtype: str
) -> None:
    require_callable(caller, objective_func=objective)
    require_tensors(caller, initial_position=position)
    require_rank(position, 1, "initial_position")
    require_choice(dtype, ("float32", "float64"), "dtype")
    if position.dtype is not as_dtype(dtype):
        raise InvalidArgument(f"`initial_position` is {position.dtype.label}, but `dtype` is {dtype}", caller)
    if search != "strong_wolfe":
        raise Unimplemented(f"`line_search_fn` is {search!r}, but there is only 'strong_wolfe'", caller)
    if estimate is not None:
        if shapes_differ(estimate.dims, position.dims * 2) or estimate.dtype is not position.dtype:
            raise InvalidArgument(
                f"the inverse Hessian must be {dtype}, of shape {list(position.dims * 2)}", caller
            )
        is_symmetric = (estimate - estimate.t()).abs().max() <= 1e-4 * estimate.abs().max()
        is_valid = is_symmetric & (paddle.linalg.eigvalsh(estimate).min() > 0)
        assert_(is_valid, (), -1, "the inverse Hessian must be symmetric and positive definite")


def _loss_and_gradient(objective: Objective, position: Tensor) -> tuple[Tensor, Tensor]:
    with context.using(grad_enabled=True):
        position = position.detach().clone().requires_grad_()
        loss = objective(position)
        if not isinstance(loss, Tensor) or differ(product(loss.dims), 1):
            raise InvalidArgument("`objective_func` must return a tensor of one element")
        (gradient,) = gradients([loss], [position], [paddle.ones_like(loss)])
    return loss.detach().reshape([]).astype(position.dtype), gradient.detach()


def _descend(
    objective: Objective,
    origin: Tensor,
    estimate: Any,
    max_iters: int,
    tolerance_grad: float,
    tolerance_change: float,
    max_trials: int,
    first_step: float,
) -> tuple[Any, ...]:
    """The results of `minimize_lbfgs`, and the last estimate."""

    def iterate(
        count: Tensor,
        _: Tensor,
        __: Tensor,
        calls: Tensor,
        position: Tensor,
        loss: Tensor,
        gradient: Tensor,
        estimate: Any,
    ) -> Any:
        direction = -estimate.times(gradient)
        length = direction.abs().max()

        def probe(step: Tensor) -> Point:
            loss, gradient = _loss_and_gradient(objective, position + step * direction)
            return Point(step, loss, paddle.dot(gradient, direction), gradient)

        start = Point(paddle.zeros_like(loss), loss, paddle.dot(gradient, direction), gradient)
        end, trials = strong_wolfe(probe, start, first_step, tolerance_change / length, max_trials)
        move, change = end.step * direction, end.gradient - gradient
        # Without positive curvature, an update would spoil the estimate. One with zeros changes nothing.
        curvature = paddle.dot(move, change)
        is_curved = curvature > 0
        update = (paddle.where(is_curved, x, other) for x, other in ((move, 0), (change, 0), (curvature, 1)))
        has_converged = (end.gradient.abs().max() < tolerance_grad) | (length < tolerance_change)
        found = calls + trials, position + move, end.loss, end.gradient
        return count + 1, end.step == 0, has_converged, *found, estimate.after(*update)

    def goes_on(count: Tensor, is_stuck: Tensor, has_converged: Tensor, *_: Any) -> Tensor:
        return (count < max_iters) & ~is_stuck & ~has_converged

    loss, gradient = _loss_and_gradient(objective, origin)
    count, no = paddle.zeros([], "int64"), paddle.zeros([], "bool")
    state = (
        count,
        no,
        gradient.abs().max() < tolerance_grad,
        count + 1,
        origin.detach().clone(),
        loss,
        gradient,
        estimate,
    )
    with context.using(grad_enabled=False):
        _, _, has_converged, calls, *found = tree_while_loop(goes_on, iterate, state, "the descent")
    return has_converged.reshape([1]), calls.reshape([1]), *found


@on_operands_device
def minimize_bfgs(
    objective_func: Objective,
    initial_position: Tensor,
    max_iters: int = 50,
    tolerance_grad: float = 1e-7,
    tolerance_change: float = 1e-9,
    initial_inverse_hessian_estimate: Tensor | None = None,
    line_search_fn: str = "strong_wolfe",
    max_line_search_iters: int = 50,
    initial_step_length: float = 1.0,
    dtype: str = "float32",
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """Find a minimum of a smooth function of a vector.

    Gives whether it converged, the number of calls, the position, the value and the gradient there, and the
    estimate of the inverse Hessian.
    """
    inverse = initial_inverse_hessian_estimate
    _check("minimize_bfgs", objective_func, initial_position, inverse, line_search_fn, dtype)
    matrix = _Matrix(paddle.diag(paddle.ones_like(initial_position)) if inverse is None else inverse.detach())
    limits = max_iters, tolerance_grad, tolerance_change, max_line_search_iters, initial_step_length
    *found, matrix = _descend(objective_func, initial_position, matrix, *limits)
    return *found, matrix.inverse


@on_operands_device
def minimize_lbfgs(
    objective_func: Objective,
    initial_position: Tensor,
    history_size: int = 100,
    max_iters: int = 50,
    tolerance_grad: float = 1e-8,
    tolerance_change: float = 1e-8,
    initial_inverse_hessian_estimate: Tensor | None = None,
    line_search_fn: str = "strong_wolfe",
    max_line_search_iters: int = 50,
    initial_step_length: float = 1.0,
    dtype: str = "float32",
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """As `minimize_bfgs`, but keeps only the last `history_size` moves, and gives no inverse Hessian."""
    inverse = initial_inverse_hessian_estimate
    _check("minimize_lbfgs", objective_func, initial_position, inverse, line_search_fn, dtype)
    if history_size < 1:
        raise InvalidArgument(f"`history_size` is {history_size}, but must be positive", "minimize_lbfgs")
    size = min(history_size, max(max_iters, 1))
    empty = full((size, *initial_position.dims), 0, initial_position.dtype)
    initial = paddle.ones([], dtype) if inverse is None else inverse.detach()
    history = _History(empty, empty, paddle.eye(size, dtype=dtype), initial)
    limits = max_iters, tolerance_grad, tolerance_change, max_line_search_iters, initial_step_length
    return _descend(objective_func, initial_position, history, *limits)[:-1]
