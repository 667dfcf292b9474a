"""An optimizer's parameters: a list of tensors, or of groups, which are dicts with "params" and settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

from paddle.regularizer import L2Decay, WeightDecayRegularizer
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tape import gradient_of
from paddlewheel.tensor.tensor import Tensor

Group: TypeAlias = dict[str, Any]
Parameters: TypeAlias = Iterable[Tensor] | Iterable[Group] | None
Decay: TypeAlias = float | WeightDecayRegularizer | None
Pairs: TypeAlias = list[tuple[Tensor, Tensor]]


def as_entries(parameters: Any) -> list[Any]:
    """A list of tensors, or of copies of the groups, each with a list as its "params"."""
    if isinstance(parameters, Tensor | Mapping):
        raise InvalidType(
            f"`parameters` must be a list, but got one {type(parameters).__name__}", "Optimizer"
        )
    entries = [] if parameters is None else list(parameters)
    if entries and all(isinstance(entry, Mapping) and "params" in entry for entry in entries):
        return [{**group, "params": as_members(group["params"])} for group in entries]
    return as_members(entries)


def as_members(parameters: Any) -> list[Tensor]:
    members = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    for member in members:
        if not isinstance(member, Tensor):
            raise InvalidType(
                f"needs Tensors, or dicts with 'params', but got {type(member).__name__}", "Optimizer"
            )
    return members


def is_grouped(entries: list[Any]) -> bool:
    return bool(entries) and isinstance(entries[0], dict)


def groups_of(entries: list[Any]) -> list[Group]:
    return entries if is_grouped(entries) else []


def members_of(entries: list[Any]) -> list[Tensor]:
    return [member for group in entries for member in group["params"]] if is_grouped(entries) else entries


def with_gradients(parameters: Iterable[Tensor]) -> Pairs:
    """The pairs `(parameter, gradient)` for the trainable parameters that have a gradient."""
    return [(x, grad) for x in parameters if x._tracked and (grad := gradient_of(x)) is not None]


def as_regularizer(decay: Any) -> WeightDecayRegularizer | None:
    """A number stands for L2Decay."""
    if isinstance(decay, Real):
        return L2Decay(float(decay))
    if decay is not None and not callable(decay):
        raise InvalidType(f"`weight_decay` must be a number or a regularizer, but got {decay!r}", "Optimizer")
    return decay


def as_clip(grad_clip: Any) -> Any:
    if grad_clip is not None and not callable(grad_clip):
        raise InvalidType(f"`grad_clip` must be one of nn.ClipGradBy*, but got {grad_clip!r}", "Optimizer")
    return grad_clip


def rate_factor(parameter: Tensor) -> float:
    """The parameter's own factor on the learning rate."""
    settings = getattr(parameter, "optimize_attr", None)
    return settings["learning_rate"] if settings else 1.0
