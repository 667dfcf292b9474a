"""How a tensor lies along one axis of a mesh of ranks."""

from __future__ import annotations

import enum
import operator


class ReduceType(enum.Enum):
    """What combines the ranks' partial values."""

    kRedSum = 0
    kRedMax = 1
    kRedMin = 2
    kRedProd = 3
    kRedAvg = 4
    kRedAny = 5
    kRedAll = 6

    def __index__(self) -> int:
        return self.value


class Placement:
    """The base of `Shard`, `Replicate` and `Partial`."""

    def is_shard(self, dim: int | None = None) -> bool:
        """Whether the tensor is split, and if `dim` is given, along that axis."""
        return False

    def is_replicated(self) -> bool:
        """Whether each rank has the whole tensor."""
        return isinstance(self, Replicate)

    def is_partial(self) -> bool:
        """Whether the ranks' values have yet to be combined."""
        return isinstance(self, Partial)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Replicate(Placement):
    """Each rank has the whole tensor."""


class Shard(Placement):
    """Each rank has a slice along the tensor's axis `dim`."""

    def __init__(self, dim: int, *, split_factor: int = 1, shard_order: int | None = None) -> None:
        self._dim, self._split_factor, self._shard_order = operator.index(dim), split_factor, shard_order

    def is_shard(self, dim: int | None = None) -> bool:
        return dim in (None, self._dim)

    def get_dim(self) -> int:
        """The axis of the tensor that is split."""
        return self._dim

    def get_co_shard_order(self) -> int:
        """This split's place among several of the same axis."""
        return self._shard_order or 0

    def get_split_factor(self) -> int:
        """Into how many parts the axis is cut before each of them is split."""
        return self._split_factor

    def set_split_factor(self, split_factor: int) -> None:
        """Change what `get_split_factor` gives."""
        self._split_factor = split_factor

    def __repr__(self) -> str:
        factor = f", split_factor={self._split_factor}" if self._split_factor != 1 else ""
        order = f", shard_order={self._shard_order}" if self._shard_order is not None else ""
        return f"Shard(dim={self._dim}{factor}{order})"


class Partial(Placement):
    """Each rank has a term of the tensor, and `reduce_type` combines them."""

    def __init__(self, reduce_type: ReduceType = ReduceType.kRedSum) -> None:
        self._reduce_type = ReduceType(reduce_type)

    def reduce_type(self) -> ReduceType:
        """What combines the terms."""
        return self._reduce_type

    def __repr__(self) -> str:
        name = self._reduce_type.name.removeprefix("kRed").replace("Prod", "Product")
        return f"Partial(reduce_type={name.upper()})"
