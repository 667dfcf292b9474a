"""The ways to divide one parameter's updates among the ranks of a group."""

from __future__ import annotations

import math
from collections.abc import Iterable

from paddle.base.parameter import EagerParamBase
from paddle.distributed.communication import broadcast
from paddle.distributed.communication.group import Group
from paddlewheel.ops.casting import assign
from paddlewheel.ops.distributed import collectives
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import detach, narrow, raveled, reshape_to
from paddlewheel.ranks.reduction import ReduceOp
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor, device_of

_MEAN = int(ReduceOp.AVG)


def element_count(parameter: Tensor) -> int:
    return math.prod(map(int, parameter.dims))


class Shard:
    """This rank's share of a parameter. In this plain kind, every rank updates all of it."""

    def __init__(self, parameter: Tensor, group: Group) -> None:
        self.parameter, self.group, self.device = parameter, group, device_of(parameter)
        self.local: Tensor | None = parameter
        """What this rank's optimizer updates, if anything."""

    def reduce(self, gradient: Tensor) -> Tensor:
        """The gradient of `local`: its part of the mean of the ranks' gradients of the parameter."""
        return collectives.all_reduce(gradient, self.group.id, _MEAN)

    def publish(self) -> None:
        """After a step, bring the parameter up to date on all ranks."""


class OwnedShard(Shard):
    """One rank updates all of the parameter."""

    def __init__(self, parameter: Tensor, group: Group, owner: int) -> None:
        super().__init__(parameter, group)
        self.owner, self.local = owner, parameter if owner == group.rank else None

    def reduce(self, gradient: Tensor) -> Tensor:
        return collectives.reduce(gradient, self.group.id, self.owner, _MEAN)

    def publish(self) -> None:
        broadcast(self.parameter, self.group.ranks[self.owner], self.group)


def distribute(parameters: Iterable[Tensor], group: Group) -> list[OwnedShard]:
    """Give each parameter in turn to the rank that has the fewest elements so far."""
    loads, shards = [0] * group.nranks, []
    for parameter in parameters:
        shards.append(OwnedShard(parameter, group, loads.index(min(loads))))
        loads[shards[-1].owner] += element_count(parameter)
    return shards


class SlicedShard(Shard):
    """Each rank updates a range of the flattened parameter. The last ranges may be short, or empty."""

    def __init__(self, parameter: EagerParamBase, group: Group, number: int) -> None:
        """`number` is the parameter's among all, so that ranks notice if they gather different ones."""
        super().__init__(parameter, group)
        self._count = element_count(parameter)
        self._width, self._name = -(-self._count // group.nranks), f"all_gather of parameter {number}"
        self.span = slice(*(min(rank * self._width, self._count) for rank in (group.rank, group.rank + 1)))
        self.elements = EagerParamBase.from_tensor(self.part_of(parameter), **parameter._settings())
        # Optimizers name their state after it, and decide on weight decay by that name.
        self.elements.name = parameter.name
        self.local = self.elements if self.span.stop > self.span.start else None

    def part_of(self, whole: Tensor) -> Tensor:
        """This rank's range of a tensor of the parameter's shape."""
        return narrow(raveled(detach(whole)), 0, self.span.start, self.span.stop - self.span.start)

    def join(self, part: Tensor) -> Tensor:
        """The tensor of which each rank has its range."""
        parts = collectives.all_gather_list(_padded(detach(part), self._width), self.group.id, self._name)
        return reshape_to(narrow(concat(parts), 0, 0, self._count), self.parameter.dims)

    def reduce(self, gradient: Tensor) -> Tensor:
        flat = _padded(raveled(gradient), self._width * self.group.nranks)
        parts = [narrow(flat, 0, rank * self._width, self._width) for rank in range(self.group.nranks)]
        own = collectives.reduce_scatter_list(parts, self.group.id, _MEAN)
        return own if own.dims == self.elements.dims else assign(narrow(own, 0, 0, self.elements.dims[0]))

    def refresh(self) -> None:
        """Take this rank's range from the parameter, which may have been written."""
        write(self.elements, self.part_of(self.parameter), is_counted=False)

    def publish(self) -> None:
        write(self.parameter, self.join(self.elements), is_counted=False)


def _padded(flat: Tensor, length: int) -> Tensor:
    """Collectives need parts of one size."""
    return flat if flat.dims[0] == length else pad(flat, (0, length - flat.dims[0]), 0)
