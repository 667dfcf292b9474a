"""What a communicator needs of the GPU's back end, to exchange arrays that are on the GPU."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from paddlewheel.ranks.reduction import ReduceOp


class GpuGroup(Protocol):
    """The GPUs of some ranks. A call queues its work, and gives arrays that later work may read at once.

    All ranks must make the same calls in the same order, with arrays that match. Operands are left unchanged.
    """

    def reduce(self, array: Any, op: ReduceOp, root: int | None) -> Any:
        """The combination of all ranks' arrays. With a `root`, only its result means anything."""

    def reduce_scatter(self, parts: Sequence[Any], op: ReduceOp) -> Any:
        """The combination of this rank's entry in all ranks' `parts`."""

    def average(self, arrays: Sequence[Any]) -> list[Any]:
        """The mean over the ranks of each array. They are of 32 or 64 bit floats, real or complex."""

    def broadcast(self, array: Any, root: int) -> Any: ...

    def all_gather(self, array: Any) -> list[Any]: ...

    def exchange(self, outgoing: Mapping[int, Any], like: Mapping[int, Any]) -> list[Any]:
        """As `Communicator.exchange`."""


class Alone:
    """The `GpuGroup` of a single rank, which needs no library."""

    def reduce(self, array: Any, op: ReduceOp, root: int | None) -> Any:
        return array.copy()

    def reduce_scatter(self, parts: Sequence[Any], op: ReduceOp) -> Any:
        return parts[0].copy()

    def average(self, arrays: Sequence[Any]) -> list[Any]:
        return list(arrays)

    def broadcast(self, array: Any, root: int) -> Any:
        return array

    def all_gather(self, array: Any) -> list[Any]:
        return [array.copy()]

    def exchange(self, outgoing: Mapping[int, Any], like: Mapping[int, Any]) -> list[Any]:
        return [outgoing[0].copy()]


class GpuGroups:
    """The process's GPU groups. Each holds GPU memory, so communicators of the same ranks share one."""

    def __init__(self) -> None:
        self._groups: dict[tuple[int, ...], GpuGroup] = {}

    def use(self, connect: Callable[[tuple[int, ...], Any], GpuGroup]) -> None:
        """Extension point: how to make a group, from ranks of the job and their MPI communicator."""
        self._connect = connect

    def of(self, ranks: tuple[int, ...], comm: Any) -> GpuGroup:
        """All of `ranks` must make the first call together."""
        if ranks not in self._groups:
            self._groups[ranks] = Alone() if comm is None else self._connect(ranks, comm)
        return self._groups[ranks]


gpu_groups = GpuGroups()
