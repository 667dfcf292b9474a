"""The grid of ranks in hybrid parallelism, with an axis for each kind, and the groups along its axes."""

from __future__ import annotations

import operator
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle.distributed.communication.group import Group, new_group
from paddlewheel.ranks.environment import rank_info
from paddlewheel.support.errors import InvalidArgument, PreconditionNotMet, Unimplemented

_AXES = ("data", "pipe", "sharding", "sep", "context", "model")
_SUPPORTED_AXES = ("data", "pipe", "sharding", "model")


class ParallelMode:
    """The kind of parallelism that decides how `fleet` wraps a model."""

    DATA_PARALLEL, TENSOR_PARALLEL, PIPELINE_PARALLEL, SHARDING_PARALLEL, SEGMENT_PARALLEL = range(5)


class CommunicateTopology:
    """Ranks in a grid with named axes, in row-major order: neighbours differ along the last axis."""

    def __init__(self, hybrid_group_names: Sequence[str] = _AXES, dims: Sequence[int] = (1,) * 6) -> None:
        self._parallel_names, self._dims = list(hybrid_group_names), list(map(operator.index, dims))
        if len(set(hybrid_group_names)) != len(dims) or min(dims) < 1:
            raise InvalidArgument(
                f"needs a positive size for each of {self._parallel_names}, but got {self._dims}", "topology"
            )
        self.coordinate: Any = namedtuple("Coordinate", self._parallel_names)  # type: ignore[misc]
        self._grid = np.arange(np.prod(self._dims)).reshape(self._dims)

    def get_hybrid_group_names(self) -> list[str]:
        """The names of the axes."""
        return self._parallel_names

    def get_dim(self, axis_name: str) -> int:
        """The size of an axis."""
        return self._dims[self._axis(axis_name)]

    get_dim_size = get_dim

    def world_size(self) -> int:
        """How many ranks the grid has."""
        return self._grid.size

    def get_rank(self, **args: int) -> int:
        """The rank at these coordinates."""
        return int(np.ravel_multi_index(self.coordinate(**args), self._dims))

    def get_coord(self, rank: int) -> Any:
        """The coordinates of a rank, as a named tuple."""
        return self.coordinate(*map(int, np.unravel_index(rank, self._dims)))

    def get_axis_list(self, axis_name: str, index: int) -> list[int]:
        """The ranks that have this coordinate along an axis."""
        return self._grid.take(index, self._axis(axis_name)).ravel().tolist()

    def get_comm_list(self, axis_name: str) -> list[list[int]]:
        """The lines of ranks along an axis."""
        return self.get_fused_ranks([axis_name])

    def get_fused_ranks(self, fused_axis: Sequence[str]) -> list[list[int]]:
        """The sets of ranks that differ only along these axes."""
        axes = sorted(map(self._axis, fused_axis))
        moved = np.moveaxis(self._grid, axes, range(-len(axes), 0))
        return moved.reshape(-1, int(np.prod([self._dims[axis] for axis in axes]))).tolist()

    def get_rank_from_stage(self, global_rank: int, **kwargs: int) -> int:
        """The rank that differs from `global_rank` in the given coordinates."""
        return self.get_rank(**self.get_coord(global_rank)._asdict() | kwargs)

    def _axis(self, name: str) -> int:
        if name not in self._parallel_names:
            raise InvalidArgument(f"there is no axis {name!r}, only {self._parallel_names}", "topology")
        return self._parallel_names.index(name)


def _queries(attribute: str) -> tuple[Callable[[Any], Any], ...]:
    """The methods that give a group, this rank's number in it, its size, and its first rank."""
    group = operator.attrgetter(attribute)
    return (
        lambda self: group(self),
        lambda self: group(self).rank,
        lambda self: group(self).nranks,
        lambda self: group(self).ranks[0],
    )


class HybridCommunicateGroup:
    """This rank's groups in a topology. All ranks must make it together, and it becomes the current one."""

    def __init__(self, topology: CommunicateTopology, hybrid_configs: object = None) -> None:
        """`hybrid_configs` has NCCL's settings, and is a hint."""
        self._topo, self.global_rank, self.nranks = topology, rank_info().rank, rank_info().size
        names = topology.get_hybrid_group_names()
        degrees = {name: topology.get_dim(name) for name in names}
        if topology.world_size() != self.nranks:
            raise InvalidArgument(
                f"the degrees {degrees} need {topology.world_size()} ranks, but there are {self.nranks}",
                "fleet",
            )
        if absent := [name for name in names if degrees[name] > 1 and name not in _SUPPORTED_AXES]:
            raise Unimplemented(f"there is no parallelism along {absent[0]!r}", "fleet")
        self._fused: dict[frozenset[str], Group] = {}
        self._dp_comm_group, self._pp_comm_group, self._sharding_comm_group, self._mp_comm_group = (
            self._group_along(name) for name in _SUPPORTED_AXES
        )
        self._dp_degree, self._pp_degree, self._sharding_degree, self._mp_degree = (
            degrees.get(name, 1) for name in _SUPPORTED_AXES
        )
        self._sep_comm_group, self._sep_degree = self._group_along(), 1
        self._pp_mp_comm_group = self._group_along("pipe", "model")
        self._check_comm_group = self._group_along("pipe", "sharding", "model")
        self._sharding_check_comm_group = self._group_along("data", "pipe", "model")
        self.stage_id = self._pp_comm_group.rank
        self.is_first_stage, self.is_last_stage = self.stage_id == 0, self.stage_id == self._pp_degree - 1
        global _HYBRID_PARALLEL_GROUP
        _HYBRID_PARALLEL_GROUP = self

    def _group_along(self, *names: str) -> Group:
        """Groups of the same ranks are one group, so axes of size 1 are left out."""
        present = self._topo.get_hybrid_group_names()
        axes = frozenset(name for name in names if name in present and self._topo.get_dim(name) > 1)
        if axes not in self._fused:
            groups = [new_group(ranks) for ranks in self._topo.get_fused_ranks(list(axes))]
            self._fused[axes] = next(group for group in groups if group.is_member())
        return self._fused[axes]

    (
        get_data_parallel_group,
        get_data_parallel_rank,
        get_data_parallel_world_size,
        get_data_parallel_group_src_rank,
    ) = _queries("_dp_comm_group")
    (
        get_model_parallel_group,
        get_model_parallel_rank,
        get_model_parallel_world_size,
        get_model_parallel_group_src_rank,
    ) = _queries("_mp_comm_group")
    (
        get_sharding_parallel_group,
        get_sharding_parallel_rank,
        get_sharding_parallel_world_size,
        get_sharding_parallel_group_src_rank,
    ) = _queries("_sharding_comm_group")
    (
        get_sep_parallel_group,
        get_sep_parallel_rank,
        get_sep_parallel_world_size,
        get_sep_parallel_group_src_rank,
    ) = _queries("_sep_comm_group")
    get_pipe_parallel_group, get_stage_id, get_pipe_parallel_world_size = _queries("_pp_comm_group")[:3]
    get_dp_sep_parallel_group, _get_pipe_parallel_id = get_data_parallel_group, get_stage_id

    def get_parallel_mode(self) -> int:
        """The first of pipeline, tensor, sharding and data parallelism that is in use."""
        if self._pp_degree > 1:
            return ParallelMode.PIPELINE_PARALLEL
        if self._mp_degree > 1:
            return ParallelMode.TENSOR_PARALLEL
        return ParallelMode.SHARDING_PARALLEL if self._sharding_degree > 1 else ParallelMode.DATA_PARALLEL

    def topology(self) -> CommunicateTopology:
        """The grid of all ranks."""
        return self._topo

    def get_global_rank(self) -> int:
        """This process's rank in the job."""
        return self.global_rank

    def get_pp_mp_parallel_group(self) -> Group:
        """The ranks that compute on the same batch."""
        return self._pp_mp_comm_group

    def get_check_parallel_group(self, sharding: bool = False) -> Group:
        """The ranks with this one's data-parallel coordinate, or with its sharding coordinate."""
        return self._sharding_check_comm_group if sharding else self._check_comm_group

    def get_moe_sharding_parallel_world_size(self) -> int:
        """0, which tells toolkits that there are no groups of experts."""
        return 0

    def get_rank_from_stage(self, stage_id: int, **kwargs: int) -> int:
        """This rank's counterpart in a pipeline stage."""
        return self._topo.get_rank_from_stage(self.global_rank, pipe=stage_id, **kwargs)

    def create_fuse_group(
        self, fused_strategy_list: Sequence[str], nccl_config: object = None
    ) -> tuple[list[int], Group]:
        """The ranks that differ from this one only along these axes, and their group. All must call it."""
        for name in fused_strategy_list:
            self._topo.get_dim(name)
        group = self._group_along(*fused_strategy_list)
        return group.ranks, group

    def __deepcopy__(self, memo: object) -> HybridCommunicateGroup:
        return self


_HYBRID_PARALLEL_GROUP: HybridCommunicateGroup | None = None
"""Toolkits read it by this name."""


def current_topology() -> HybridCommunicateGroup | None:
    """The groups that `fleet.init` made, if it was called."""
    return _HYBRID_PARALLEL_GROUP


class NotInitialized(PreconditionNotMet, AttributeError):
    """Paddle's `fleet` lacks its attributes until `init`, and toolkits test for that."""

    category = "PreconditionNotMet"


def required_topology(caller: str) -> HybridCommunicateGroup:
    if _HYBRID_PARALLEL_GROUP is None:
        raise NotInitialized("call fleet.init first", caller)
    return _HYBRID_PARALLEL_GROUP
