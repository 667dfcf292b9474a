"""What all exchanges of tensors share: finding the group, putting results in place, and waiting."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from paddle.distributed.communication.group import Group
from paddlewheel.ir.graph import Array
from paddlewheel.ranks.communicator import Communicator, ring
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.support.errors import InvalidArgument, InvalidType, PaddleError
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mode import require_eager
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, require_data, wrap

P = ParamSpec("P")
R = TypeVar("R")

_awaited: dict[Transfer, list[Tensor]] = {}
"""Asynchronous tasks, with the tensors that they read or write."""


def for_members(function: Callable[P, R]) -> Callable[P, R | None]:
    """Decorate a collective so that a rank outside `group` warns and skips it, and errors name it."""
    position = list(inspect.signature(function).parameters).index("group")

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R | None:
        group: Any = args[position] if len(args) > position else kwargs.get("group")
        try:
            if group is not None and not isinstance(group, Group):
                raise InvalidType(f"`group` must be a Group, but got {type(group).__name__}")
            if group is None or group.is_member():
                return function(*args, **kwargs)
        except PaddleError as error:
            error.op = function.__name__
            raise
        warnings.warn(f"{function.__name__}: this rank is not in the group {group.ranks}", stacklevel=2)
        return None

    return call


def communicator_of(group: Group | None) -> Communicator:
    """The group's communicator. It needs eager mode, since a recorded program cannot repeat the exchange."""
    require_eager("an exchange between ranks", "a static program can use all_reduce")
    return ring(0 if group is None else group.id)


def member(communicator: Communicator, rank: int | None) -> int:
    """The number in the group of a rank of the job."""
    if rank not in communicator.ranks:
        raise InvalidArgument(f"rank {rank} is not one of the group's, {list(communicator.ranks)}")
    return communicator.ranks.index(rank)


def array_of(tensor: Tensor) -> Array:
    if not isinstance(tensor, Tensor):
        raise InvalidType(f"needs a Tensor, but got {type(tensor).__name__}")
    return require_data(tensor)


def store(tensor: Tensor, array: Array) -> None:
    """Write received elements to `tensor`, without changing its autograd history."""
    with context.using(grad_enabled=False, recorder=None):
        write(tensor, wrap(array))


def task_for(transfer: Transfer, sync_op: bool, *tensors: Tensor) -> Transfer:
    """Wait for `transfer` if `sync_op`. Otherwise register it with its `tensors`, for `wait`."""
    if sync_op:
        transfer.wait()
    else:
        _awaited[transfer] = list(tensors)
        transfer.then(lambda: _awaited.pop(transfer)).is_completed()
    return transfer


@for_members
def wait(tensor: Tensor, group: Group | None = None, use_calc_stream: bool = True) -> None:
    """Wait for the asynchronous tasks that use `tensor`. `use_calc_stream` is a hint."""
    for transfer, tensors in list(_awaited.items()):
        if any(used is tensor for used in tensors):
            transfer.wait()
