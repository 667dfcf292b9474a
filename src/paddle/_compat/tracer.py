"""The thread's modes, as toolkits read them from Paddle's tracer to run a forward pass again."""

from __future__ import annotations

from enum import Enum
from types import SimpleNamespace
from typing import Any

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


def amp_state() -> dict[str, Any] | None:
    """The arguments that make `auto_cast` cast as it does now; None if nothing is cast."""
    if (policy := context.autocast) is None:
        return None
    tracer = Tracer()
    white, black = tracer._get_amp_op_list()
    return {
        "enable": True,
        "custom_white_list": white,
        "custom_black_list": black,
        "level": policy.level,
        "dtype": tracer._amp_dtype,
        "use_promote": tracer._use_promote,
    }


def amp_global_state() -> SimpleNamespace:
    """What has the `amp_dtype` in which products are computed now."""
    return SimpleNamespace(amp_dtype=Tracer()._amp_dtype)
