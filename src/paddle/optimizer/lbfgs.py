"""L-BFGS: a quasi-Newton method that keeps only its last few steps."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from paddle._arguments import require_callable
from paddle.autograd.backward_mode import require_eager
from paddle.optimizer.groups import Decay, Parameters, members_of, with_gradients
from paddle.optimizer.line_search import Point, strong_wolfe
from paddle.optimizer.lr import LRScheduler
from paddle.optimizer.optimizer import Optimizer
from paddle.tensor import concat, to_tensor, zeros_like
from paddlewheel.ir.dims import product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.support import probes
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.support.probes import Event
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.row_sparse import as_dense
from paddlewheel.tensor.tensor import Tensor

__all__ = ["LBFGS"]

_LEAST_CURVATURE = 1e-10
_VECTORS, _HISTORIES = ("d", "prev_flat_grad"), ("old_yk", "old_sk")


class LBFGS(Optimizer):
    """L-BFGS over all parameters as one vector, in eager mode. `line_search_fn` is "strong_wolfe" or None.

    A step ends after `max_iter` iterations or `max_eval` losses, once no gradient is above `tolerance_grad`,
    or once the loss or the parameters change by less than `tolerance_change`. As in Paddle,
    `weight_decay`, `grad_clip` and the settings of groups have no effect.
    """

    _couples_parameters = True

    def __init__(
        self,
        learning_rate: float | LRScheduler = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
        parameters: Parameters = None,
        weight_decay: Decay = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        if line_search_fn not in (None, "strong_wolfe"):
            raise Unimplemented(f"the only line search is 'strong_wolfe', not {line_search_fn!r}", "LBFGS")
        if history_size < 1:
            raise InvalidArgument(f"`history_size` is {history_size}, but must be at least 1", "LBFGS")
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)
        if weight_decay or grad_clip is not None:
            warnings.warn(
                "LBFGS applies no `weight_decay` or `grad_clip`; put them in the closure", stacklevel=2
            )
        self.max_iter, self.max_eval = max_iter, max_iter * 5 // 4 if max_eval is None else max_eval
        self.tolerance_grad, self.tolerance_change = tolerance_grad, tolerance_change
        self.history_size, self.line_search_fn = history_size, line_search_fn
        self.state: dict[str, Any] = {}

    @property
    def learning_rate(self) -> float:
        """The present rate. Setting it is `set_lr`."""
        return self.get_lr()

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self.set_lr(value)

    def step(self, closure: Callable[[], Tensor]) -> Tensor:  # type: ignore[override]
        """Minimise. `closure` clears the gradients, computes the loss, calls `backward` and returns the loss.

        Returns the loss from before the step.
        """
        if (probe := probes.active) and probe.wants(Event.OPTIMIZER_STEP):
            return probe.observe(Event.OPTIMIZER_STEP, type(self).__name__, LBFGS.step, self, closure)
        require_callable("LBFGS.step", closure=closure)
        require_eager("LBFGS.step")
        state = self.state
        state |= {"func_evals": 0, "n_iter": 0, "old_yk": [], "old_sk": [], "ro": [], "H_diag": 1.0} | state

        def evaluate() -> Tensor:
            state["func_evals"] += 1
            with context.using(grad_enabled=True, autocast=policy):
                loss = closure()
            if loss is None:
                raise InvalidType("`closure` must return the loss", "LBFGS.step")
            return loss

        policy, limit = context.autocast, state["func_evals"] + self.max_eval
        with context.using(grad_enabled=False, autocast=None):
            first = evaluate()
            if self._trained():
                self._descend(evaluate, first, limit)
        return first

    def _descend(self, evaluate: Callable[[], Tensor], first: Tensor, limit: int) -> None:
        state, (loss, gradient) = self.state, self._objective(first)
        for remaining in reversed(range(self.max_iter)):
            if _largest(gradient) <= self.tolerance_grad:
                return
            direction, step = self._direction(gradient), self.get_lr()
            if not state["n_iter"]:
                step *= min(1.0, 1 / float(gradient.abs().sum()))
            start = Point(0.0, loss, _dot(gradient, direction), gradient)
            state.update(
                n_iter=state["n_iter"] + 1, d=direction, alpha=0.0, prev_flat_grad=gradient, prev_loss=loss
            )
            if not start.slope <= -self.tolerance_change:
                return
            origin = _flat(self._trained())
            probe = partial(self._probe, evaluate, origin, direction)
            if self.line_search_fn is not None:
                point = strong_wolfe(probe, start, step, self.tolerance_change / _largest(direction))
            else:  # after the last move, the loss is left to the next call
                point = probe(step) if remaining else start._replace(step=step)
            state["alpha"], loss, gradient = point.step, point.loss, point.gradient
            self._move_to(origin + point.step * direction)
            change = min(abs(loss - start.loss), point.step * _largest(direction))
            if state["func_evals"] >= limit or change < self.tolerance_change:
                return

    def _probe(self, evaluate: Callable[[], Tensor], origin: Tensor, direction: Tensor, step: float) -> Point:
        self._move_to(origin + step * direction)
        loss, gradient = self._objective(evaluate())
        return Point(step, loss, _dot(gradient, direction), gradient)

    def _direction(self, gradient: Tensor) -> Tensor:
        """Add the last move to the history, and return the next search direction.

        That is the inverse Hessian times `-gradient`, by the two-loop recursion: algorithm 7.4 of Nocedal and
        Wright.
        """
        state = self.state
        if "d" in state:
            move, change = state["d"] * state["alpha"], gradient - state["prev_flat_grad"]
            if (curvature := _dot(move, change)) > _LEAST_CURVATURE:
                for key, entry in (("old_sk", move), ("old_yk", change), ("ro", 1 / curvature)):
                    state[key] = [*state[key], entry][-self.history_size :]
                state["H_diag"] = curvature / _dot(change, change)
        history = list(zip(state["old_sk"], state["old_yk"], state["ro"]))
        direction, weights = -gradient, []
        for move, change, rho in reversed(history):
            weights.append(rho * _dot(move, direction))
            direction = direction - weights[-1] * change
        direction = direction * state["H_diag"]
        for (move, change, rho), weight in zip(history, reversed(weights)):
            direction = direction + (weight - rho * _dot(change, direction)) * move
        return direction

    def _trained(self) -> list[Tensor]:
        return [parameter for parameter in members_of(self._param_groups) if not parameter.stop_gradient]

    def _objective(self, loss: Tensor) -> tuple[float, Tensor]:
        """The loss and its gradient."""
        gradients = dict(with_gradients(parameters := self._trained()))
        return float(loss), _flat(
            [as_dense(gradients[x]) if x in gradients else zeros_like(x) for x in parameters]
        )

    def _move_to(self, vector: Tensor) -> None:
        parameters = self._trained()
        for parameter, part in zip(parameters, vector.split([product(x.dims) for x in parameters])):
            write(parameter, as_type(part.reshape(parameter.dims), parameter.dtype))

    def minimize(self, *args: Any, **kwargs: Any) -> Any:
        """Refused: L-BFGS evaluates the loss many times, so it needs `step` with a closure."""
        raise Unimplemented("use `step(closure)`", "LBFGS.minimize")

    def state_dict(self) -> dict[str, Any]:
        """The history of steps, under "state", and the scheduler's state."""
        return super().state_dict() | {"state": dict(self.state)}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Resume from a copy of `state_dict`. A state that does not fit is refused, and changes nothing."""
        if "state" not in state_dict:
            raise InvalidArgument("the state has no entry 'state'", "set_state_dict")
        state = dict(state_dict["state"])
        state |= {key: self._vector(state[key]) for key in _VECTORS if key in state}
        state |= {key: list(map(self._vector, state[key])) for key in _HISTORIES if key in state}
        state |= {key: float(state[key]) for key in ("alpha", "H_diag") if key in state}
        state["ro"] = list(map(float, state.get("ro", ())))
        super().set_state_dict({key: value for key, value in state_dict.items() if key != "state"})
        self.state = state

    load_state_dict = set_state_dict

    def _vector(self, saved: Any) -> Tensor:
        trained = self._trained()
        vector = to_tensor(saved, place=trained[0].place if trained else None)
        size = sum(product(x.dims) for x in trained)
        if vector.dims != (size,):
            raise InvalidArgument(
                f"the state is for {list(vector.dims)} weights, but there are {size}", "set_state_dict"
            )
        return vector


def _flat(tensors: list[Tensor]) -> Tensor:
    dtype = DType.FLOAT64 if any(x.dtype is DType.FLOAT64 for x in tensors) else DType.FLOAT32
    if any(not x.is_floating_point() for x in tensors):
        raise InvalidType("the parameters must be real floats", "LBFGS")
    return concat([as_type(x, dtype).reshape([-1]) for x in tensors])


def _dot(x: Tensor, y: Tensor) -> float:
    return float(x.dot(y))


def _largest(x: Tensor) -> float:
    return float(x.abs().max())
