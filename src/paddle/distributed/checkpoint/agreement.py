"""Steps that succeed on all ranks or fail on all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from paddle.distributed.communication.group import Group, get_group
from paddle.distributed.communication.objects import all_gather_object
from paddlewheel.support.errors import InvalidArgument, PaddleError

T = TypeVar("T")


def own_group(process_group: Group | None) -> Group:
    group = process_group or get_group()
    if not group.is_member():
        raise InvalidArgument(f"this rank is not in the `process_group` {group.ranks}")
    return group


def together(group: Group, step: Callable[[], T]) -> list[T]:
    """Run `step` on each rank, and give all their results. If it fails on any, all raise its error."""
    if group.nranks == 1:
        return [step()]
    outcomes: list[Any] = []
    try:
        result = step()
    except Exception as error:
        all_gather_object(outcomes, (None, _portable(error, group.ranks[group.rank])), group)
        raise
    all_gather_object(outcomes, (result, None), group)
    for _, failure in outcomes:
        if failure is not None:
            raise failure
    return [result for result, _ in outcomes]


def _portable(error: Exception, rank: int) -> Exception:
    """An error for the other ranks, which is of the same type if that is sure to survive pickling."""
    if isinstance(error, PaddleError):
        return type(error)(f"on rank {rank}, {error.args[0]}")
    if isinstance(error, OSError):
        return OSError(error.errno, f"on rank {rank}, {error}")
    return RuntimeError(f"on rank {rank}, {error!r}")
