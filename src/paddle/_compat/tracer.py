"""The thread's modes, as toolkits read them from Paddle's tracer to run a forward pass again."""

from __future__ import annotations

from enum import Enum

from paddlewheel.tensor.autocast import Unlisted
from paddlewheel.tensor.context import context


class AmpLevel(Enum):
    O0 = 0
    O1 = 1
    O2 = 2
    OD = 4


def _has_grad() -> bool:
    return context.grad_enabled


def _set_has_grad(enabled: bool) -> None:
    context.grad_enabled = bool(enabled)


class Tracer:
    """Whether gradients are recorded, and the arguments that make `auto_cast` cast as it does now."""

    _has_grad = property(lambda _: _has_grad(), lambda _, enabled: _set_has_grad(enabled))

    @property
    def _amp_level(self) -> AmpLevel:
        return AmpLevel.O0 if context.autocast is None else AmpLevel[context.autocast.level]

    @property
    def _amp_dtype(self) -> str:
        return "float32" if context.autocast is None else context.autocast.dtype.label

    @property
    def _use_promote(self) -> bool:
        return context.autocast is not None and context.autocast.unlisted is not Unlisted.NARROW

    def _get_amp_op_list(self) -> tuple[set[str], set[str]]:
        """The white list and the black list."""
        policy = context.autocast
        return (set(), set()) if policy is None else (set(policy.narrow_ops), set(policy.wide_ops))


def _dygraph_tracer() -> Tracer:
    return Tracer()
