"""What all exchanges of tensors share: finding the group, putting results in place, and waiting."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from paddle._arguments import require_tensors
from paddle.distributed.communication.group import Group, id_of
from paddlewheel.ir.graph import Array, find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.distributed.collectives import starts
from paddlewheel.ranks.communicator import Communicator, ring
from paddlewheel.ranks.transfer import Transfer
from paddlewheel.support.errors import InvalidArgument, InvalidType, PaddleError
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mode import is_recording, require_eager
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, require_data, storage_of, wrap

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
    """The group's communicator, for an exchange that is no op, and that a recording cannot repeat."""
    require_eager("an exchange of objects or gradients", "a static program can exchange tensors")
    return ring(id_of(group))


def member(communicator: Communicator, rank: int | None) -> int:
    """The number in the group of a rank of the job."""
    if rank not in communicator.ranks:
        raise InvalidArgument(f"rank {rank} is not one of the group's, {list(communicator.ranks)}")
    return communicator.ranks.index(rank)


def run(op: Op[..., Any], args: tuple[Any, ...], outputs: Sequence[Tensor], sync_op: bool) -> Transfer:
    """Call a collective op, and write its results to `outputs`, whose autograd history does not change.

    Without `sync_op`, the op is only started. A recording has no such tasks, so there it is called anyway.
    """

    def store(results: Any) -> None:
        for output, result in zip(outputs, find(Tensor, [results])):
            write(output, result)

    def deliver(arrays: Array | list[Array]) -> None:
        with context.using(grad_enabled=False, autocast=None, recorder=None):
            store([*map(wrap, arrays)] if isinstance(arrays, list) else wrap(arrays))

    if sync_op or is_recording():
        with context.using(grad_enabled=False, autocast=None):
            store(op(*args))
        return Transfer(op.name)
    transfer = starts[op](deliver, False, *substitute(Tensor, require_data, args))
    _awaited[transfer] = [*outputs, *find(Tensor, args)]
    transfer.then(lambda: _awaited.pop(transfer)).is_completed()
    return transfer


@for_members
def wait(tensor: Tensor, group: Group | None = None, use_calc_stream: bool = True) -> None:
    """Wait for the asynchronous tasks that use `tensor`'s memory. `use_calc_stream` is a hint."""
    require_tensors("wait", tensor=tensor)
    for transfer, tensors in list(_awaited.items()):
        if any(storage_of(used) is storage_of(tensor) for used in tensors):
            transfer.wait()
