"""Ranks arranged in a grid with named axes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from paddle.distributed.communication.group import Group, new_group
from paddlewheel.ir.graph import Array
from paddlewheel.ranks.environment import rank_info
from paddlewheel.support.errors import FailedAssertion, InvalidArgument

_groups: dict[tuple[int, ...], Group] = {}
"""The groups that meshes have made, by their ranks."""


class ProcessMesh:
    """A grid of distinct ranks, given as nested lists, or as a `shape` and flat `process_ids`."""

    def __init__(
        self,
        mesh: Any = None,
        dim_names: Sequence[str] | None = None,
        shape: Sequence[int] | None = None,
        process_ids: Iterable[int] | None = None,
    ) -> None:
        if mesh is None and shape is not None and process_ids is not None:
            mesh = np.reshape(list(process_ids), shape)
        if not isinstance(mesh, list | np.ndarray):
            raise InvalidArgument(f"needs a list or an array of ranks, but got {mesh!r}", "ProcessMesh")
        self._mesh = np.array(mesh)
        ranks = self.process_ids
        if not all(type(rank) is int and rank >= 0 for rank in ranks) or len(set(ranks)) < len(ranks):
            raise FailedAssertion(f"needs distinct integers from 0 up, but got {ranks}", "ProcessMesh")
        self._names = [f"d{axis}" for axis in range(self.ndim)] if dim_names is None else list(dim_names)
        if not len(self._names) == len(set(self._names)) == self.ndim:
            raise FailedAssertion(f"needs {self.ndim} distinct names, but got {self._names}", "ProcessMesh")

    @property
    def mesh(self) -> Array:
        return self._mesh

    @property
    def dim_names(self) -> list[str]:
        return list(self._names)

    @property
    def shape(self) -> list[int]:
        return list(self._mesh.shape)

    @property
    def ndim(self) -> int:
        return self._mesh.ndim

    @property
    def size(self) -> int:
        return self._mesh.size

    @property
    def process_ids(self) -> list[int]:
        return self._mesh.ravel().tolist()

    def empty(self) -> bool:
        """Whether the mesh has no ranks."""
        return not self.size

    def contains(self, process_id: int) -> bool:
        """Whether this rank is in the mesh."""
        return process_id in self._mesh

    def get_dim_size(self, dim: str | int) -> int:
        """The length of an axis, given by name or number."""
        return self.shape[self._axis(dim)]

    dim_size = get_dim_size

    def get_rank_by_dim_and_process_id(self, dim: str | int, process_id: int) -> int:
        """A rank's position along an axis, or -1 if it is not in the mesh."""
        found = np.argwhere(self._mesh == process_id)
        return int(found[0, self._axis(dim)]) if len(found) else -1

    def get_mesh_with_dim(self, dim_name: str, index: Any = None) -> ProcessMesh:
        """The mesh with the named axis first, or the part of that which `index` selects."""
        axis = self._axis(dim_name)
        names = [self._names[axis], *self._names[:axis], *self._names[axis + 1 :]]
        moved = ProcessMesh(np.moveaxis(self._mesh, axis, 0), names)
        return moved if index is None else moved._part(index)

    def get_submesh_with_dim(self, dim_name: str) -> ProcessMesh | None:
        """The line along the named axis that this rank is on, or None if it is not in the mesh."""
        lines = (line for line in self._lines(dim_name) if rank_info().rank in line)
        return next((ProcessMesh(list(line), [dim_name]) for line in lines), None)

    def get_group(self, dim_name: str | None = None) -> Group | None:
        """The group of `get_submesh_with_dim`. A mesh with one axis needs no name."""
        if dim_name is None and self.ndim > 1:
            raise InvalidArgument(f"needs the name of an axis, one of {self._names}", "get_group")
        lines = self._lines(dim_name or 0)
        for line in lines:  # every rank makes every group, so that their ids agree
            if line not in _groups:
                _groups[line] = new_group(line)
        return next((_groups[line] for line in lines if rank_info().rank in line), None)

    def __getitem__(self, index: Any) -> ProcessMesh | None:
        return self.get_submesh_with_dim(index) if isinstance(index, str) else self._part(index)

    def _part(self, index: Any) -> ProcessMesh:
        indices = index if isinstance(index, tuple) else (index,)
        dropped = [name for name, entry in zip(self._names, indices) if not isinstance(entry, slice)]
        names = [name for name in self._names if name not in dropped]
        return ProcessMesh(np.atleast_1d(self._mesh[index]), names or None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ProcessMesh) and np.array_equal(self._mesh, other._mesh)

    def __hash__(self) -> int:
        return hash((*self.shape, *self.process_ids))

    def __repr__(self) -> str:
        return f"shape {self.shape}, process_ids {self.process_ids}, dim_names {self._names}"

    def _axis(self, dim: str | int) -> int:
        if dim not in (*self._names, *range(-self.ndim, self.ndim)):
            raise FailedAssertion(f"the mesh has no axis {dim!r}; its axes are {self._names}")
        return self._names.index(dim) if isinstance(dim, str) else dim

    def _lines(self, dim: str | int) -> list[tuple[int, ...]]:
        rows = np.moveaxis(self._mesh, self._axis(dim), -1).reshape(-1, self.get_dim_size(dim))
        return list(map(tuple, rows.tolist()))


_global_mesh: ProcessMesh | None = None


def get_mesh() -> ProcessMesh | None:
    """The mesh that `set_mesh` was last given."""
    return _global_mesh


def set_mesh(mesh: ProcessMesh | None) -> None:
    """Remember a mesh for `get_mesh`."""
    global _global_mesh
    _global_mesh = mesh


def create_mesh(mesh_dims: Sequence[tuple[str, int]]) -> ProcessMesh:
    """Make the global mesh from the names and lengths of its axes, with the ranks in row-major order."""
    names, shape = zip(*mesh_dims)
    set_mesh(mesh := ProcessMesh(np.arange(math.prod(shape)).reshape(shape), names))
    return mesh
