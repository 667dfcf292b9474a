"""Groups of ranks."""

from __future__ import annotations

import importlib.util
import itertools
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from paddlewheel.ranks.communicator import Communicator, ring, rings
from paddlewheel.ranks.environment import rank_info
from paddlewheel.support.errors import InvalidArgument, NotFound, Unimplemented

__all__ = [
    "destroy_process_group",
    "get_backend",
    "get_group",
    "is_available",
    "is_initialized",
    "new_group",
]

BACKENDS = "mpi", "gloo", "nccl"
"""Any of them gives the same group: a tensor's device decides between MPI and NCCL."""
_USUAL_TIMEOUT = timedelta(minutes=30)
_ALONE = 1 << 30
_ids = itertools.count(1)


@dataclass(init=False, unsafe_hash=True)
class Group:
    """Some of the job's ranks, as `new_group` gives them."""

    id: int
    _ranks: tuple[int, ...]
    backend = "MPI"

    def __init__(self, rank_in_group: int | None, id: int | None, ranks: Iterable[int]) -> None:
        """`rank_in_group` follows from `ranks`. Toolkits give no id to get a group of this process alone."""
        self.id, self._ranks = (_ALONE, (rank_info().rank,)) if id is None else (id, tuple(ranks))
        if id is None:
            rings[_ALONE] = Communicator(self._ranks)

    @property
    def ranks(self) -> list[int]:
        return list(self._ranks)

    @property
    def rank(self) -> int:
        """This process's number in the group, or -1."""
        return self.get_group_rank(rank_info().rank)

    @property
    def nranks(self) -> int:
        """How many members there are; -1 outside the group."""
        return len(self._ranks) if self.is_member() else -1

    world_size = nranks

    @property
    def name(self) -> str:
        return f"_default_pg{self.id or ''}"

    @property
    def process_group(self) -> Any:
        """The group's collectives as methods."""
        return importlib.import_module("paddle.distributed.communication.stream").ProcessGroup(self)

    def is_member(self) -> bool:
        """Whether this process belongs to the group."""
        return rank_info().rank in self._ranks

    def get_group_rank(self, rank: int) -> int:
        """The number in the group of a rank of the job, or -1."""
        return self._ranks.index(rank) if rank in self._ranks else -1

    def get_global_rank(self, rank: int) -> int:
        """The rank in the job of a member's number, or -1."""
        return self._ranks[rank] if 0 <= rank < len(self._ranks) else -1


_groups: dict[int, Group] = {}


def get_group(id: int = 0) -> Group:
    """The group with this id. Group 0 has all ranks."""
    if id == 0:
        return Group(None, 0, range(rank_info().size))
    if id not in _groups:
        raise NotFound(f"there is no group with the id {id}", "get_group")
    return _groups[id]


def id_of(group: Group | None) -> int:
    """The `ring_id` by which ops name `group`. None stands for all ranks."""
    return 0 if group is None else group.id


def new_group(
    ranks: Iterable[int] | None = None,
    backend: str | None = None,
    timeout: timedelta = _USUAL_TIMEOUT,
    nccl_comm_init_option: int = 0,
    nccl_config: object = None,
) -> Group:
    """A group of `ranks`, in ascending order; by default of all. `backend` and NCCL's settings are hints."""
    if backend is not None and backend.lower() not in BACKENDS:
        raise Unimplemented(f"there is no backend {backend!r}; use one of {', '.join(BACKENDS)}", "new_group")
    if timeout != _USUAL_TIMEOUT:
        raise Unimplemented(
            "`timeout` is not supported: ranks wait for as long as their peers live", "new_group"
        )
    everyone = ring(0).ranks
    members = everyone if ranks is None else tuple(sorted(map(operator.index, ranks)))
    if not members or len(set(members).intersection(everyone)) != len(members):
        raise InvalidArgument(
            f"needs distinct ranks below {len(everyone)}, but got {list(members)}", "new_group"
        )
    group = Group(None, next(_ids), members)
    if group.is_member():
        rings[group.id] = Communicator(members)
    return _groups.setdefault(group.id, group)


def destroy_process_group(group: Group | None = None) -> None:
    """Free `group`, or by default all groups."""
    for id in [0, *_groups] if group is None or group.id == 0 else [group.id]:
        _groups.pop(id, None)
        if id in rings:
            rings.pop(id).close()


def get_backend(group: Group | None = None) -> str:
    """What carries the group's messages."""
    return (group or get_group()).backend


def is_available() -> bool:
    """Whether the extra `mpi` is installed, which several processes need."""
    return importlib.util.find_spec("mpi4py") is not None


def is_initialized() -> bool:
    """Whether this process has joined others. One that runs alone never does."""
    return 0 in rings and rings[0].size > 1
