"""Exchanges of Python objects. They travel as pickles, so the ranks of a job must trust each other."""

from __future__ import annotations

import pickle
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from paddle.distributed.communication.group import Group, get_group
from paddle.distributed.communication.messages import recv, send
from paddle.distributed.communication.tasks import communicator_of, for_members, member
from paddlewheel.ir.graph import Array
from paddlewheel.ranks.communicator import Communicator
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import read, wrap

__all__ = [
    "all_gather_object",
    "broadcast_object_list",
    "recv_object_list",
    "scatter_object_list",
    "send_object_list",
]


@for_members
def all_gather_object(object_list: list[Any], obj: Any, group: Group | None = None) -> None:
    """Append all ranks' objects to `object_list`. One that has a None for each rank is filled instead."""
    ranks = communicator_of(group)
    everyone = range(ranks.size)
    gathered = _exchange(ranks, "all_gather_object", dict.fromkeys(everyone, _pickled(obj)), everyone)
    is_blank = len(object_list) == ranks.size and all(entry is None for entry in object_list)
    object_list[0 if is_blank else len(object_list) :] = gathered


@for_members
def broadcast_object_list(object_list: list[Any], src: int, group: Group | None = None) -> None:
    """Replace the entries of `object_list` by those of `src`."""
    ranks = communicator_of(group)
    root = member(ranks, src)
    outgoing = dict.fromkeys(range(ranks.size), _pickled(object_list)) if ranks.rank == root else {}
    [received] = _exchange(ranks, f"broadcast_object_list from {src}", outgoing, [root])
    if ranks.rank != root:
        object_list[:] = received


@for_members
def scatter_object_list(
    out_object_list: list[Any],
    in_object_list: Sequence[Any] | None = None,
    src: int = 0,
    group: Group | None = None,
) -> None:
    """Make this rank's entry in the `in_object_list` of `src` the only one of `out_object_list`."""
    ranks = communicator_of(group)
    root = member(ranks, src)
    outgoing = dict(enumerate(map(_pickled, in_object_list or ()))) if ranks.rank == root else {}
    if ranks.rank == root and len(outgoing) != ranks.size:
        raise InvalidArgument(f"needs an object for each of {ranks.size} ranks, but got {len(outgoing)}")
    out_object_list[:] = _exchange(ranks, f"scatter_object_list from {src}", outgoing, [root])


@for_members
def send_object_list(
    object_list: list[Any],
    dst: int | None = None,
    group: Group | None = None,
    dst_in_group: int | None = None,
) -> None:
    """Send objects to a rank, which is given by its number in the job or else in the group."""
    data = _pickled(object_list)
    for array in (np.array(data.size), data):
        send(wrap(array), _rank_in_job(dst, group, dst_in_group), group)


@for_members
def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Group | None = None,
    src_in_group: int | None = None,
) -> None:
    """Replace the entries of `object_list` by those that a rank sends."""
    src = _rank_in_job(src, group, src_in_group)
    recv(size := wrap(np.array(0)), src, group)
    recv(data := wrap(np.empty(read(size), np.uint8)), src, group)
    object_list[:] = pickle.loads(read(data).data)


def _rank_in_job(rank: int | None, group: Group | None, rank_in_group: int | None) -> int:
    if rank_in_group is None:
        return rank or 0
    if rank is not None:
        raise InvalidArgument("takes the peer's rank in the job or in the group, but got both")
    return (group or get_group()).get_global_rank(rank_in_group)


def _pickled(value: object) -> Array:
    return np.frombuffer(pickle.dumps(value), np.uint8)


def _exchange(
    ranks: Communicator, name: str, outgoing: Mapping[int, Array], senders: Collection[int]
) -> list[Any]:
    """Send pickles of any length, by exchanging their sizes first, and load those from `senders`."""
    sizes: list[Array] = []
    pickles: list[Array] = []
    announced = {rank: np.array(data.size) for rank, data in outgoing.items()}
    ranks.exchange(name, announced, dict.fromkeys(senders, np.array(0)), sizes.extend, sync=True).wait()
    like = {rank: np.empty(size, np.uint8) for rank, size in zip(senders, sizes)}
    ranks.exchange(name, outgoing, like, pickles.extend, sync=True).wait()
    return [pickle.loads(data.data) for data in pickles]
